package facts

import (
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

// limit names what holds back the engine with the longest queue.
func (p *pool) limit(out *metrics.Pool) metrics.Limit {
	switch {
	case p.frontendSaturated(out):
		return metrics.FrontendLimit
	case p.queue.Standing == 0 && !p.congested():
		return ""
	case p.limitedByProxy():
		return metrics.ProxyLimit
	case p.awaitsOtherSide():
		return metrics.OtherSideLimit
	case p.Side == metrics.PrefillSide && !(out.Signals[metrics.KVShare] >= tuning.Busy):
		return metrics.PrefillLimit
	}
	worst := slices.MaxFunc(p.live, func(a, b *engine) int { return int(stats.Or(a.Entry[ledger.Waiting]-b.Entry[ledger.Waiting], 0)) })
	recent := worst.Ledger.Last(max(p.Books.Scale.Interval, min(p.Books.Scale.Half(), p.queue.Standing)))
	v := &worst.Latest.Values
	batch, waiting := stats.Or(recent.Rate(ledger.RunningArea), v[metrics.Running]), stats.Or(recent.Rate(ledger.WaitingArea), v[metrics.Waiting])
	ceiling := worst.model.Ceiling()
	if ceiling > worst.model.GoodBatch(&p.mix, p.sharedSlots, p.Books.Scale) {
		ceiling = metrics.Unknown() // beyond the knee, timeouts hold the batch down too
	}
	switch {
	case v[metrics.Deferred] > v[metrics.Waiting]/2 && !stats.Known(v[metrics.Awaiting]):
		return metrics.BlockedLimit
	case waiting > 0 && model.KVExhausted(stats.Or(recent.Rate(ledger.KVArea), v[metrics.KVUsage]), batch), recent.Count(ledger.Preemptions) >= 2:
		return metrics.KVLimit
	case waiting > 0 && batch >= tuning.Busy*stats.Or(worst.model.Slots(), ceiling)-1:
		return metrics.SlotsLimit
	case waiting < batch && batch > worst.model.Knee():
		return metrics.TimeLimit
	case waiting > 0 && worst.model.PrefillShare() > 0.5:
		return metrics.PrefillLimit
	}
	return ""
}

// limitedByProxy reports whether calls wait in the proxy, and hardly at the engines.
func (p *pool) limitedByProxy() bool {
	return p.ProxyQueue > 0 && p.Books.Level(ledger.Waiting) <= p.Books.Level(ledger.Running)/4
}

// frontendSaturated reports whether requests spend most of their time to a
// first token before the scheduler, while the tokenising process uses its one core.
func (p *pool) frontendSaturated(out *metrics.Pool) bool {
	if out.Queue.Aftermath || !(out.Signals[metrics.FrontendCPU] >= tuning.Busy) {
		return false
	}
	w := p.Books.Last(p.Books.Scale.Window)
	before := w.Mean(ledger.FirstTokenTime) - w.Mean(ledger.QueueTime) - w.Mean(ledger.PrefillTime)
	return before > max(w.Mean(ledger.FirstTokenTime)/2, p.Books.Scale.Service/4)
}
