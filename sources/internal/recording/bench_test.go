package recording_test

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"stormtop/sources/internal/recording"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/output"
	"stormtop/sources/page"
)

func BenchmarkRecording(b *testing.B) {
	for _, incident := range []string{"steady", "overload", "loop-envoy-timeout", "loop-rust-frontend"} {
		pages := sourcetest.EnginePages(b, incident)
		saved := recordingOf(b, pages)
		perScrape := func(b *testing.B) {
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(pages)), "µs/scrape")
			b.ReportMetric(float64(len(saved))/float64(len(pages)), "bytes/scrape")
		}
		b.Run("encode/"+incident, func(b *testing.B) {
			for b.Loop() {
				var backlog output.Backlog
				for _, f := range pages {
					backlog.Add(f)
				}
			}
			perScrape(b)
		})
		b.Run("decode/"+incident, func(b *testing.B) {
			for b.Loop() {
				if err := recording.Read(bufio.NewReader(bytes.NewReader(saved)), func(page.Fetch) error { return nil }, nil); err != nil {
					b.Fatal(err)
				}
			}
			perScrape(b)
		})
	}
}

// BenchmarkLongReport runs the built program, so that its time and memory are a user's.
func BenchmarkLongReport(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "stormtop")
	if out, err := exec.Command("go", "build", "-o", binary, "../../../cmd/stormtop").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, span := range []time.Duration{24 * time.Hour, 240 * time.Hour} {
		b.Run(span.String(), func(b *testing.B) {
			path := repeatIncident(b, "loop-then-shed", span)
			var usage *os.ProcessState
			for b.Loop() {
				report := exec.Command(binary, "report", path)
				if out, err := report.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
				usage = report.ProcessState
			}
			peak := float64(usage.SysUsage().(*syscall.Rusage).Maxrss)
			if runtime.GOOS != "darwin" {
				peak *= 1024
			}
			b.ReportMetric(peak/1e6, "peak-MB")
			b.ReportMetric((usage.UserTime() + usage.SystemTime()).Seconds(), "cpu-s")
		})
	}
}

// repeatIncident records an incident over and over, with counters that carry on.
func repeatIncident(b *testing.B, incident string, span time.Duration) string {
	fetches := sourcetest.ReadSound(b, sourcetest.IncidentPath(incident))
	growth := map[*page.Layout][]float64{} // in one pass
	for _, last := range fetches[len(fetches)-2:] {
		first := fetches[slices.IndexFunc(fetches, func(f page.Fetch) bool { return f.Target == last.Target })]
		for i, f := range fetches {
			if f.Target == last.Target {
				fetches[i] = inLayout(f, last.Layout)
			}
		}
		first = inLayout(first, last.Layout)
		growth[last.Layout] = make([]float64, len(last.Values))
		for i := range last.Values {
			if isCounter(fetches, last.Layout, i) {
				growth[last.Layout][i] = last.Values[i] - first.Values[i]
			}
		}
	}
	path := filepath.Join(b.TempDir(), "long.storm")
	w, err := output.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	period := fetches[len(fetches)-1].Time.Sub(fetches[0].Time).Round(time.Second) + time.Second
	for pass := range (span + period - 1) / period {
		for _, f := range fetches {
			f.Time, f.Values = f.Time.Add(pass*period), slices.Clone(f.Values)
			for i, step := range growth[f.Layout] {
				f.Values[i] += float64(pass) * step
			}
			if err := w.Write(f); err != nil {
				b.Fatal(err)
			}
		}
	}
	if err := w.Close(); err != nil {
		b.Fatal(err)
	}
	return path
}

// inLayout gives a fetch the series of a later page, with zero for those that it lacks.
func inLayout(f page.Fetch, to *page.Layout) page.Fetch {
	byHash := map[uint64]float64{}
	for i, s := range f.Layout.Series {
		byHash[s.Hash()] = f.Values[i]
	}
	f.Layout, f.Values = to, make([]float64, len(to.Series))
	for i, s := range to.Series {
		f.Values[i] = byHash[s.Hash()]
	}
	return f
}

// isCounter reports whether a series never falls.
func isCounter(fetches []page.Fetch, of *page.Layout, at int) bool {
	var values []float64
	for _, f := range fetches {
		if f.Layout == of {
			values = append(values, f.Values[at])
		}
	}
	return slices.IsSorted(values)
}
