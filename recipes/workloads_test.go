package recipes

import (
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/recipes/incident"
)

func (s *Snapshot) finds(id string) bool {
	return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.ID == id })
}

func TestACalmMinuteShowsTheCliff(t *testing.T) {
	c := recorded(t, "workloads/gpu-agents-remedy", metrics.Hints{})
	calm, collapsed := c[40], &c[95].Pools[0].Signals
	plan := NewPlan(calm.View(&calm.Pools[0]), metrics.Hints{}, Goal{Surveyed: true})
	if ratio := plan.ColdCapacity / collapsed[metrics.FinishRate]; !(ratio > 0.7 && ratio < 1.3) || !(plan.Survey.LargestSurge.Value < 2*plan.Calls) || !strings.Contains(strings.Join(plan.Needs, ""), "would last") {
		t.Errorf("%+v, and then %.2f a second were served", plan, collapsed[metrics.FinishRate])
	}
	var larger Goal
	if larger.WhatIf.KV = 2; OutlinePlan(calm.View(&calm.Pools[0]), metrics.Hints{}, larger).Sessions != 2*plan.Sessions {
		t.Error("twice the cache does not fit twice the sessions")
	}
	for kv, want := range map[float64]forecast.Outcome{1: forecast.Collapses, 4: forecast.Fine} {
		burst := Goal{WhatIf: forecast.Question{Change: forecast.Change{KV: kv}, Surge: forecast.Surge{Seconds: 20}, SurgeGrowth: 2.3}} // as came next
		if got := NewPlan(calm.View(&calm.Pools[0]), metrics.Hints{}, burst).Answer.Outcome; got != want {
			t.Errorf("with %g times the cache it %s", kv, got)
		}
	}
	// Under 13 in flight, this H100 came back in another run.
	if limit := c[95].Cases["lab"].Advice.InFlight; !(limit >= 9 && limit <= 15) {
		t.Errorf("the cap is %g", limit)
	}
	if !slices.ContainsFunc(c[:60], func(s *Snapshot) bool { new(Lookout).Look(s); return s.finds("fragile") }) {
		t.Error("it is never called fragile")
	}
}

// In this run the undo was pasted with 22 calls still queued, and the cache collapsed again.
func TestARemedyForACollapseIsNotSafeToUndoWhileCallsWait(t *testing.T) {
	worked := false
	for _, s := range watch(metrics.Hints{}, assemble(readingsOf(t, "../testdata/remedies/collapse-undone-too-soon.storm"))) {
		if s.finds(incident.Safe) {
			t.Fatalf("safe at %v", s.Elapsed)
		}
		if applied := s.View(&s.Pools[0]).Applied(); s.finds(incident.Working) {
			if worked = true; len(applied) != 1 || !strings.Contains(applied[0].Undo, "del acl") || !strings.HasSuffix(applied[0].Title, "in flight, newest first") {
				t.Fatalf("the cap and the order are not undone together: %+v", applied)
			}
		}
	}
	if !worked {
		t.Error("it never works")
	}
}

func TestAHintThatComesLateKeepsTheIncident(t *testing.T) {
	rounds := assemble(readingsOf(t, incidents+"/workloads/gateway-loop.jsonl.zst"))
	for at, timeout := range map[int]time.Duration{90: time.Minute, 95: 10 * time.Second} {
		rounds[at].Readings = append(rounds[at].Readings, metrics.Reading{Hints: metrics.Hints{ClientTimeout: timeout, ClientAttempts: 3}})
	}
	c := watch(metrics.Hints{}, rounds)
	before, after := c[89], c[150]
	if metrics.Known(before.Pools[0].Signals[metrics.FailedShare]) || !(after.Pools[0].Signals[metrics.FailedShare] > 0.8) || before.Cases["lab"].Incident.ID != after.Cases["lab"].Incident.ID {
		t.Errorf("before: %s After: %s", before.Headline().Summary, after.Headline().Summary)
	}
}

func TestErrorsBesideAnEngineWithRoomAreTheGateways(t *testing.T) {
	c := recorded(t, "workloads/gateway-errors", metrics.Hints{})
	if e := c[120].Headline(); !strings.Contains(e.Summary, "LiteLLM ends") {
		t.Errorf("%+v", e)
	}
}

// In each run the watch began in the middle of an outage, with no flag. What it said was done, but in gateway-late, which stays down.
func TestArrivingLateAtAStackThatNobodyPrepared(t *testing.T) {
	for name, culprit := range map[string]string{"direct-bad-caller": "address-", "gateway-restarted": "evals", "gateway-late": "evals"} {
		c := watch(metrics.Hints{}, assemble(readingsOf(t, "../testdata/remedies/"+name+".storm")))
		told := slices.IndexFunc(c, func(s *Snapshot) bool {
			summary := s.Headline().Summary
			return s.Verdict() == "retry-storm" && strings.HasPrefix(summary, culprit) && (strings.Contains(summary, "calls fail") || strings.Contains(summary, "Callers time out"))
		})
		well := slices.ContainsFunc(c, func(s *Snapshot) bool { return strings.HasPrefix(s.Headline().Summary, "Well again") })
		if told < 0 || c[told].Elapsed > time.Minute || well != (name != "gateway-late") {
			t.Fatalf("%s: told in round %d", name, told)
		}
		for _, s := range c[told:] {
			if in := s.Cases["lab"].Incident; in != nil && in.Culprit != c[told].Cases["lab"].Incident.Culprit || s.Pools[0].Retries.Source == metrics.ProxyRetries {
				t.Fatalf("%s at %v: %s", name, s.Elapsed, s.Headline().Summary)
			}
		}
	}
}

// The watch has nine seconds before LiteLLM is restarted, after which the culprit's calls are cut short.
func TestAVictimIsNotBlamed(t *testing.T) {
	for _, s := range watch(metrics.Hints{}, assemble(readingsOf(t, "../testdata/remedies/gateway-restarted-at-once.storm"))) {
		if s.Cases["lab"].Advice.Blamed == "chat" || len(s.Pools) > 0 && s.Pools[0].Retries.Source == metrics.ProxyRetries {
			t.Fatalf("at %v: %s", s.Elapsed, s.Headline().Summary)
		}
	}
}
