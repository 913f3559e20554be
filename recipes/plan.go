package recipes

import (
	"cmp"
	"time"

	"stormtop/internal/forecast"
	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// A Goal is what a pool is planned for. Zero values are not given.
type Goal struct {
	Rate    float64       // calls a second
	MaxWait time.Duration // in the queue, for 95% of calls; one second if not given

	WhatIf   forecast.Question
	Surveyed bool // with no rate or question, it is to be mapped, which takes about a second
}

// A Plan is what a pool can sustain. Rates are calls a second, and any number may be unknown.
type Plan struct {
	Goal
	Pool    string
	Engines int

	Capacity, Low, High float64
	Observed            bool // on a full engine, not extrapolated
	Limit               metrics.Limit
	Calls, Headroom     float64 // now, and the share of capacity that is left
	RateForWait         float64
	Replicas            float64 // that Goal.Rate needs within Goal.MaxWait

	Timeout      float64 // the callers', in seconds
	Attempts     int
	TippingQueue float64 // engine requests waiting when timeouts start
	HealingRate  float64 // below this, even every attempt of every call fits
	LongestStall float64 // seconds, at today's calls; +Inf if it heals after any

	// With the goal's prompts, cache and replicas; unknown unless calls extend earlier ones.
	Sessions     float64 // that fit in the KV cache
	ColdCapacity float64 // once more are open

	Answer *forecast.Answer // to the goal's rate or question
	Survey *forecast.Survey

	Needs []string // what would fill in the unknowns
}

// NewPlan works out what a pool can sustain.
func NewPlan(pool words.View, hints metrics.Hints, goal Goal) Plan {
	p := OutlinePlan(pool, hints, goal)
	if pool.Profile != nil && metrics.Known(p.Capacity) {
		p.simulate(pool.Simulated(), goal)
	}
	if metrics.Known(p.Sessions) {
		return p
	}
	if pool.Side != "" {
		p.Needs = append(p.Needs, "A prefill/decode pair is not simulated, so there is no forecast for it.")
		return p
	}
	if metrics.Known(p.Timeout) && callersDiffer(pool.Pool, hints) {
		p.Needs = append(p.Needs, "It supposes that all callers behave as "+say.Name(pool.Callers[0].Name)+" does, who retries most: give --client-timeout for another.")
	}
	if p.Answer == nil && p.Survey == nil && metrics.Known(p.Capacity) && (!metrics.Known(p.Timeout) || p.Attempts == 0) {
		p.Needs = append(p.Needs, "Give --client-timeout and --client-attempts to see how far it is from a retry loop.")
	}
	return p
}

// OutlinePlan is the part of [NewPlan] that needs no simulation, and so no time.
func OutlinePlan(pool words.View, hints metrics.Hints, goal Goal) Plan {
	s, unknown := &pool.Signals, metrics.Unknown()
	goal.MaxWait = cmp.Or(goal.MaxWait, time.Second)
	scale := cmp.Or(float64(goal.WhatIf.Replicas)/pool.EngineCount(), 1) / cmp.Or(goal.WhatIf.Prompt, 1) // once evicted, a call is mostly its prompt
	p := Plan{
		Goal: goal, Pool: pool.Name, Engines: int(pool.EngineCount()),
		Capacity: s[metrics.Capacity], Low: s[metrics.CapacityLow], High: s[metrics.CapacityHigh],
		Calls: usualCalls(pool), Timeout: timeoutOf(pool.Pool), Attempts: attemptsOf(pool.Pool, hints),
		Sessions: s[metrics.SessionsThatFit] * scale * cmp.Or(goal.WhatIf.KV, 1), ColdCapacity: s[metrics.ColdCapacity] * scale,
		RateForWait: unknown, Replicas: unknown, TippingQueue: unknown, HealingRate: unknown, LongestStall: unknown,
	}
	if grown := goal.WhatIf.Growth * p.Calls; grown > 0 {
		p.Rate = grown
	}
	p.Headroom = 1 - p.Calls/p.Capacity
	if !metrics.Known(p.Capacity) {
		p.Needs = []string{capacityNeeds(s)}
		return p
	}

	slots := pool.GoodBatch
	p.Observed, p.Limit = pool.Saturated, pool.Limit
	switch {
	case p.Limit != "":
	case slots == s[metrics.Slots]:
		p.Limit = metrics.SlotsLimit
	case slots == s[metrics.KVBatch]:
		p.Limit = metrics.KVLimit
	}
	p.TippingQueue = pool.Queue.Tipping
	if p.Attempts > 0 && !metrics.Known(p.Sessions) {
		p.HealingRate = p.Low / float64(p.Attempts)
	}
	if !metrics.Known(s[metrics.Slots]) && !p.Observed && pool.Side != metrics.PrefillSide {
		p.Needs = []string{"No batch limit was seen, so none is assumed. If the engine has a low one, capacity is near the low end: give --slots."}
	}
	return p
}

func capacityNeeds(s *metrics.Signals) string {
	switch {
	case !metrics.Known(s[metrics.BatchSize]):
		return "It needs an engine that answers."
	case !metrics.Known(s[metrics.AnswerLength]):
		return "It needs more traffic: too few answers have finished to know their length."
	case !metrics.Known(s[metrics.Slots]) && !metrics.Known(s[metrics.KVShare]):
		return "It needs --slots, the engine's batch limit, or a period in which the engine was full."
	}
	return "It needs a longer stretch in which the engine is busy."
}
