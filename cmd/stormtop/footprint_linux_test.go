package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources"
	"stormtop/ui"
)

// measuredFor is nearly all of the demo incident: calm, a surge, and a loop.
const measuredFor = 170 * time.Second

// BenchmarkFootprint runs the built binary at 80x24, in real time, against the
// recorded pages of a busy vLLM. Run it with -benchtime 1x.
func BenchmarkFootprint(b *testing.B) {
	binary, baseline, pages := buildProgram(b, "."), buildProgram(b, "../../ui/testdata/baseline"), demoPages(b)
	for _, c := range []struct {
		engines  int
		interval time.Duration
	}{{1, time.Second}, {16, 2 * time.Second}, {64, 2 * time.Second}} {
		b.Run(fmt.Sprintf("engines=%d", c.engines), func(b *testing.B) {
			args := []string{"--no-gpu", "--interval", c.interval.String()}
			var server *pageServer
			for range c.engines {
				server = servePages(b, pages...)
				args = append(args, server.URL)
			}
			began := time.Now()
			screen := startInTerminal(b, binary, args...)
			screen.expect("lab")
			b.ReportMetric(time.Since(began).Seconds(), "s-to-figures")
			reference := startInTerminal(b, baseline)
			time.Sleep(measuredFor)

			scrapes := 1 + time.Since(began)/c.interval
			b.ReportMetric(float64(server.requests.Load())/float64(scrapes), "requests/scrape")
			b.ReportMetric(float64(len(screen.received()))/1e3/measuredFor.Seconds(), "output-kB/s")
			b.ReportMetric(slowestKey(screen).Seconds()*1000, "slowest-key-ms")
			reportCost(b, "", screen)
			reportCost(b, "baseline-", reference)
			b.ReportMetric(0, "ns/op")
		})
	}
}

// slowestKey is the longest that ten changes of screen take to show. Each key
// comes just after a frame, which is the worst moment.
func slowestKey(screen *terminal) (slowest time.Duration) {
	for range 5 {
		for _, step := range [][2]string{{"?", "switch screens"}, {"5", "No GPU"}} {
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
	cpu := screen.cmd.ProcessState.UserTime() + screen.cmd.ProcessState.SystemTime()
	b.ReportMetric(100*cpu.Seconds()/measuredFor.Seconds(), prefix+"cpu-%")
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

// BenchmarkWeek feeds the demo incident, over and over, through all that a live
// dashboard keeps. Each repeat is also a restart, so events pile up too.
// Day 0 is one repeat. The resident size includes the test program and the incident.
func BenchmarkWeek(b *testing.B) {
	in, err := sources.Open("demo.jsonl.zst")
	if err != nil {
		b.Fatal(err)
	}
	var incident []sources.Fetch
	for fetch, err := range in.Fetches() {
		if err != nil {
			b.Fatal(err)
		}
		incident = append(incident, fetch)
	}
	length := incident[len(incident)-1].Time.Sub(incident[0].Time).Round(time.Second) + time.Second

	before := liveHeap()
	debug.FreeOSMemory()
	collectOften()
	var w watch
	if w.dashboard, err = newDashboard(ui.DashboardOptions{}); err != nil {
		b.Fatal(err)
	}
	p := pipeline{new(metrics.Assembler), recipes.NewMonitor(metrics.Hints{}), w.dashboard.Add}
	var elapsed time.Duration
	for _, day := range []time.Duration{0, 1, 2, 4, 7} {
		for ; elapsed <= day*24*time.Hour; elapsed += length {
			for _, fetch := range incident {
				fetch.Time = fetch.Time.Add(elapsed)
				w.backlog.Add(fetch)
				if err := p.add(fetch); err != nil {
					b.Fatal(err)
				}
			}
		}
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
