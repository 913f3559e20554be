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
	case p.queue.standing == 0 && !p.congested():
		return ""
	case p.LimitedByProxy():
		return metrics.ProxyLimit
	case p.awaitsOtherSide():
		return metrics.OtherSideLimit
	case p.Side == metrics.PrefillSide && !(out.Signals[metrics.KVShare] >= tuning.Busy):
		return metrics.PrefillLimit
	}
	worst := slices.MaxFunc(p.model.Usable, func(a, b *model.Engine) int { return int(stats.Or(a.Entry[ledger.Waiting]-b.Entry[ledger.Waiting], 0)) })
	recent := worst.Ledger.Last(max(p.Books.Scale.Interval, min(p.Books.Scale.Half(), p.queue.standing)))
	v := &worst.Latest.Values
	batch, waiting := stats.Or(recent.Rate(ledger.RunningArea), v[metrics.Running]), stats.Or(recent.Rate(ledger.WaitingArea), v[metrics.Waiting])
	ceiling := worst.Ceiling()
	if ceiling > worst.GoodBatch(&p.model.Mix, p.model.Slots) {
		ceiling = metrics.Unknown() // beyond the knee, timeouts hold the batch down too
	}
	switch {
	case v[metrics.Deferred] > v[metrics.Waiting]/2 && !stats.Known(v[metrics.Awaiting]):
		return metrics.BlockedLimit
	case waiting > 0 && model.KVExhausted(stats.Or(recent.Rate(ledger.KVArea), v[metrics.KVUsage]), batch), recent.Count(ledger.Preemptions) >= 2:
		return metrics.KVLimit
	case waiting > 0 && batch >= tuning.Busy*stats.Or(worst.Slots(), ceiling)-1:
		return metrics.SlotsLimit
	case waiting < batch && batch > worst.Knee():
		return metrics.TimeLimit
	case waiting > 0 && worst.PrefillShare() > 0.5:
		return metrics.PrefillLimit
	}
	return ""
}

// frontendSaturated reports whether requests spend most of their time to a
// first token before the scheduler, while the tokenising process uses its one core.
func (p *pool) frontendSaturated(out *metrics.Pool) bool {
	if p.Books.Troubled() || !(out.Signals[metrics.FrontendCPU] >= tuning.Busy) {
		return false
	}
	w := p.Books.Last(p.Books.Scale.Window)
	before := w.Mean(ledger.FirstTokenTime) - w.Mean(ledger.QueueTime) - w.Mean(ledger.PrefillTime)
	return before > max(w.Mean(ledger.FirstTokenTime)/2, p.Books.Scale.Service/4)
}
