package model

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
