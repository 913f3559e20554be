package books

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Watchdog times how long requests have been in an engine, by anyone's
// count, while it did no work of any kind. The zero value is ready.
type Watchdog struct {
	IdleSince   float64 // when it last worked
	Silent      bool
	SilentSince float64
	StaleGauges bool // they show work, but no call is open

	// Since it last worked:
	Arrivals float64 // calls that came, by its own count; unknown if it has none
	HangUps  float64
	stayed   float64 // seconds, by those who hung up
	turned   float64 // calls turned away
}

// Observe takes in an entry, and the reading that it follows.
func (w *Watchdog) Observe(entry, before *ledger.Row, tokensAtEnd bool, now float64) {
	worked := worked(entry, before)
	if tokensAtEnd && entry[ledger.Steps] == 0 { // its other counts may be of requests that were only handed over
		worked = entry[ledger.KVUsage] > before[ledger.KVUsage]
	}
	if worked || entry[ledger.Seconds] == 0 {
		*w = Watchdog{IdleSince: now}
	} else {
		w.Arrivals, w.HangUps, w.stayed = stats.Or(w.Arrivals, 0)+entry[ledger.Arrivals], w.HangUps+entry.Any(ledger.Abandoned), w.stayed+entry[ledger.ResponseSeconds]
		w.turned += entry.Any(ledger.Refusals) + entry.Any(ledger.Rejections)
	}
	if !w.Silent {
		w.SilentSince = now
	}

	gaugesShowWork := entry[ledger.Running] > 0 || entry[ledger.Waiting] > 0
	w.StaleGauges = gaugesShowWork && !worked && entry[ledger.InFlight] == 0 && !tokensAtEnd
	// An engine that hangs before its scheduler, or on its first step, leaves its gauges at zero.
	switch stay := stats.Ratio(w.stayed, w.HangUps); {
	case stats.Known(entry[ledger.InFlight]):
		w.Silent = entry[ledger.InFlight] > 0
	case gaugesShowWork, w.Arrivals-w.HangUps-w.turned >= tuning.Strays:
		w.Silent = true
	case w.HangUps >= 2 && stay >= tuning.LongestPause:
		w.Silent, w.SilentSince = true, min(w.SilentSince, now-stay)
	default:
		w.Silent = false
	}
}

// worked errs towards yes. Between a long prompt's admission and its first token, only the KV cache moves.
func worked(entry, before *ledger.Row) bool {
	for _, c := range [...]ledger.Column{ledger.OutputTokens, ledger.PromptTokens, ledger.AdmittedTokens, ledger.Steps, ledger.Starts, ledger.Finishes} {
		if entry[c] > 0 {
			return true
		}
	}
	return !stats.Known(entry[ledger.OutputTokens]) || entry[ledger.KVUsage] > before[ledger.KVUsage]
}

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
