package facts

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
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
