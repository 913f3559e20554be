package facts

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// prefillCapacity is in calls a second. A prefill engine has no gap between
// tokens to fit a model to. But a server that is a share ρ busy keeps a request
// for T = S / (1 − ρ), so at X requests a second it can serve
//
//	1 / S = X + 1 / T
//
// Larger batches may save the fixed part of a step, so the second term is vague.
// With a queue it vanishes, and capacity is what gets done.
func (p *pool) prefillCapacity() stats.Estimate {
	b := &p.Books
	seconds := min(3*b.Scale.Window, b.Now()-b.CalmSince)
	if p.OwnQueueStands() {
		seconds = min(b.Scale.Window, b.Now()-p.OwnQueueSince)
	} else if b.Troubled() && p.capacity.Known() {
		return p.capacity
	}
	w := b.Last(seconds)
	// Counted in first tries, since a resent prompt is cheap. One that is abandoned may be only half computed.
	done := stats.Or(stats.Ratio(w.Count(ledger.Prefilled), p.mix.Prompt.Value), w.Started())
	if !(done >= tuning.Few/2) || w.Any(ledger.Abandoned) > tuning.Failing*w.Ended()+tuning.Strays || p.awaitsOtherSide() && !stats.Known(p.Awaiting()) {
		return p.capacity
	}
	stay := w.Mean(ledger.QueueTime) + w.Mean(ledger.PrefillTime)
	if !stats.Known(p.Awaiting()) {
		stay = stats.Or(stay, w.Mean(ledger.FirstTokenTime))
	}
	spare := stats.Around(stats.Ratio(p.schedulers(), stay), tuning.FixedShare)
	if p.OwnQueueStands() {
		spare = stats.Exactly(0)
	}
	return stats.Around(done/w[ledger.Seconds], tuning.ModelError).Plus(spare).Scale(1 / b.Samples)
}
