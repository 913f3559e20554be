package model

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// capacity is the requests a second of a mix that fill the engine's time:
//
//	1 / (answer x (a/batch + b + d x context) + c x prompt)
//
// It does not depend on what the engine is doing now, so it does not fall in a
// collapse. The batch is the one seen while requests waited, or else the largest
// that the slots and the KV cache allow. If the slots are unknown they may be
// just above the largest batch seen, and the interval reaches down to that.
// slots stands in for the engine's own limit, and may be unknown.
func (e *Engine) capacity(mix *Mix, slots float64) stats.Estimate {
	answer := func(batch float64) Work { // one token of it
		return Work{steps: e.traits.Ranks / (batch * e.traits.Yield), decoded: 1, context: stats.Or(mix.Context.Value, 0)}
	}
	prompt := Work{prefilled: stats.Or(mix.Prompt.Value, 0)}
	if e.traits.PrefillsAlone {
		prompt[steps] = 1
	}
	seconds := func(batch float64) stats.Estimate { return e.secondsFor(mix, answer(batch), prompt) }

	if batch := e.FullBatch(); stats.Known(batch) {
		// Those steps were counted with the prefills' own, and their time was measured.
		prompt[steps] = 0
		measured := stats.Ratio(e.full.seconds, e.fit.cost(e.full.work).Value)
		return stats.Exactly(e.traits.Ranks).Over(seconds(batch).Scale(measured).Widen(tuning.StepNoise))
	}
	slots = stats.Or(e.Ceiling(), slots)
	each := seconds(stats.Least(slots, e.KVBatch(mix)))
	if !stats.Known(slots) {
		each.High = max(each.High, seconds(max(1, e.plateau.peak)).High)
	}
	return stats.Exactly(e.traits.Ranks).Over(each.Scale(e.Pace()).Widen(e.extrapolation(slots)))
}

// extrapolation is the model's error at the batch limit, which is small once a batch that large has been seen.
func (e *Engine) extrapolation(slots float64) float64 {
	if e.plateau.peak >= slots {
		return tuning.StepNoise
	}
	return tuning.ModelError
}

// secondsFor prices one request, with the errors of the prices and of the mix.
func (e *Engine) secondsFor(mix *Mix, token, prompt Work) stats.Estimate {
	whole := prompt
	for i := range whole {
		whole[i] += token[i] * mix.Answer.Value
	}
	priced := e.fit.cost(whole)
	sampled := mix.Answer.Scale(token.dot(e.fit.price)).Plus(stats.Exactly(prompt[steps] * e.fit.price[steps]))
	if mix.Prompt.Known() {
		sampled = sampled.Plus(mix.Prompt.Scale(e.fit.price[prefilled]))
	}
	return priced.Times(sampled.Scale(stats.Ratio(1, sampled.Value)))
}

// prefillCapacity is in calls a second. A prefill engine has no gap between
// tokens to fit a model to. But a server that is a share ρ busy keeps a request
// for T = S / (1 − ρ), so at X requests a second it can serve
//
//	1 / S = X + 1 / T
//
// Larger batches may save the fixed part of a step, so the second term is vague.
// With a queue it vanishes, and capacity is what gets done.
func (p *Pool) prefillCapacity() stats.Estimate {
	side, b := p.books, &p.books.Books
	seconds := min(3*b.Scale.Window, b.Now()-b.CalmSince)
	if side.OwnQueueStands() {
		seconds = min(b.Scale.Window, b.Now()-side.OwnQueueSince)
	} else if b.Troubled() && p.Capacity.Known() {
		return p.Capacity
	}
	w := b.Last(seconds)
	// Counted in first tries, since a resent prompt is cheap. One that is abandoned may be only half computed.
	done := stats.Or(stats.Ratio(w.Count(ledger.Prefilled), p.Mix.Prompt.Value), w.Started())
	if !(done >= tuning.Few/2) || w.Any(ledger.Abandoned) > tuning.Failing*w.Ended()+tuning.Strays || side.PinnedByDecode() {
		return p.Capacity
	}
	stay := w.Mean(ledger.QueueTime) + w.Mean(ledger.PrefillTime)
	if !stats.Known(side.Awaiting()) {
		stay = stats.Or(stay, w.Mean(ledger.FirstTokenTime))
	}
	spare := stats.Around(stats.Ratio(side.Schedulers(), stay), tuning.FixedShare)
	if side.OwnQueueStands() {
		spare = stats.Exactly(0)
	}
	return stats.Around(done/w[ledger.Seconds], tuning.ModelError).Plus(spare).Scale(1 / b.Samples)
}
