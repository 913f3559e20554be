package facts

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

func describeEngine(m *model.Engine, sc ledger.Scale) metrics.Engine {
	e := metrics.Engine{Name: m.Name, Target: m.Source.Target, Down: m.Source.Down, Signals: metrics.NoSignals(), RestartedAt: m.RestartedAt, Alternating: m.Alternating()}
	if !m.Usable() {
		return e
	}
	e.Ranks, e.Uptime, e.Silence = m.Latest.Ranks, stats.Duration(m.Uptime), m.Silence

	s, shown := &e.Signals, m.Ledger.Last(sc.Shown)
	setFlows(s, &shown, &m.Lifetime, m.Samples, m.Latest.Quirks)
	setGauges(s, &m.Latest.Values, len(e.Ranks))
	s[metrics.Slots], s[metrics.Slowdown], s[metrics.Capacity] = m.Slots(), m.Slowdown().Value, m.Capacity.Value
	thaw(m.Server, s)

	var firstToken metrics.Histogram
	m.MergeInto(&firstToken, metrics.FirstTokenTime)
	s[metrics.FirstTokenP95] = firstToken.Quantile(0.95)
	dropInfinite(s)
	return e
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
		for _, signal := range summed {
			s[signal] += out.Engines[i].Signals[signal]
		}
		for _, signal := range [...]metrics.Signal{metrics.KVShare, metrics.Slowdown, metrics.FrontendCPU} {
			s[signal] = stats.Most(s[signal], out.Engines[i].Signals[signal])
		}
	}
}

func (p *pool) describeCapacity(out *metrics.Pool) {
	s, m := &out.Signals, p.model
	s[metrics.Capacity], s[metrics.CapacityLow], s[metrics.CapacityHigh], s[metrics.AnswerLength] = m.Capacity.Value, m.Capacity.Low, m.Capacity.High, m.Mix.Answer.Value
	seen := m.Most((*model.Engine).Slots)
	s[metrics.Slots] = m.Sum(func(e *model.Engine) float64 { return stats.Or(e.Slots(), seen) })
	s[metrics.KVBatch] = m.Sum(func(e *model.Engine) float64 { return e.KVBatch(&m.Mix) })
	out.GoodBatch = m.Sum(func(e *model.Engine) float64 { return e.GoodBatch(&m.Mix, m.Slots) })
	// A batch of one is more likely a gauge that shows nothing than a limit.
	if out.GoodBatch < 2*float64(len(m.Usable)) && out.GoodBatch != s[metrics.Slots] {
		out.GoodBatch = metrics.Unknown()
	}
	out.Profile, out.Saturated = m.Profile(), stats.Known(m.Sum((*model.Engine).FullBatch))
}

// thaw replaces gauges that have stopped moving. In a hang the queue is its
// last fresh value, plus what was let in, less what was dropped; that needs the
// engine's own count of arrivals, since ours derives from the gauges.
func thaw(s *books.Server, signals *metrics.Signals) {
	switch w := &s.Watchdog; {
	case w.StaleGauges:
		signals[metrics.QueueDepth], signals[metrics.BatchSize] = 0, 0
	case s.Silence.Stalled():
		if stats.Known(w.Arrivals) {
			signals[metrics.QueueDepth] = max(0, signals[metrics.QueueDepth]+w.Arrivals*s.Samples-w.HangUps)
		}
		signals[metrics.ArrivalRate] = stats.Ratio(w.Arrivals*s.Samples, s.Ledger.Now()-w.IdleSince)
		signals[metrics.AdmissionGap], signals[metrics.RefusalRate] = signals[metrics.ArrivalRate], metrics.Unknown()
	}
	signals[metrics.TotalQueueDepth] = signals[metrics.QueueDepth]
}

// carryForward does the same for a pool whose engines are all stalled, with
// their own count of arrivals, or else the proxy's attempts.
func (p *pool) carryForward(out *metrics.Pool) {
	s := &out.Signals
	arrivals, silence := 0.0, 0.0
	for i := range out.Engines {
		arrivals += out.Engines[i].Signals[metrics.ArrivalRate]
		silence = max(silence, out.Engines[i].Silence.For.Seconds())
	}
	if w := p.Paired(silence); !stats.Known(arrivals) && stats.Known(w.Proxy[ledger.Attempts]) {
		letIn := s[metrics.SamplesPerCall] * w.Proxy[ledger.Attempts]
		arrivals = stats.Ratio(letIn, w.Engine[ledger.Seconds])
		s[metrics.QueueDepth] = max(0, s[metrics.QueueDepth]+letIn-w.Engine.Count(ledger.Abandoned))
	}
	s[metrics.ArrivalRate], s[metrics.AdmissionGap] = arrivals, arrivals
	if !stats.Known(arrivals) {
		s[metrics.QueueDepth] = metrics.Unknown()
	}
	if !p.Front.Covers() {
		s[metrics.CallRate] = arrivals / s[metrics.SamplesPerCall]
	}
	for _, signal := range [...]metrics.Signal{metrics.QueueWait, metrics.ExpectedQueue, metrics.QueueGrowth, metrics.ExecutionsPerCall, metrics.LostBeforeEngine, metrics.RefusalRate, metrics.Capacity, metrics.CapacityLow, metrics.CapacityHigh} {
		s[signal] = metrics.Unknown()
	}
}
