package recipes

import (
	"cmp"
	"slices"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// A rerun is what it takes to simulate an incident.
type rerun struct {
	profile  *forecast.Profile
	scenario forecast.Scenario
}

// rerunOf is nil unless the callers are known, and the trigger was a surge or a slowdown that passed.
func rerunOf(in *IncidentStory, profile *forecast.Profile, pool words.View, attempts int) *rerun {
	// Retries can hide a trigger's end, but a loop shows that it had one. It lasted at least until the pool tipped.
	hidden := in.TriggerPassed().IsZero() && in.Main.ID == "metastable-loop" && in.Tipping != nil
	if in.Baseline == nil || in.TriggerPassed().IsZero() && !hidden || profile == nil || metrics.Known(pool.Signals[metrics.SessionsThatFit]) {
		return nil
	}
	if !in.Repeated && pool.Retries.Visible {
		attempts = cmp.Or(attempts, 1)
	}
	rate := in.Baseline.Signals[metrics.CallRate]
	s := forecast.Scenario{Before: rate, Rate: rate, Callers: forecast.Callers{Timeout: timeoutOf(pool.Pool), Attempts: attempts, KeepReading: !pool.Has[metrics.TimingOut]}}
	for _, trigger := range in.Triggers {
		if hidden {
			trigger.To = in.Tipping.Time
		}
		switch s.Surge.Seconds = max(s.Surge.Seconds, trigger.To.Sub(trigger.From).Seconds()); trigger.Factor {
		case metrics.MoreCalls, metrics.MoreAttempts:
			s.Surge.Rate = trigger.After
		case metrics.SlowerSteps:
			s.Surge.Slowdown = trigger.After
		default:
			return nil
		}
	}
	if attempts == 0 || s.Surge.Seconds <= 0 || !metrics.Known(s.Timeout) || !(rate > 0) {
		return nil
	}
	return &rerun{profile, s}
}

// rerunGravest simulates a few incidents, since each takes about a tenth of a second.
func (s *Story) rerunGravest() {
	const few = 3
	var gravest []*IncidentStory
	for i := range s.Incidents {
		if in := &s.Incidents[i]; in.rerun != nil && in.Main.Severity == Critical {
			gravest = append(gravest, in)
		}
	}
	slices.SortStableFunc(gravest, graver)
	for _, in := range gravest[:min(few, len(gravest))] {
		in.Rerun = forecast.Rerun(in.rerun.profile, in.rerun.scenario, in.Main.ID == "metastable-loop")
	}
}

// Plans survey the pools as they were when last calm, or else as last seen. That takes about a second.
func (s *Story) Plans() []Plan {
	var pools []words.View
	hints := s.Hints
	for i := range s.Pools {
		if pool := s.Pools[i].planned; pool.View != nil {
			pools = append(pools, pool)
		}
	}
	// What callers did in an incident is how they would behave in the next.
	goal := Goal{Surveyed: true}
	for i := range s.Incidents {
		if r := s.Incidents[i].rerun; r != nil && len(pools) == 1 {
			hints.ClientAttempts, goal.WhatIf.KeepReading = r.scenario.Attempts, r.scenario.KeepReading
			pools[0].Pool = new(*pools[0].Pool)
			pools[0].Signals[metrics.CallerTimeout] = r.scenario.Timeout
		}
	}
	return slices.DeleteFunc(plansOf(pools, hints, goal), func(p Plan) bool { return p.Survey == nil })
}
