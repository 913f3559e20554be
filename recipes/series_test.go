package recipes

import (
	"math"
	"os"
	"testing"

	"stormtop/metrics"
)

// realRun reads a published run of vLLM on a real GPU, which is not ours to copy.
// Its finish counter follows only one finish reason, so it is left out.
func realRun(t *testing.T, name string) []metrics.Round {
	path := "../../shared/samples/series/" + name + "/engine.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the public samples are not beside this checkout:", err)
	}

	var readings []metrics.Reading
	for _, row := range readTable(t, path, ',') {
		server := metrics.Server{Model: "llama-2-13b", Values: metrics.NoValues()}
		for role, column := range map[metrics.Role]string{
			metrics.KVUsage: "gpu_cache_usage_perc", metrics.Running: "num_requests_running", metrics.Waiting: "num_requests_waiting",
			metrics.Preemptions: "num_preemptions_total", metrics.PromptTokens: "prompt_tokens_total", metrics.OutputTokens: "generation_tokens_total",
		} {
			server.Values[role] = numberIn(row[column])
		}
		at := epoch.Add(inSeconds(numberIn(row["time [s]"])))
		readings = append(readings, metrics.Reading{Target: "http://engine", Time: at, Product: "vLLM", Servers: []metrics.Server{server}})
	}
	return assemble(readings)
}

func TestRealRunsNameTheirLimit(t *testing.T) {
	for name, want := range map[string]metrics.Limit{"v0-preemption-thrash": metrics.KVLimit, "v0-slot-limited": metrics.SlotsLimit} {
		rounds := realRun(t, name)
		c := watch(metrics.Hints{}, rounds).never(t, "retry-storm", "metastable-loop", "duplicate-execution", "stalled")
		checkWording(t, c)
		queued, named := 0, 0
		for _, s := range c {
			if pool := &s.Pools[0]; s.View(pool).Has[metrics.Backlog] {
				if queued++; pool.Limit == want {
					named++
				}
			}
		}
		t.Logf("%s: limit %q in %d of %d rounds with a backlog", name, want, named, queued)
		if queued < len(c)/2 || named < queued*95/100 || c.ever("kv-pressure") != (want == metrics.KVLimit) {
			t.Errorf("%s does not read as limited by %s", name, want)
		}
	}
}

// Each run is 2,000 requests sent at once, so its true capacity is the rate at
// which it worked them off while they queued. The estimate gets the first 45 s,
// and counts finishes as the fall in waiting + running.
func TestCapacityOnRealRuns(t *testing.T) {
	for _, name := range []string{"v0-preemption-thrash", "v0-slot-limited"} {
		rounds := realRun(t, name)
		var planner Planner
		var first, last metrics.Round
		monitor, peak := NewMonitor(metrics.Hints{}), 0.0
		for _, round := range rounds {
			v := &round.Readings[0].Servers[0].Values
			if held := v[metrics.Waiting] + v[metrics.Running]; held > peak {
				peak, first, v[metrics.Finishes] = held, round, 0
			} else {
				v[metrics.Finishes] = peak - held
			}
			if v[metrics.Waiting] > 0 {
				last = round
			}
			if round.Time.Sub(epoch).Seconds() <= 45 {
				planner.Observe(monitor.Step(round))
			}
		}
		truth := last.Readings[0].Servers[0].Values[metrics.Finishes] / last.Time.Sub(first.Time).Seconds()
		plans, err := planner.Plans(Goal{})
		if err != nil {
			t.Fatal(err)
		}
		miss := plans[0].Capacity/truth - 1
		t.Logf("%s: %.2f/s (%.2f to %.2f) against %.2f/s, %+.0f%%", name, plans[0].Capacity, plans[0].Low, plans[0].High, truth, 100*miss)
		if !(math.Abs(miss) <= 0.25) {
			t.Errorf("%s is off by more than a quarter", name)
		}
	}
}
