package main

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkFleet runs the built dashboard, in real time, on a real Prometheus
// that scrapes 200 busy engines. It first waits for a whole --history to build
// up, whose loading counts in the cost. Run it with -benchtime 1x -timeout 20m.
func BenchmarkFleet(b *testing.B) {
	needPrometheus(b)
	binary, pages := buildProgram(b, "."), enginePages(b, "overload")
	addresses := make([]string, 200)
	for i := range addresses {
		addresses[i] = replayEngine(b, pages)
	}
	server := startPrometheus(b, b.TempDir(), scrapeConfig(15*time.Second, addresses))
	time.Sleep(defaultHistory)

	screen := startInTerminal(b, binary, "--prometheus", server)
	time.Sleep(measuredFor)
	screen.expect(fmt.Sprint(len(addresses), " "))
	reportCost(b, "", screen)
	b.ReportMetric(0, "ns/op")
}
