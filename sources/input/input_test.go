package input_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"stormtop/sources/internal/lines"
	"stormtop/sources/internal/recording"
	"stormtop/sources/internal/sourcetest"
)

func TestInputUndoesCompressionAndEncodings(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	fmt.Fprint(z, sourcetest.TwoLineLog)
	z.Close()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sourcetest.TwoLineLog)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"gzip": zipped.String(), "UTF-16": wide, "byte-order mark": "\ufeff" + sourcetest.TwoLineLog,
		"CRLF and blank lines": strings.ReplaceAll(sourcetest.TwoLineLog, "\n", "\r\n\r\n"),
		"CR alone":             strings.ReplaceAll(sourcetest.TwoLineLog, "\n", "\r"),
	} {
		if got, want := sourcetest.Outline(sourcetest.ReadSound(t, sourcetest.SaveTemp(t, content))), "0 a:1 1, 1 a:1 2"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestInputReadsStandardInput(t *testing.T) {
	file, err := os.Open(sourcetest.SaveTemp(t, sourcetest.TwoLineLog))
	if err != nil {
		t.Fatal(err)
	}
	defer func(real *os.File) { os.Stdin = real; file.Close() }(os.Stdin)
	os.Stdin = file
	if got, want := sourcetest.Outline(sourcetest.ReadSound(t, "-")), "0 a:1 1, 1 a:1 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestInputSaysWhatIsWrong(t *testing.T) {
	for content, want := range map[string]string{
		"":                                 "it is empty",
		"pxname;svname;qcur\n":             "spreadsheet",
		strings.Repeat("vllm:a 1\n", 5000): "no date between",
		"Dear diary,\n":                    "not a recording, a scrape log or a metrics page",
		"<html>Sign in</html>":             "an HTML page",
		"PK\x03\x04\x00\x00":               "not a valid zip",
		recording.Header:                   "no samples",
		"stormtop recording " + "2\n":      "use a newer stormtop",
		"vllm:a 1\nvllm:a 2\n":             "print the date before each",
		"\x1f\x8bnot gzip":                 "gzip",
		"03/04/2021 10:00:00\nvllm:a 1\n":  "line 1: 03/04/2021 could have the day or the month first",
		`{"time":"2026-12-25T12:00:00Z"}`:  "no samples",
	} {
		if _, _, err := sourcetest.ReadInput(sourcetest.SaveTemp(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}

func TestCutCompressedLogKeepsItsStart(t *testing.T) {
	whole, err := os.ReadFile(sourcetest.IncidentPath("hang"))
	if err != nil {
		t.Fatal(err)
	}
	got, warnings, err := sourcetest.ReadInput(sourcetest.SaveTemp(t, whole[:len(whole)/2]))
	if err != nil || len(got) < 10 || !strings.Contains(strings.Join(warnings, "\n"), "nothing can be read after line") {
		t.Fatalf("%d fetches, warnings %q, error %v", len(got), warnings, err)
	}
	sourcetest.WantSameFetches(t, got, sourcetest.ReadSound(t, sourcetest.IncidentPath("hang"))[:len(got)])
}

func BenchmarkReadLog(b *testing.B) {
	fetches := 0
	for b.Loop() {
		fetches += len(sourcetest.ReadSound(b, sourcetest.IncidentPath("loop-envoy-timeout")))
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(fetches), "µs/fetch")
}

func TestTimeInAFileRunsForward(t *testing.T) {
	for _, test := range []struct {
		name          string
		seconds       []int
		want, warning string
	}{
		{"a gap", []int{0, 5, 900, 905}, "0 5 900 905", ""},
		{"two scrapes in a second", []int{0, 0, 1, 1}, "0 0 1 1", ""},
		{"the clock is set back", []int{0, 5, -3590, -3585}, "0 5 10 15", "shown 1h0m0s later"},
		{"set back a little, twice", []int{0, 5, -10, -5, -20, -15}, "0 5 10 15 20 25", "shown 40s later"},
		{"one a day ahead", []int{0, 5, 86410, 15, 20}, "0 5 15 20", "2026-12-26T12:00:10Z"},
		{"one a day behind", []int{0, 5, -86390, 15, 20}, "0 5 15 20", "2026-12-24T12:00:10Z"},
		{"two swapped", []int{0, 5, 15, 10, 20}, "0 5 15 20", "out of order"},
	} {
		var log, loop strings.Builder
		for _, second := range test.seconds {
			for _, target := range []string{"vllm", "envoy"} {
				fmt.Fprintf(&log, `{"time":%d,"url":%q,"body":"x_y 1"}`+"\n", sourcetest.Noon.Unix()+int64(second), target)
			}
			loop.WriteString(sourcetest.DateAt(second) + sourcetest.VLLMText(1, 1) + sourcetest.EnvoyText(1))
		}
		var want []string
		for second := range strings.FieldsSeq(test.want) {
			want = append(want, second+" vllm 1", second+" envoy 1")
		}
		for _, path := range []string{sourcetest.SaveTemp(t, log.String()), sourcetest.SaveTemp(t, loop.String()), saveFolder(t, "a.jsonl", log.String())} {
			got, warnings, err := sourcetest.ReadInput(path)
			warned := strings.Join(warnings, "\n")
			if err != nil || sourcetest.Outline(got) != strings.Join(want, ", ") || !strings.Contains(warned, test.warning) || test.warning == "" && warned != "" {
				t.Errorf("%s: got %s, warnings %q, error %v", test.name, sourcetest.Outline(got), warnings, err)
			}
		}
	}
}

func TestOneBadLineCostsThatLine(t *testing.T) {
	first, second, _ := strings.Cut(sourcetest.TwoLineLog, "\n")
	huge := strings.Repeat("x", lines.MaxBytes+1) + "\n"
	for _, test := range []struct{ text, want, warning string }{
		{first + "\n" + huge + second, "0 a:1 1, 1 a:1 2", "line 2 skipped: it is longer than 32 MB"},
		{sourcetest.DateAt(0) + sourcetest.EnvoyText(1) + huge + sourcetest.DateAt(5) + sourcetest.EnvoyText(2), "0 envoy 1, 5 envoy 2", "line 6 skipped: it is longer"},
		{sourcetest.DateAt(0) + sourcetest.EnvoyText(1) + "03/04/2021 10:00\n" + sourcetest.DateAt(5) + sourcetest.EnvoyText(2), "0 envoy 1, 5 envoy 2", "line 6 skipped: 03/04/2021"},
	} {
		got, warnings, err := sourcetest.ReadInput(sourcetest.SaveTemp(t, test.text))
		if err != nil || sourcetest.Outline(got) != test.want || len(warnings) != 1 || !strings.Contains(warnings[0], test.warning) {
			t.Errorf("got %s, warnings %q, error %v; want %q", sourcetest.Outline(got), warnings, err, test.warning)
		}
	}
}
