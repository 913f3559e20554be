package recipes

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/internal/forecast"
	"stormtop/metrics"
)

// Each is asked of a recording's healthy opening, and the rest of it gives the truth.
func TestForecastsOfRecordedSurges(t *testing.T) {
	for name, c := range map[string]struct {
		opening, slots, timeout, attempts int
		rate, surge                       float64
		keepReading                       bool
		failed                            float64
		outcome                           forecast.Outcome
	}{
		"gpu-loop-drain":    {38, 1024, 20, 3, 13.24, 55, true, 0.767, forecast.Loops},
		"roomy-heals-envoy": {48, 1024, 18, 3, 1.86, 14.35, false, 0.335, forecast.Heals},
		"chat-heals-close":  {48, 20, 12, 2, 2.17, 13.7, false, 0.391, forecast.Heals},
		"chat-tips-drain":   {48, 20, 14, 2, 2.61, 10.65, true, 0.749, forecast.Loops},
	} {
		hints := metrics.Hints{Slots: c.slots, ClientTimeout: time.Duration(c.timeout) * time.Second, ClientAttempts: c.attempts}
		goal := Goal{Rate: c.rate, WhatIf: forecast.Question{Surge: forecast.Surge{Rate: c.surge, Seconds: 20}, KeepReading: c.keepReading}}
		a := planFromStart(t, incidents+"/traffic/"+name+".jsonl.zst", time.Duration(c.opening)*time.Second, hints, goal).Answer
		if a.Outcome != c.outcome || math.Abs(a.FailedShare.Value-c.failed) > 0.1 {
			t.Errorf("%s: it %v and %v fail, where it %v and %v did", name, a.Outcome, a.FailedShare, c.outcome, c.failed)
		}
	}
}

func TestAThinMarginIsToldBeforeTheSurgeAndIsNoIncident(t *testing.T) {
	const calm = 50
	hints := metrics.Hints{Slots: 20, ClientTimeout: 12 * time.Second, ClientAttempts: 4}
	opening := func(name string) course {
		var lookout Lookout
		c := watch(hints, assemble(readingsOf(t, incidents+"/traffic/"+name+".jsonl.zst"))[:calm])
		c.never(t, "fragile") // a Monitor simulates nothing
		for _, s := range c {
			lookout.Look(s)
		}
		return c
	}
	tipped := opening("chat-loop-envoy")
	checkWording(t, tipped)
	status, _ := tipped.last().Status()
	if last := tipped.last(); !tipped.ever("fragile") || last.Verdict() != Healthy || status != StatusFine || len(tipped.story().Incidents) > 0 {
		t.Errorf("%s, %v, %v, with a margin of %v", last.Verdict(), status, last.Findings, last.Cases["lab"].Outlook.Margin)
	}
	opening("chat-heals-drain").never(t, "fragile")
}

func TestALoopIsRerunAtItsOwnLoad(t *testing.T) {
	in := watch(metrics.Hints{}, assemble(readingsOf(t, "../cmd/stormtop/demo.storm"))).story().Incidents[0]
	if in.Rerun == nil || in.Rerun.Outcome != forecast.Loops || !slices.ContainsFunc(in.Rerun.Fixes, func(f forecast.Fix) bool { return f.Setting == forecast.Cap && f.Value > 0 }) {
		t.Fatalf("the rerun is %+v", in.Rerun)
	}
	if advice := fmt.Sprint(in.Explanation); strings.Contains(advice, "simulation") {
		t.Errorf("live advice claims a simulation: %s", advice)
	}
}
