package books

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

func (s *Server) silence(sc ledger.Scale, unansweredSince float64) metrics.Silence {
	w, in, since := &s.Watchdog, &s.Latest, unansweredSince
	if w.Silent {
		since = w.SilentSince
	}
	if !stats.Known(since) {
		return metrics.Silence{}
	}
	patience := stats.Most(tuning.LongestPause, 3*in.Histograms[metrics.PrefillTime].Quantile(0.99))
	if in.Quirks&metrics.LaggingGauges != 0 && !stats.Known(in.Values[metrics.InFlight]) {
		patience = max(patience, tuning.StaleGauges)
	}
	if in.Quirks&metrics.TokensAtEnd != 0 && !stats.Known(in.Values[metrics.Steps]) { // silent until the longest answer ends
		patience = max(patience, tuning.StaleGauges, stats.Most(sc.Window, 2*in.Histograms[metrics.RequestTime].Quantile(0.99)))
	}
	return metrics.Silence{
		For: stats.Duration(s.Ledger.Now() - since), Patience: stats.Duration(patience),
		Arriving: w.Arrivals > 0 || w.HangUps > 0 || stats.Known(unansweredSince), Asleep: in.Values[metrics.Awake] == 0,
	}
}

// unansweredSince is when the oldest of the proxy's open calls came, if since
// then no engine has worked and no call has succeeded. Otherwise it is unknown.
func (p *Pool) unansweredSince(idleSince float64) float64 {
	open := p.Front.Level(ledger.InFlight)
	if !(open >= tuning.Strays && idleSince < p.Books.Now()) {
		return metrics.Unknown()
	}
	if idle := p.Between(idleSince, p.Books.Now()).Proxy; !(idle[ledger.Calls] >= tuning.Strays) || idle[ledger.Successes] > 0 {
		return metrics.Unknown()
	}
	r := &p.Front.Routes[0].Ledger
	return stats.Most(idleSince, r.When(ledger.Calls, r.Level(ledger.Calls)-r.Level(ledger.InFlight)+1))
}

// idleSince is when an engine last worked.
func (p *Pool) idleSince() float64 {
	since := p.Books.Start()
	for _, s := range p.Servers {
		since = max(since, s.Watchdog.IdleSince)
	}
	return since
}
