package facts

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/congestion"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
)

var retrySources = [...]metrics.RetrySource{retry.Proxy: metrics.ProxyRetries, retry.Cache: metrics.ClientRetries, retry.Hints: metrics.HintedRetries, retry.Log: metrics.LoggedRetries}

// describeCalls sets how many calls come, how often each runs, and what becomes of them.
func (p *pool) describeCalls(out *metrics.Pool, shown *ledger.Row) {
	b, s, e := &p.Books, &out.Signals, &p.retries
	w := p.Paired(b.Scale.Shown)
	tally, seconds := p.callers.Tally(b, &w), w.Engine[ledger.Seconds]
	if tally.Refused > 0 {
		s[metrics.RefusalRate], out.ProxyRefusals = tally.Refused/seconds, tally.ByProxy/seconds
	}
	s[metrics.Goodput], s[metrics.FailedShare] = stats.Ratio(p.answered(&w), seconds), stats.Ratio(tally.Failed, tally.Failed+tally.Answered)
	if stats.Known(shown[ledger.Late]) {
		s[metrics.LateShare] = stats.Ratio(b.LateIn(shown, ledger.Late), shown.Count(ledger.Finishes))
		out.LateFinishes = stats.Or(stats.Ratio(b.LateIn(shown, ledger.SurelyLate), shown.Count(ledger.Finishes)), 0)
	}
	all := p.Between(b.Now()-b.Scale.Shown, b.Now()).Proxy
	s[metrics.AttemptsPerCall] = all.Per(ledger.Attempts, ledger.Calls)
	s[metrics.LostBeforeEngine] = max(0, b.Samples*w.Proxy.Rate(ledger.Attempts)-w.Engine.Rate(ledger.Arrived))

	r := &out.Retries
	r.Source, r.Visible, r.Counted = retrySources[e.Source], e.Visible, e.Source == retry.Proxy && p.Front.Covers()
	r.Fits, r.Exceeds, r.Failing = p.loop.Fits.On, p.loop.Exceeds, p.loop.Starved.On
	r.Draining = p.queue.Draining.On && p.capacity.Exceeds(p.attempts())
	if age := b.Now() - stats.Or(e.Until, b.Start()-b.Scale.Window); (e.Source == retry.Cache || e.Source == retry.Log) && age > b.Scale.Window {
		r.Age = stats.Duration(stats.Most(age, s[metrics.QueueWait]))
	}
	if e.Source != 0 || e.Visible {
		s[metrics.ResentShare] = p.resent
	}

	// To every counter, a client's retry is one more call.
	attempts := shown.Rate(ledger.Offered)/b.Samples + stats.Or(s[metrics.RefusalRate], 0)
	switch {
	case e.Source != 0 && !r.Counted:
		r.Ratio = retry.Executions(e.Share.Value)
		s[metrics.CallRate] = attempts / r.Ratio
		if e.Source != retry.Proxy { // whose calls are not all this pool's
			s[metrics.ExecutionsPerCall], s[metrics.FailedShare] = r.Ratio, stats.Clamp(1-stats.Ratio(s[metrics.Goodput], s[metrics.CallRate]), 0, 1)
		}
		if e.Source == retry.Log && p.Log != nil { // it knows how calls ended, and which refusals were first tries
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
	if r.Demand = s[metrics.CallRate]; e.Source != 0 && p.congested() {
		r.Demand = p.loop.Demand
	}
	if p.unheard() {
		s[metrics.FailedShare] = metrics.Unknown()
	}
}

// proxyHasRetried reports whether the proxy is the layer that retries in this trouble.
func (p *pool) proxyHasRetried() bool {
	since := p.Between(p.Books.TroubledAt, p.Books.Now()).Proxy
	return p.retries.Source == retry.Proxy || since[ledger.Attempts]+since.Any(ledger.Refusals) > since[ledger.Calls]+tuning.Strays
}

// nothingToRetry reports whether no attempt has failed in this trouble, behind a proxy that hides no hang-up.
// A caller may also resend without closing, but only after a timeout, so a call must not stay for as long as a window.
func (p *pool) nothingToRetry() bool {
	b := &p.Books
	stay := (b.Level(ledger.Queued) + b.Level(ledger.Running)) / b.Samples / p.capacity.Value
	if !p.Front.Covers() || p.Front.Routes[0].Quirks&metrics.PassesHangUps == 0 || !(stay < b.Scale.Window) {
		return false
	}
	since := p.Between(p.Books.TroubledAt, p.Books.Now())
	return since.Engine[ledger.Abandoned]/p.Books.Samples+since.Engine.Any(ledger.Late)+since.Proxy[ledger.Failures]+since.Proxy[ledger.Refusals] < tuning.Strays
}

// describeWaste sets the shares of tokens and of time that reach nobody.
func (p *pool) describeWaste(s *metrics.Signals, shown *ledger.Row) {
	lateOrTwice := s[metrics.LateShare]
	if !stats.Known(lateOrTwice) && p.retries.Source != 0 && !p.callers.TimingOut.On {
		// Every execution finishes, and at most one for each call is read.
		lateOrTwice = max(0, 1-stats.Ratio(s[metrics.CallRate]*s[metrics.SamplesPerCall], s[metrics.ArrivalRate]))
		lateOrTwice = stats.Most(lateOrTwice, 1-stats.Ratio(s[metrics.Goodput]*s[metrics.SamplesPerCall], s[metrics.FinishRate]))
	}
	if p.unheard() && p.loop.Starved.On {
		s[metrics.Goodput] = metrics.Unknown()
		return
	}
	wasted := func(discarded float64) float64 { return 1 - (1-discarded)*(1-stats.Or(lateOrTwice, 0)) }
	s[metrics.WastedShare] = wasted(congestion.DiscardedTokens(&p.Books, shown))

	onPrefill := p.sum(func(e *engine) float64 { return e.model.PrefillShare() }) / float64(len(p.live))
	prefill := wasted(min(1, stats.Or(stats.Ratio(s[metrics.DiscardedPrefill], shown.Rate(ledger.Prefilled)), 0)))
	s[metrics.WastedWorkShare] = onPrefill*prefill + (1-onPrefill)*s[metrics.WastedShare]
}

// setCallsAlone sets what the proxy can still say when no engine answers.
func setCallsAlone(f *books.Front, s *metrics.Signals, sc ledger.Scale) {
	if !f.Covers() {
		return
	}
	var calls, failures, successes float64
	for _, r := range f.Routes {
		w := r.Ledger.Last(sc.Shown)
		calls, failures, successes = calls+w.Rate(ledger.Calls), failures+w.Count(ledger.Failures), successes+w.Count(ledger.Successes)
	}
	s[metrics.CallRate], s[metrics.FailedShare] = calls, stats.Ratio(failures, failures+successes)
}
