package recording_test

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/sources/dialect"
	"stormtop/sources/internal/block"
	"stormtop/sources/internal/recording"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/output"
	"stormtop/sources/page"
)

func writeFetches(t testing.TB, path string, fetches []page.Fetch) string {
	t.Helper()
	w, err := output.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range fetches {
		if err := w.Write(f); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return path
}

func recordingOf(t testing.TB, fetches []page.Fetch) []byte {
	t.Helper()
	saved, err := os.ReadFile(writeFetches(t, filepath.Join(t.TempDir(), "r.storm"), fetches))
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func decodeRecording(saved []byte) (fetches []page.Fetch, warnings []string, err error) {
	err = recording.Read(bufio.NewReader(bytes.NewReader(saved)),
		func(f page.Fetch) error { fetches = append(fetches, f); return nil },
		func(message string) { warnings = append(warnings, message) })
	return fetches, warnings, err
}

func TestVersion1FileOpens(t *testing.T) {
	sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, "testdata/version1.storm"), sourcetest.MadeUpSession())
}

// The file is of vLLM on a real H100, as the first release recorded it.
func TestVersion1FileWithGPUReadingsOpensWhole(t *testing.T) {
	pages, peakPower := map[string]int{}, 0.0
	for _, f := range sourcetest.ReadSound(t, "testdata/h100-version1.storm") {
		r := dialect.Read(f)
		pages[r.Product]++
		for _, gpu := range r.GPUs {
			if peakPower = max(peakPower, gpu.Power); gpu.Name != "NVIDIA H100 80GB HBM3" || gpu.PowerLimit != 700 {
				t.Fatalf("read %+v", gpu)
			}
		}
	}
	if len(pages) != 2 || pages["vLLM"] != 70 || pages["NVML"] != 70 || math.Round(peakPower) != 703 {
		t.Errorf("read %v, and at most %v W", pages, peakPower)
	}
}

func TestEveryFormatGivesBackWhatWasWritten(t *testing.T) {
	for _, name := range []string{"a.storm", "a.jsonl", "a.jsonl.gz", "a.JSONL.zst"} {
		sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, writeFetches(t, filepath.Join(t.TempDir(), name), sourcetest.MadeUpSession())), sourcetest.MadeUpSession())
	}
	for _, incident := range []string{"restart", "502-after-admission-litellm"} {
		fetches := sourcetest.ReadSound(t, sourcetest.IncidentPath(incident))
		sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, sourcetest.SaveTemp(t, recordingOf(t, fetches))), fetches)
	}
}

func TestRecordingFollowsAClockThatSteps(t *testing.T) {
	fetches := sourcetest.MadeUpSession()[1:41]
	for i := range fetches {
		fetches[i].Time = fetches[i].Time.Add([]time.Duration{0, -time.Hour, 90 * 24 * time.Hour, -time.Minute}[i/10])
	}
	got, warnings, err := decodeRecording(recordingOf(t, fetches))
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	sourcetest.WantSameFetches(t, got, fetches)
}

// growingPages are those of an engine with 3,000 rows of adapters, which gains more before and after them.
func growingPages(count, gained int) (fetches []page.Fetch) {
	var p page.Parser
	row := func(n int) string {
		return fmt.Sprintf("lora_info{running=\"%x\"} %d\n", uint64(n)*0x9e3779b97f4a7c15, n)
	}
	text := "vllm:num_requests_running 1\n"
	for n := range 3000 {
		text += row(n)
	}
	for i := range count {
		f := page.Fetch{Target: "a", Time: sourcetest.Noon.Add(time.Duration(i) * 10 * time.Second)}
		p.Fill(&f, 200, []byte(text))
		fetches = append(fetches, f)
		for n := range gained * (i % 2) {
			text = row(1e6+i*gained+n) + text + row(2e6+i*gained+n)
		}
	}
	return fetches
}

func TestNewSeriesCostsThatSeries(t *testing.T) {
	const pages = 24 // past a keyframe
	growing := growingPages(pages, 1)
	saved := recordingOf(t, growing)
	sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, sourcetest.SaveTemp(t, saved)), growing)
	if extra := (len(saved) - len(recordingOf(t, growingPages(pages, 0)))) / pages; extra > 500 {
		t.Errorf("a page that grows costs %d bytes more", extra)
	}
	if before, after := growing[1].Layout.Series[1], growing[2].Layout.Series[2]; &before.Labels[0] != &after.Labels[0] {
		t.Error("a series that was known was parsed again")
	}
	fast := growingPages(6, 100)
	sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, sourcetest.SaveTemp(t, recordingOf(t, fast))), fast)
}

func TestBusyPageCostsAtMost300Bytes(t *testing.T) {
	for _, incident := range []string{"overload", "loop-rust-frontend"} {
		engine := sourcetest.EnginePages(t, incident)
		if cost := len(recordingOf(t, engine)) / len(engine); cost > 300 {
			t.Errorf("%s costs %d bytes a scrape", incident, cost)
		}
	}
}

// blockStarts includes the end of the last block.
func blockStarts(saved []byte) (starts []int) {
	at := len(recording.Header)
	for blocks := block.NewScanner(bytes.NewReader(saved[at:])); blocks.Scan(); {
		starts = append(starts, at)
		at += len(block.Append(nil, blocks.Bytes()))
	}
	return append(starts, at)
}

func TestCutRecordingLosesOnlyItsLastBlock(t *testing.T) {
	want := sourcetest.MadeUpSession()
	saved := recordingOf(t, want)
	starts := blockStarts(saved)
	for size := len(recording.Header); size <= len(saved); size += 1 + size/150 {
		got, warnings, err := decodeRecording(saved[:size])
		if err != nil {
			t.Fatal(err)
		}
		sourcetest.WantSameFetches(t, got, want[:len(got)])
		begun, whole := slices.BinarySearch(starts, size)
		if len(got) < len(want) && want[len(got)].Time.Sub(sourcetest.Noon) < time.Duration(begun-1)*recording.BlockSpan-time.Second || whole != (warnings == nil) {
			t.Fatalf("cut at %d, in block %d: %d fetches, warnings %q", size, begun, len(got), warnings)
		}
	}
}

func TestDamageIsSkippedAndReported(t *testing.T) {
	want := sourcetest.MadeUpSession()
	saved := recordingOf(t, want)
	starts := blockStarts(saved)
	cheap := map[int]bool{} // blocks whose loss cost no more than themselves
	for at := 0; at < len(saved); at += 1 + at/150 {
		damaged := bytes.Clone(saved)
		damaged[at] ^= 0x40 << (at % 2)
		got, warnings, err := decodeRecording(damaged)
		if err != nil || warnings == nil || !recording.Matches(damaged) {
			t.Fatalf("damage at %d: error %v, warnings %q", at, err, warnings)
		}
		got = slices.DeleteFunc(got, func(f page.Fetch) bool { return page.Hinted(f.Hints) }) // a keyframe may restore them
		rest := want
		for _, f := range got {
			next := slices.IndexFunc(rest, func(w page.Fetch) bool { return sourcetest.SameFetch(f, w) })
			if next < 0 {
				t.Fatalf("damage at %d invented %s", at, sourcetest.Outline([]page.Fetch{f}))
			}
			rest = rest[next+1:]
		}
		index, _ := slices.BinarySearch(starts, at+1)
		if len(want)-len(got) <= 14 {
			cheap[index] = true
		}
		if firstSpan := len(want) * 9 / 10; at < starts[len(starts)*3/4] && len(rest) > 0 || len(want)-len(got) > firstSpan+2 {
			t.Fatalf("damage at %d outlasted the next keyframe: %d fetches are left", at, len(got))
		}
	}
	// Only the two keyframes and the change of layout are needed by other blocks.
	if blocks := len(starts) - 1; len(cheap) < blocks-3 {
		t.Errorf("%d of %d blocks could be lost on their own", len(cheap), blocks)
	}
}

func TestPersonalLabelsAreNeverWritten(t *testing.T) {
	const line = `{"time":"2026-12-25T12:00:00Z","url":"gw:4000","body":"` +
		`litellm_proxy_total_requests_metric_total{requested_model=\"q\",user_email=\"ann@example.com\",hashed_api_key=\"k1\"} 2\n` +
		`litellm_proxy_total_requests_metric_total{requested_model=\"q\",user_email=\"bob@example.com\",hashed_api_key=\"k2\"} 3\n"}`
	got := sourcetest.ReadSound(t, sourcetest.SaveTemp(t, recordingOf(t, sourcetest.ReadSound(t, sourcetest.SaveTemp(t, line)))))
	if page, want := string(page.Append(nil, got[0])), `litellm_proxy_total_requests_metric_total{requested_model="q"} 5`; !strings.HasPrefix(page, want+"\n#") {
		t.Errorf("recorded %q, want %q", page, want)
	}
}

// The fuzzer cannot find a checksum, so its bytes are framed as a sound block.
func FuzzRecordingBlock(f *testing.F) {
	saved := recordingOf(f, sourcetest.MadeUpSession()[:24])
	for blocks := block.NewScanner(bytes.NewReader(saved)); blocks.Scan(); {
		f.Add(bytes.Clone(blocks.Bytes()))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		fetches, _, err := decodeRecording(slices.Concat(block.Append(bytes.Clone(saved), payload), payload))
		if err != nil {
			t.Fatal(err)
		}
		for _, fetch := range fetches {
			dialect.Read(fetch)
		}
	})
}
