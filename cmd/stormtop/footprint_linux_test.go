package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/input"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/ui"
)

var released = flag.String("released", "", "another stormtop binary, to measure beside this one")

// A contender is a binary to measure, and the prefix of its figures.
type contender struct{ prefix, binary string }

func contenders(b *testing.B) []contender {
	all := []contender{{"", buildProgram(b, ".")}}
	if *released != "" {
		all = append(all, contender{"released-", *released})
	}
	return all
}

// measuredFor is nearly all of the watched incident.
const measuredFor = 170 * time.Second

// BenchmarkFootprint runs the binaries side by side at 80x24, in real time,
// against the recorded pages of a busy vLLM. Run it with -benchtime 1x.
func BenchmarkFootprint(b *testing.B) {
	all, pages := contenders(b), watchedPages(b)
	for _, c := range []struct {
		engines  int
		interval time.Duration
	}{{1, time.Second}, {16, 2 * time.Second}, {64, 2 * time.Second}} {
		b.Run(fmt.Sprintf("engines=%d", c.engines), func(b *testing.B) {
			screens, servers, began := make([]*terminal, len(all)), make([]*pageServer, len(all)), make([]time.Time, len(all))
			for i, program := range all {
				args := []string{"--no-gpu", "--interval", c.interval.String()}
				for range c.engines {
					servers[i] = servePages(b, pages...)
					args = append(args, servers[i].URL)
				}
				began[i] = time.Now()
				screens[i] = startInTerminal(b, program.binary, args...)
				screens[i].expect("lab")
				b.ReportMetric(time.Since(began[i]).Seconds(), program.prefix+"s-to-figures")
			}
			time.Sleep(measuredFor)
			for i, program := range all {
				elapsed := time.Since(began[i])
				b.ReportMetric(float64(servers[i].requests.Load())/float64(1+elapsed/c.interval), program.prefix+"requests/scrape")
				b.ReportMetric(float64(len(screens[i].received()))/1e3/elapsed.Seconds(), program.prefix+"output-kB/s")
				b.ReportMetric(slowestKey(screens[i]).Seconds()*1000, program.prefix+"slowest-key-ms")
				reportCost(b, program.prefix, screens[i])
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// slowestKey is the longest that ten changes of screen take to show. Each key
// comes just after a frame, which is the worst moment.
func slowestKey(screen *terminal) (slowest time.Duration) {
	for range 5 {
		for _, step := range [][2]string{{"?", "switch screens"}, {"6", "source"}} {
			began := time.Now()
			screen.press(step[0])
			screen.expect(step[1])
			slowest = max(slowest, time.Since(began))
		}
	}
	return slowest
}

// reportCost ends a program and reports its peak memory and its CPU time, start-up included.
func reportCost(b *testing.B, prefix string, screen *terminal) {
	// The peak in rusage would be the benchmark's own, which a child inherits.
	b.ReportMetric(megabytes(b, screen.cmd.Process.Pid, "VmHWM:"), prefix+"peak-MB")
	screen.press("q")
	screen.expectExit(0)
	b.ReportMetric(100*cpuSeconds(screen.cmd)/measuredFor.Seconds(), prefix+"cpu-%")
}

func cpuSeconds(ended *exec.Cmd) float64 {
	return (ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()).Seconds()
}

// BenchmarkFirstScreen times replay from its start to its first overview. Run it with -benchtime 1x.
func BenchmarkFirstScreen(b *testing.B) {
	all := contenders(b)
	for _, span := range []time.Duration{time.Hour, 7 * 24 * time.Hour} {
		b.Run(span.String(), func(b *testing.B) {
			path := longRecording(b, span)
			for _, program := range all {
				began := time.Now()
				screen := startInTerminal(b, program.binary, "replay", path)
				screen.patience = time.Hour
				screen.expect("1 overview")
				b.ReportMetric(time.Since(began).Seconds(), program.prefix+"s")
				if span > time.Hour && program.prefix == "" { // a released build may load it all first
					screen.expect("loading ")
				}
				screen.press("q")
				screen.expectExit(0)
				b.ReportMetric(cpuSeconds(screen.cmd), program.prefix+"cpu-s")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkDayReport runs report on a day's recording, the binaries taking turns.
func BenchmarkDayReport(b *testing.B) {
	all, path := contenders(b), longRecording(b, 24*time.Hour)
	wall, cpu := make([]float64, len(all)), make([]float64, len(all))
	for b.Loop() {
		for i, program := range all {
			began, report := time.Now(), exec.Command(program.binary, "report", path)
			if out, err := report.CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, out)
			}
			wall[i] += time.Since(began).Seconds()
			cpu[i] += cpuSeconds(report)
		}
	}
	for i, program := range all {
		b.ReportMetric(wall[i]/float64(b.N), program.prefix+"s")
		b.ReportMetric(cpu[i]/float64(b.N), program.prefix+"cpu-s")
	}
	b.ReportMetric(0, "ns/op")
}

func longRecording(b *testing.B, span time.Duration) string {
	path := filepath.Join(b.TempDir(), "long.storm")
	w, err := output.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	newRepeater(b).until(span, w.Write)
	if err := w.Close(); err != nil {
		b.Fatal(err)
	}
	return path
}

// A repeater plays the watched incident over and over. Each repeat is also a restart.
type repeater struct {
	b        *testing.B
	incident []page.Fetch
	elapsed  time.Duration
}

func newRepeater(b *testing.B) *repeater {
	in, err := input.Open(incidentPath(watchedIncident))
	if err != nil {
		b.Fatal(err)
	}
	r := &repeater{b: b}
	for fetch, err := range in.Fetches() {
		if err != nil {
			b.Fatal(err)
		}
		r.incident = append(r.incident, fetch)
	}
	return r
}

// until goes on to the end of the repeat in which the time played reaches end.
func (r *repeater) until(end time.Duration, take func(page.Fetch) error) {
	length := r.incident[len(r.incident)-1].Time.Sub(r.incident[0].Time).Round(time.Second) + time.Second
	for ; r.elapsed <= end; r.elapsed += length {
		for _, fetch := range r.incident {
			fetch.Time = fetch.Time.Add(r.elapsed)
			if err := take(fetch); err != nil {
				r.b.Fatal(err)
			}
		}
	}
}

// megabytes reads one figure of a process's memory.
func megabytes(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Fatal(err)
	}
	_, value, _ := strings.Cut(string(status), field)
	var kibibytes float64
	if _, err := fmt.Sscan(value, &kibibytes); err != nil {
		b.Fatal(err)
	}
	return kibibytes * 1024 / 1e6
}

// BenchmarkWeek feeds a repeating incident through all that a live dashboard keeps.
// Day 0 is one repeat. The resident size includes the test program and the incident.
func BenchmarkWeek(b *testing.B) {
	incident := newRepeater(b)
	before := liveHeap()
	debug.FreeOSMemory()
	collectOften(2)
	dashboard := newDashboard(ui.DashboardOptions{})
	w := watch{dashboard: dashboard}
	p := pipeline{new(metrics.Assembler), recipes.NewMonitor(metrics.Hints{}), new(recipes.Lookout), w.dashboard.Add}
	for _, day := range []time.Duration{0, 1, 2, 4, 7} {
		incident.until(day*24*time.Hour, func(fetch page.Fetch) error {
			w.backlog.Add(fetch)
			return p.add(fetch)
		})
		b.ReportMetric(megabytes(b, os.Getpid(), "VmRSS:"), fmt.Sprintf("day-%d-resident-MB", day))
		b.ReportMetric((liveHeap()-before)/1e6, fmt.Sprintf("day-%d-heap-MB", day))
	}
	runtime.KeepAlive([]any{&w, &p, incident})
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
