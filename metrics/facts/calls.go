package facts

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
)

func (p *pool) clientsRetry() bool { return p.retries.Source > metrics.ProxyRetries }

// unheard reports whether callers resend without hanging up, so that answers
// finish for nobody and no series tells which.
func (p *pool) unheard() bool {
	return p.clientsRetry() && !p.shows(metrics.TimingOut) && p.Hints.ClientTimeout == 0 && !(p.worstCaller().Timeout > 0)
}

// fateUnseen reports whether callers wait so long that they may give up, and nothing would show it.
func (p *pool) fateUnseen() bool {
	logged := p.byCaller != nil && p.logSeesAll && !p.Log.Sockets()
	timed := stats.Known(p.Books.At(ledger.Late, p.Books.Now()-p.Books.Scale.Shown)) || p.endings.timeout > 0 // a hint that has just come has not seen the window
	return p.unheard() || p.shows(metrics.Backlog) && !logged && !timed && !p.shows(metrics.TimingOut)
}

// answered counts a span's calls that were answered in time. Only a log shows those whose callers had resent.
func (p *pool) answered(w *books.Span) float64 {
	answered := p.endings.tally(&p.Books, w).InTime
	if p.retries.Source == metrics.LoggedRetries && p.Log != nil && !p.shows(metrics.TimingOut) {
		lines := p.Log.Last(w.Engine[ledger.Seconds])
		answered *= stats.Or(min(1, lines.Per(ledger.Successes, ledger.Offered)), 1)
	}
	return answered
}

// describeCalls sets how many calls come, how often each runs, and what becomes of them.
func (p *pool) describeCalls(out *metrics.Pool, shown *ledger.Row) {
	b, s, e := &p.Books, &out.Signals, &p.retries
	w := p.Paired(b.Scale.Shown)
	ended, seconds := p.endings.tally(b, &w), w.Engine[ledger.Seconds]
	if ended.Refused > 0 {
		s[metrics.RefusalRate], out.ProxyRefusals = ended.Refused/seconds, ended.ByProxy/seconds
	}
	s[metrics.Goodput], s[metrics.FailedShare] = stats.Ratio(p.answered(&w), seconds), stats.Ratio(ended.Failed, ended.Failed+ended.Answered)
	if stats.Known(shown[ledger.Late]) {
		s[metrics.LateShare] = stats.Ratio(b.LateIn(shown, ledger.Late), shown.Count(ledger.Finishes))
		out.LateFinishes = stats.Or(stats.Ratio(b.LateIn(shown, ledger.SurelyLate), shown.Count(ledger.Finishes)), 0)
	}
	all := p.Between(b.Now()-b.Scale.Shown, b.Now()).Proxy
	s[metrics.AttemptsPerCall] = all.Per(ledger.Attempts, ledger.Calls)
	s[metrics.LostBeforeEngine] = max(0, b.Samples*w.Proxy.Rate(ledger.Attempts)-w.Engine.Rate(ledger.Arrived))

	r := &out.Retries
	r.Source, r.Visible, r.Exceeds, r.Counted = e.Source, e.Visible, e.exceeds, e.Source == metrics.ProxyRetries && p.Front.Covers()
	if age := b.Now() - stats.Or(e.Until, b.Start()-b.Scale.Window); p.clientsRetry() && age > b.Scale.Window {
		r.Age = stats.Duration(stats.Most(age, s[metrics.QueueWait]))
	}
	if e.Source != 0 || e.Visible {
		s[metrics.ResentShare] = e.resent
	}

	// To every counter, a client's retry is one more call.
	attempts := shown.Rate(ledger.Offered)/b.Samples + stats.Or(s[metrics.RefusalRate], 0)
	switch {
	case e.Source != 0 && !r.Counted:
		r.Ratio = retry.Executions(e.Share.Value)
		s[metrics.CallRate] = attempts / r.Ratio
		if p.clientsRetry() { // a proxy's calls are not all this pool's
			s[metrics.ExecutionsPerCall], s[metrics.FailedShare] = r.Ratio, stats.Clamp(1-stats.Ratio(s[metrics.Goodput], s[metrics.CallRate]), 0, 1)
		}
		if e.Source == metrics.LoggedRetries && p.Log != nil { // it knows how calls ended, and which refusals were first tries
			lines := p.Log.Last(b.Scale.Shown)
			refusedCalls := lines.Rate(ledger.Calls) - lines.Rate(ledger.Offered) + lines.Rate(ledger.Resent)
			s[metrics.CallRate] = shown.Rate(ledger.Offered)/b.Samples/r.Ratio + max(0, refusedCalls)
			s[metrics.FailedShare] = stats.Or(books.FailedShare(&lines), s[metrics.FailedShare])
		}
	case b.Troubled() && !e.Visible && !p.proxyHasRetried():
		if p.nothingToRetry() {
			s[metrics.CallRate] = w.Proxy.Rate(ledger.Calls)
		}
	case p.Front.Covers():
		released := max(0, w.Engine[ledger.Waiting]-w.Engine[ledger.Queued]) / b.Samples // from the proxy's queue
		r.Ratio = stats.Ratio(w.Engine.Count(ledger.Arrived)/b.Samples, w.Proxy.Count(ledger.Calls)+released)
		s[metrics.ExecutionsPerCall], s[metrics.CallRate] = r.Ratio, w.Proxy.Rate(ledger.Calls)
	case e.Visible && len(p.Front.Routes) == 0:
		r.Ratio, s[metrics.ExecutionsPerCall], s[metrics.CallRate] = 1, 1, attempts
	default:
		s[metrics.CallRate] = attempts
	}
	r.Demand = stats.Or(e.demand, s[metrics.CallRate])
	if p.unheard() {
		s[metrics.Goodput], s[metrics.FailedShare] = metrics.Unknown(), metrics.Unknown()
	} else if p.fateUnseen() && s[metrics.FailedShare] < tuning.Noticeable {
		s[metrics.FailedShare] = metrics.Unknown()
	}
}

// proxyHasRetried reports whether the proxy is the layer that retries in this trouble.
func (p *pool) proxyHasRetried() bool {
	since := p.Between(p.Books.TroubledAt, p.Books.Now()).Proxy
	return p.retries.Source == metrics.ProxyRetries || since[ledger.Attempts]+since.Any(ledger.Refusals) > since[ledger.Calls]+tuning.Strays
}

// nothingToRetry reports whether no attempt has failed in this trouble, behind a proxy that hides no hang-up.
// A caller may also resend without closing, but only after a timeout, so a call must not stay for as long as a window.
func (p *pool) nothingToRetry() bool {
	b := &p.Books
	if !p.Front.Covers() || p.Front.Routes[0].Quirks&metrics.PassesHangUps == 0 || !(p.held(b.Now())/b.Samples/p.model.Capacity.Value < b.Scale.Window) {
		return false
	}
	since := p.Between(b.TroubledAt, b.Now())
	return since.Engine[ledger.Abandoned]/b.Samples+since.Engine.Any(ledger.Late)+since.Proxy[ledger.Failures]+since.Proxy[ledger.Refusals] < tuning.Strays
}

// describeProxyAlone sets what the proxy can still say when no engine answers.
func (p *pool) describeProxyAlone(s *metrics.Signals) {
	if !p.Front.Covers() {
		return
	}
	var calls, failures, successes float64
	for _, r := range p.Front.Routes {
		w := r.Ledger.Last(p.Books.Scale.Shown)
		calls, failures, successes = calls+w.Rate(ledger.Calls), failures+w.Count(ledger.Failures), successes+w.Count(ledger.Successes)
	}
	s[metrics.CallRate], s[metrics.FailedShare] = calls, stats.Ratio(failures, failures+successes)
}
