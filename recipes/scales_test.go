package recipes

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"

	"stormtop/metrics"
)

var (
	seeds  = flag.Uint64("seeds", 1, "runs of each simulated incident at each scale")
	spread = flag.Float64("spread", 0.35, "standard deviation of the logarithm of simulated lengths")
)

var (
	surge     = stages{{0, 0.7}, {20, 2.2}, {27, 0.7}}
	sustained = stages{{0, 0.6}, {20, 1.4}}
	passing   = stages{{0, 0.3}, {20, 2.2}, {27, 0.3}}
)

// TestVerdictsHoldAtEveryScale runs simulated incidents from 0.05 to 500 calls
// a second, with scrapes 1 to 60 s apart. With -v -seeds 20 it prints the rates
// of detection and of false alarms that docs/evidence.md gives.
func TestVerdictsHoldAtEveryScale(t *testing.T) {
	scales := []simulation{
		{slots: 16, service: 3, interval: 1},
		{slots: 16, service: 3, interval: 15},
		{slots: 4, service: 60, interval: 60},
		{slots: 64, service: 60, interval: 30},
		{slots: 512, service: 0.7, interval: 1},
	}
	const storm, loop = "retry-storm", "metastable-loop"
	faults := []string{"stalled", "down", "shedding", "kv-pressure", "gateway-queue", "restarted"}
	for _, c := range []struct {
		name string
		simulation
		want  string
		never []string
	}{
		{"steady", simulation{load: stages{{0, 0.6}}, timeout: 10, attempts: 3, byProxy: true}, "", []string{"overload", "slowdown", "duplicate-execution"}},
		{"overload", simulation{load: sustained}, "overload", []string{storm, "slowdown"}},
		{"chat with timeouts", simulation{load: sustained, timeout: 2.7, chat: stages{{0, 0.2}, {20, 0.8}}}, "overload", []string{storm}},
		{"the same, seen late", simulation{load: sustained, timeout: 2.7, chat: stages{{0, 0.2}, {20, 0.8}}, watched: 40}, "overload", []string{storm}},
		{"proxy storm", simulation{load: sustained, timeout: 2.7, attempts: 3, byProxy: true}, storm, []string{loop}},
		{"the same storm, seen late", simulation{load: sustained, timeout: 2.7, attempts: 3, byProxy: true, watched: 40}, storm, []string{loop}},
		{"client storm", simulation{load: sustained, timeout: 2.7, attempts: 3}, storm, []string{loop}},
		{"leaky storm", simulation{load: sustained, timeout: 2.7, attempts: 3, leaky: true}, storm, []string{loop}},
		{"storm from slow steps", simulation{load: stages{{0, 0.7}}, speed: stages{{20, 0.4}}, timeout: 4, attempts: 3, byProxy: true}, "slowdown", []string{loop}},
		{"storm that heals", simulation{load: passing, timeout: 2.7, attempts: 3, byProxy: true}, storm, []string{loop}},
		{"proxy loop", simulation{load: surge, timeout: 2.7, attempts: 3, byProxy: true}, loop, nil},
		{"client loop", simulation{load: surge, timeout: 2.7, attempts: 3}, loop, nil},
		{"steady, no batch limit", simulation{roomy: true, spread: 0.9, load: stages{{0, 0.6}}, timeout: 20}, "", []string{"overload", "slowdown"}},
		{"timeouts, no batch limit", simulation{roomy: true, spread: 0.9, load: sustained, timeout: 6}, "overload", []string{storm, "slowdown"}},
		{"proxy storm, no batch limit", simulation{roomy: true, spread: 0.9, load: sustained, timeout: 6, attempts: 3, byProxy: true}, storm, []string{loop, "slowdown"}},
		{"collapse, a cache that forgets", simulation{roomy: true, spread: 0.9, cache: 3, load: stages{{0, 0.6}, {20, 2.2}, {28, 0.6}}, timeout: 6, attempts: 4, byProxy: true, length: 110}, loop, []string{"slowdown"}},
		{"loop with long timeouts", simulation{load: stages{{0, 0.8}, {20, 2.2}, {37, 0.8}}, timeout: 10, attempts: 3, byProxy: true, length: 110}, loop, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var missed, wrong []string
			for _, scale := range scales {
				for seed := range *seeds {
					s := c.simulation
					s.seed, s.slots, s.service, s.interval, s.length = seed, scale.slots, scale.service, scale.interval, max(s.length, 75)
					s.spread = cmp.Or(s.spread, *spread)
					course := watch(metrics.Hints{}, s.rounds())
					name := fmt.Sprintf("%d slots of %gs every %gs, seed %d", s.slots, s.service, s.interval, seed)
					if c.want != "" && !course.ever(c.want) {
						missed = append(missed, name)
					}
					if course.ever(slices.Concat(c.never, faults)...) {
						wrong = append(wrong, name)
					}
				}
			}
			runs := len(scales) * int(*seeds)
			t.Logf("%s, %d runs: %d missed %q, %d false alarms %q", c.name, runs, len(missed), missed, len(wrong), wrong)
			// Any test of noisy counts is sometimes wrong; a false alarm is the worse mistake.
			if len(missed) > runs/10 || len(wrong) > runs/50 {
				t.Fail()
			}
		})
	}
}
