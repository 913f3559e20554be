package facts

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

func traitsOf(in *metrics.Server, hints metrics.Hints) model.Traits {
	v := &in.Values
	t := model.Traits{
		Ranks: float64(max(1, len(in.Ranks))), Slots: metrics.Unknown(), FastestStep: in.Histograms[metrics.TokenGap].EdgeAbove(0.1),
		Yield:         stats.Or(stats.Ratio(v[metrics.OutputTokens], v[metrics.OutputTokens]-v[metrics.AcceptedTokens]), 1),
		PrefillsAlone: in.Quirks&metrics.PrefillsAlone != 0, TokensAtEnd: in.Quirks&metrics.TokensAtEnd != 0,
	}
	if hints.Slots > 0 {
		t.Slots = float64(hints.Slots) * t.Ranks
	} else if v[metrics.SlotLimit] > 0 {
		t.Slots = v[metrics.SlotLimit]
	}
	return t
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

func (s *engine) describe(sc ledger.Scale) metrics.Engine {
	e := metrics.Engine{Name: s.Name, Target: s.Source.Target, Signals: metrics.NoSignals(), RestartedAt: s.RestartedAt, Alternating: s.Alternating()}
	if !s.Usable() {
		return e
	}
	e.Ranks, e.Uptime, e.Silence = s.Latest.Ranks, stats.Duration(s.Uptime), s.Silence

	signals, shown := &e.Signals, s.Ledger.Last(sc.Shown)
	setFlows(signals, &shown, &s.Lifetime, s.Samples, s.Latest.Quirks)
	setGauges(signals, &s.Latest.Values, len(e.Ranks))
	signals[metrics.Slots], signals[metrics.Slowdown] = s.model.Slots(), s.model.Slowdown().Value
	s.thaw(signals, e.Silence)

	var firstToken metrics.Histogram
	s.MergeInto(&firstToken, metrics.FirstTokenTime)
	signals[metrics.FirstTokenP95] = firstToken.Quantile(0.95)
	dropInfinite(signals)
	return e
}
