package model

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// Traits are what an engine's page says about how it works. Numbers may be unknown.
type Traits struct {
	Ranks         float64 // schedulers that step side by side
	Slots         float64 // over all ranks, if given or published
	FastestStep   float64 // seconds, of those in its lifetime
	Yield         float64 // tokens that a request gets from a step
	PrefillsAlone bool
	TokensAtEnd   bool
}

// An Engine follows how one engine spends its time.
type Engine struct {
	Slow stats.Latch

	traits  Traits
	fit     fit    // for verdicts, of time that never exceeds the clock's
	uncut   fit    // for forecasts, with the overhangs, which are mostly prefill; it is solved on demand
	recent  sample // the last few seconds, since a prefill is counted a moment before it runs
	full    sample // the latest stretch in which requests waited and none gave up
	fullFor float64
	plateau plateau

	slowdown   stats.Estimate
	offModel   float64 // seconds for which it has been slower than the model, with no queue
	before     ledger.Row
	timedSteps bool // the page times its steps, so time taken does not rest on a gauge
}

// A sample is a fading sum of work and the time that it took.
type sample struct {
	work    Work
	busy    float64 // seconds in which something decoded, summed over ranks
	seconds float64 // in all

	overhang float64 // seconds by which its first step began before it did
}

func (s *sample) add(o sample, keep float64) {
	s.busy, s.seconds, s.overhang = s.busy*keep+o.busy, s.seconds*keep+o.seconds, s.overhang*keep+o.overhang
	for i := range s.work {
		s.work[i] = s.work[i]*keep + o.work[i]
	}
}

// NewEngine starts from the lifetime totals with which an engine was first seen.
func NewEngine(lifetime *ledger.Row) Engine {
	return Engine{before: *lifetime, slowdown: stats.Absent()}
}

// Observe takes in an entry, and the reading that it follows.
func (e *Engine) Observe(entry, before *ledger.Row, full bool, traits Traits, sc ledger.Scale, now float64) {
	e.traits, e.timedSteps = traits, stats.Known(entry[ledger.TokenGap])
	clock, seconds := sc.Clock(now), entry[ledger.Seconds]
	e.plateau.observe(entry, clock)

	s := e.sampleOf(entry, before)
	memory := min(clock.Hold, max(tuning.LongestPause, 3*sc.Interval))
	keep := math.Exp(-seconds / memory)
	e.recent.add(s, keep)
	if full && s.busy > 0 && entry.Any(ledger.Abandoned) < tuning.Failing*entry.Any(ledger.Finishes)+1 {
		e.full.add(s, math.Exp(-seconds/sc.Window))
		e.fullFor += seconds
	} else if e.fullFor = max(0, min(e.fullFor, sc.Window)-seconds); e.fullFor == 0 {
		e.full = sample{}
	}

	e.slowdown = stats.Absent()
	if s.busy > 0 {
		filled := min(1, e.recent.seconds/traits.Ranks/memory)
		if filled >= 0.5 {
			e.slowdown = e.timeOverModel()
		}
		e.learn(entry, filled*(1-keep)/(1+keep), sc)
	}
	e.Slow.Above(clock, e.Slowdown().Map(func(ratio float64) float64 { return ratio - 1 }), tuning.Slow)
}

// sampleOf reads work and time from an entry. No engine counts its idle time,
// but steps x the gap between tokens is the time in which it was not idle.
func (e *Engine) sampleOf(entry, before *ledger.Row) sample {
	s := sample{seconds: entry[ledger.Seconds] * e.traits.Ranks}
	gap, tokens := entry.Mean(ledger.TokenGap), entry.Count(ledger.OutputTokens)
	batch := max(1, entry.Rate(ledger.RunningArea)/e.traits.Ranks)
	throughout := before[ledger.Running] > 0 && entry[ledger.Running] > 0
	alone := 0.0
	if e.traits.PrefillsAlone {
		alone = entry.Any(ledger.Starts)
	}

	n, earlier := entry.Count(ledger.Steps), 0.0
	switch {
	case stats.Known(n):
		if !e.traits.PrefillsAlone {
			earlier = min(4*gap, 1) // a step with a prefill takes a few mean steps
		}
	case throughout && stats.Known(gap):
		n = s.seconds/gap + alone
	default:
		n = stats.Least(tokens/e.traits.Yield/batch, s.seconds/gap) + alone
	}
	if s.busy = min(s.seconds, n*gap); !e.timedSteps && throughout {
		s.busy = s.seconds
	}
	s.overhang = stats.Or(stats.Clamp(n*gap-s.seconds, 0, earlier), 0)
	if e.traits.TokensAtEnd {
		tokens = n * batch
	}
	s.work = Work{steps: n, decoded: tokens, prefilled: entry.Any(ledger.Prefilled), context: tokens * stats.Or(entry.Per(ledger.Context, ledger.OutputTokens), 0)}
	if !(s.busy > 0 && n > 0 && stats.Known(tokens)) {
		return sample{work: Work{prefilled: s.work[prefilled]}, seconds: s.seconds}
	}
	return s
}

// timeOverModel is time taken over time predicted, for the last few seconds of work.
func (e *Engine) timeOverModel() stats.Estimate {
	predicted := e.fit.cost(e.recent.work).Widen(math.Hypot(e.fit.noise, tuning.ModelError) * (1 + 1/e.fit.weight)) // few samples understate the noise
	if !predicted.Known() && e.before[ledger.Finishes] >= tuning.Few {
		// With no model yet, no batch is slower than its requests would be one after another.
		serial := e.recent.work[decoded]*e.before.Mean(ledger.TokenGap) +
			e.recent.work[prefilled]*e.before.Mean(ledger.FirstTokenTime)/e.before.PromptCost()
		if e.recent.busy > 2*serial { // twice, for longer contexts
			predicted = stats.Around(2*serial, tuning.ModelError)
		}
	}
	return stats.Exactly(e.recent.busy).Over(predicted)
}

// learn adds the last few seconds to the fit, unless they are slower than it allows.
func (e *Engine) learn(entry *ledger.Row, weight float64, sc ledger.Scale) {
	seconds := entry[ledger.Seconds]
	if e.Slowdown().Exceeds(stats.Exactly(1)) {
		// Slower for a whole horizon with no queue: that is the new usual.
		if e.offModel += seconds; entry[ledger.Waiting] > 0 || e.offModel < sc.Horizon {
			return
		}
		e.fit, e.uncut, e.before = fit{}, fit{}, ledger.Blank()
	}
	e.offModel = 0
	// A prefill delays a token only if something was decoding when it came.
	w := e.recent.work
	w[prefilled] *= e.recent.busy / e.recent.seconds
	for i := range w {
		w[i] /= e.recent.seconds
	}
	keep := math.Exp(-seconds / (3 * sc.Horizon))
	e.fit.add(w, e.recent.busy/e.recent.seconds, weight, keep)
	e.uncut.add(w, (e.recent.busy+e.recent.overhang)/e.recent.seconds, weight, keep)
	e.fit.solve(e.traits.FastestStep, tuning.StepNoise)
}

// Slowdown is time taken over time predicted, for the same work.
func (e *Engine) Slowdown() stats.Estimate {
	if !e.timedSteps {
		return stats.Absent()
	}
	return e.slowdown
}

// Knee is the batch, over all ranks, beyond which a larger one only slows every
// request. Throughput is batch / (a + m x batch), so it reaches the share Busy
// of its ceiling at a/m x Busy/(1 - Busy), where m is the time that a request
// now adds to a step.
func (e *Engine) Knee() float64 {
	fixed := e.fit.cost(Work{steps: 1}).High
	if !e.fit.trained() {
		fixed = e.traits.FastestStep
	}
	return e.knee(fixed, stats.Ratio(e.recent.busy-fixed*e.recent.work[steps], e.recent.work[decoded]/e.traits.Yield))
}

func (e *Engine) knee(fixed, perRequest float64) float64 {
	return e.traits.Ranks * stats.Ratio(fixed, perRequest) * tuning.Busy / (1 - tuning.Busy)
}

// PrefillShare is the part of the last few seconds that went to prefill.
func (e *Engine) PrefillShare() float64 {
	return stats.Ratio(e.fit.cost(Work{prefilled: e.recent.work[prefilled]}).Value, e.fit.cost(e.recent.work).Value)
}
