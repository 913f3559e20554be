package model

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// traits are what an engine's page says about how it works. Numbers may be unknown.
type traits struct {
	Ranks         float64 // schedulers that step side by side
	Slots         float64 // over all ranks, if given or published
	FastestStep   float64 // seconds, of those in its lifetime
	Yield         float64 // tokens that a request gets from a step
	PrefillsAlone bool
	TokensAtEnd   bool
}

func traitsOf(in *metrics.Server, hints metrics.Hints) traits {
	v := &in.Values
	t := traits{
		Ranks: float64(max(1, len(in.Ranks))), Slots: metrics.Unknown(), FastestStep: in.Histograms[metrics.TokenGap].EdgeAbove(0.1),
		Yield:         stats.Or(stats.Ratio(v[metrics.OutputTokens], v[metrics.OutputTokens]-v[metrics.AcceptedTokens]), 1),
		PrefillsAlone: in.Quirks&metrics.PrefillsAlone != 0, TokensAtEnd: in.Quirks&metrics.TokensAtEnd != 0,
	}
	if t.PrefillsAlone {
		t.FastestStep *= t.Yield
	}
	if hints.Slots > 0 {
		t.Slots = float64(hints.Slots) * t.Ranks
	} else if v[metrics.SlotLimit] > 0 {
		t.Slots = v[metrics.SlotLimit]
	}
	return t
}

// An Engine follows how one server spends its time.
type Engine struct {
	*books.Server
	Capacity stats.Estimate // calls a second

	traits  traits
	fit     fit    // for verdicts, of time that never exceeds the clock's
	uncut   fit    // for forecasts, with the overhangs, which are mostly prefill; it is solved on demand
	recent  sample // the last few seconds, since a prefill is counted a moment before it runs
	full    sample // the latest stretch in which requests waited and none gave up
	fullFor float64
	plateau plateau

	slowdown   stats.Estimate // when it last worked
	before     ledger.Row     // its totals when it was first seen
	timedSteps bool           // the page times its steps, so time taken does not rest on a gauge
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

// observe takes in the server's latest entry. heldBack is whether a proxy's cap keeps calls from it.
func (e *Engine) observe(hints metrics.Hints, heldBack bool) {
	entry, before, sc := &e.Entry, &e.Before, e.Scale
	e.traits, e.timedSteps = traitsOf(&e.Latest, hints), stats.Known(entry[ledger.TokenGap])
	seconds, full := entry[ledger.Seconds], heldBack || isFull(&e.Previous) && isFull(&e.Latest)
	e.plateau.observe(entry)

	s := e.sampleOf(entry, before)
	memory := min(max(sc.Settling*tuning.Hold, sc.Interval), max(tuning.LongestPause, 3*sc.Interval))
	keep := math.Exp(-seconds / memory)
	e.recent.add(s, keep)
	if full && s.busy > 0 && entry.Any(ledger.Abandoned) < tuning.Failing*entry.Any(ledger.Finishes)+1 {
		e.full.add(s, math.Exp(-seconds/sc.Settling))
		e.fullFor += seconds
	} else if e.fullFor = max(0, min(e.fullFor, sc.Settling)-seconds); e.fullFor == 0 {
		e.full = sample{}
	}

	if s.busy > 0 {
		filled := min(1, e.recent.seconds/e.traits.Ranks/memory)
		if e.slowdown = stats.Absent(); filled >= 0.5 {
			e.slowdown = e.timeOverModel()
		}
		e.learn(entry, filled*(1-keep)/(1+keep), sc)
	}
}

// isFull reports whether requests wait for capacity on every rank.
func isFull(s *metrics.Server) bool {
	for _, rank := range s.Ranks {
		if rank.Waiting == 0 {
			return false
		}
	}
	return s.Values[metrics.Waiting]-stats.Or(s.Values[metrics.Deferred], 0) > 0 && s.Values[metrics.Running] > 0
}

// sampleOf reads work and time from an entry. No engine counts its idle time,
// but steps x the gap between tokens is the time in which it was not idle.
func (e *Engine) sampleOf(entry, before *ledger.Row) sample {
	s := sample{seconds: entry[ledger.Seconds] * e.traits.Ranks}
	gap, tokens := entry.Mean(ledger.TokenGap), entry.Count(ledger.OutputTokens)
	if e.traits.PrefillsAlone { // SGLang shares a step's time among its tokens
		gap *= stats.Or(stats.Ratio(tokens, tokens-entry[ledger.AcceptedTokens]), e.traits.Yield)
	}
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

// learn adds the last few seconds to the fit, unless they are slower than it allows: a slowdown never becomes the usual.
func (e *Engine) learn(entry *ledger.Row, weight float64, sc ledger.Scale) {
	seconds := entry[ledger.Seconds]
	if e.Pace() > 1 {
		return
	}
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

// Slow is the sign that the engine has slowed down.
func (e *Engine) Slow() stats.Sign {
	return e.Slowdown().Map(func(ratio float64) float64 { return ratio - 1 }).Above(tuning.Slow)
}

// Pace is Slowdown where that is beyond the model's error, and otherwise 1.
func (e *Engine) Pace() float64 {
	if e.Slowdown().Exceeds(stats.Exactly(1)) {
		return e.slowdown.Value
	}
	return 1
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
