package facts

import (
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// describe writes what the estimators know into a Pool whose Engines are set.
// stalled is whether every usable one is.
func (p *pool) describe(out *metrics.Pool, stalled bool) {
	b, s := &p.Books, &out.Signals
	for d := range out.Quantiles {
		out.Quantiles[d] = p.Histograms[d].Quantiles()
	}
	out.Judged, out.Usual, out.GoodBatch = stats.Duration(b.Scale.Window), p.usual(), metrics.Unknown()
	out.Callers = p.byCaller
	out.Retries = metrics.Retries{Ratio: metrics.Unknown(), Demand: metrics.Unknown()}
	if len(p.live) == 0 || b.Len() == 0 {
		setCallsAlone(&p.Front, s, b.Scale)
		return
	}

	shown := b.Last(b.Scale.Shown)
	out.Window = stats.Duration(shown[ledger.Seconds]).Round(time.Millisecond)
	out.Queue = metrics.Queue{stats.Duration(p.queue.Standing), p.queue.Backlog.On, p.trend(), p.callers.Crowded, p.aftermath()}
	c := &p.callers
	out.Conditions = metrics.Conditions{c.Failing.On, c.TimingOut.On, c.Refused.On, c.Late.On, c.Leaving.On, p.slow()}

	setFlows(s, &shown, &b.Lifetime, b.Samples, p.Quirks)
	p.sumEngines(out)
	s[metrics.QueueGrowth] = stats.Ratio(shown[ledger.Queued], shown[ledger.Seconds])
	s[metrics.FirstTokenP95], s[metrics.ServiceTime], s[metrics.CallerTimeout] = out.Quantiles[metrics.FirstTokenTime].P95, b.ServiceTime(), p.timeout()
	s[metrics.ProxyQueueDepth] = p.Front.Waiting((s[metrics.QueueDepth]+s[metrics.BatchSize])/b.Samples+p.HeldByOtherSide(), c.Crowded)
	p.describeCapacity(out)
	p.describeCalls(out, &shown)
	p.describeWaste(s, &shown)
	if stalled {
		p.carryForward(out)
	}
	p.describePair(out)
	s[metrics.TotalQueueDepth] = s[metrics.QueueDepth] + b.Samples*stats.Or(s[metrics.ProxyQueueDepth], 0)
	dropInfinite(s)
	out.Limit, out.Blind = p.limit(out), p.blindSpots(out)
}

func (p *pool) trend() metrics.Trend {
	switch q := &p.queue; {
	case q.Growing:
		return metrics.Growing
	case q.Draining.On:
		return metrics.Draining
	case q.Pinned.On:
		return metrics.Pinned
	case q.Settled:
		return metrics.Wandering
	}
	return metrics.Unsettled
}

func (p *pool) usual() metrics.Usual {
	b := &p.Books
	if !b.Learnt() {
		return metrics.Usual{metrics.Unknown(), metrics.Unknown(), metrics.Unknown()}
	}
	answer := stats.Or(b.Calm.Mean(ledger.OutputSize), b.Calm.Per(ledger.OutputTokens, ledger.Finishes))
	return metrics.Usual{b.Calm.Rate(ledger.Arrived) / b.Samples, answer, b.Calm.Per(ledger.PromptTokens, ledger.Starts)}
}

// sumEngines sets the signals that are sums or extremes of the engines'.
func (p *pool) sumEngines(out *metrics.Pool) {
	s := &out.Signals
	summed := [...]metrics.Signal{metrics.QueueDepth, metrics.DeferredDepth, metrics.BatchSize, metrics.KVTokens}
	for _, signal := range summed {
		s[signal] = 0
	}
	s[metrics.FrontendCPU] = metrics.Unknown()
	for i, server := range p.Servers {
		if !server.Usable() {
			continue
		}
		engine := &out.Engines[i].Signals
		engine[metrics.Capacity] = stats.Or(p.capacityOf(p.engines[server]).Value)
		for _, signal := range summed {
			s[signal] += engine[signal]
		}
		for _, signal := range [...]metrics.Signal{metrics.KVShare, metrics.Slowdown, metrics.FrontendCPU} {
			s[signal] = stats.Most(s[signal], engine[signal])
		}
	}
}

func (p *pool) describeCapacity(out *metrics.Pool) {
	s, sc := &out.Signals, p.Books.Scale
	s[metrics.Capacity], s[metrics.CapacityLow], s[metrics.CapacityHigh], s[metrics.AnswerLength] = p.capacity.Value, p.capacity.Low, p.capacity.High, p.mix.Answer.Value
	seen := p.most(func(e *engine) float64 { return e.model.Slots() })
	s[metrics.Slots] = p.sum(func(e *engine) float64 { return stats.Or(e.model.Slots(), seen) })
	s[metrics.KVBatch] = p.sum(func(e *engine) float64 { return e.model.KVBatch(&p.mix) })
	out.GoodBatch = p.sum(func(e *engine) float64 { return e.model.GoodBatch(&p.mix, p.sharedSlots, sc) })
	out.Profile = p.profile()
	out.Saturated = p.limitedByProxy() || stats.Known(p.sum(func(e *engine) float64 { return e.model.FullBatch(sc) }))
}
