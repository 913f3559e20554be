package sources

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
)

func BenchmarkRecording(b *testing.B) {
	for _, incident := range []string{"steady", "overload", "loop-envoy-timeout", "loop-rust-frontend"} {
		pages := enginePages(b, incident)
		recording := recordingOf(b, pages)
		perScrape := func(b *testing.B) {
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(pages)), "µs/scrape")
			b.ReportMetric(float64(len(recording))/float64(len(pages)), "bytes/scrape")
		}
		b.Run("encode/"+incident, func(b *testing.B) {
			for b.Loop() {
				var backlog Backlog
				for _, f := range pages {
					backlog.Add(f)
				}
			}
			perScrape(b)
		})
		b.Run("decode/"+incident, func(b *testing.B) {
			for b.Loop() {
				if err := readRecording(bufio.NewReader(bytes.NewReader(recording)), func(Fetch) error { return nil }, nil); err != nil {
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
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/stormtop").CombinedOutput(); err != nil {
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
	fetches := readSound(b, incidentPath(incident))
	growth := map[*layout][]float64{} // in one pass
	for _, last := range fetches[len(fetches)-2:] {
		first := fetches[slices.IndexFunc(fetches, func(f Fetch) bool { return f.Target == last.Target })]
		for i, f := range fetches {
			if f.Target == last.Target {
				fetches[i] = inLayout(f, last.layout)
			}
		}
		first = inLayout(first, last.layout)
		growth[last.layout] = make([]float64, len(last.values))
		for i := range last.values {
			if isCounter(fetches, last.layout, i) {
				growth[last.layout][i] = last.values[i] - first.values[i]
			}
		}
	}
	path := filepath.Join(b.TempDir(), "long.storm")
	w, err := Create(path)
	if err != nil {
		b.Fatal(err)
	}
	period := fetches[len(fetches)-1].Time.Sub(fetches[0].Time).Round(time.Second) + time.Second
	for pass := range (span + period - 1) / period {
		for _, f := range fetches {
			f.Time, f.values = f.Time.Add(pass*period), slices.Clone(f.values)
			for i, step := range growth[f.layout] {
				f.values[i] += float64(pass) * step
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
func inLayout(f Fetch, to *layout) Fetch {
	byHash := map[uint64]float64{}
	for i, s := range f.layout.series {
		byHash[s.hash()] = f.values[i]
	}
	f.layout, f.values = to, make([]float64, len(to.series))
	for i, s := range to.series {
		f.values[i] = byHash[s.hash()]
	}
	return f
}

// isCounter reports whether a series never falls.
func isCounter(fetches []Fetch, of *layout, at int) bool {
	var values []float64
	for _, f := range fetches {
		if f.layout == of {
			values = append(values, f.values[at])
		}
	}
	return slices.IsSorted(values)
}
