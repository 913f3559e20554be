package facts

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// endings is how to read a pool's hang-ups and rejections.
type endings struct {
	oneAge  bool    // callers leave at one age, as a timeout makes them
	delayed bool    // they leave a pool that is slower than usual
	early   bool    // but sooner than an answer takes, so delay is not why
	full    bool    // requests have had to wait
	timeout float64 // the callers', in seconds, as last seen; zero if it never was
}

// judgeEndings gives the signs of what becomes of calls.
func (p *pool) judgeEndings() {
	b, c := &p.Books, &p.endings
	recent, window := p.Paired(b.Scale.Half()), p.Paired(b.Scale.Window)
	c.full = p.shows(metrics.Backlog) || recent.Engine.Rate(ledger.WaitingArea) >= max(1, tuning.Failing*recent.Engine.Rate(ledger.RunningArea))
	if recent.Engine.Ended() < tuning.Few {
		recent = window
	}
	r, w := &recent.Engine, &window.Engine

	// A timeout cuts off the slow requests at one age. Users who press stop
	// leave early or at any age, from an engine that is no slower than usual.
	atAge := p.Histograms[books.Stays].ShareNear(stay(w), tuning.SameAge, &p.Histograms[metrics.RequestTime])
	c.oneAge = atAge >= tuning.Most && w.Count(ledger.Abandoned) >= tuning.Few/2 && stay(w) > stats.Or(w.Mean(ledger.RequestTime)/2, 0)
	c.early = hangUpAge(b, w) < b.Scale.Service
	// A stay that is long because the answer is long is no delay.
	answers := stats.Most(r.Ended()+tuning.Strays, r.Count(ledger.OutputTokens)/stats.Or(b.Calm.Mean(ledger.OutputSize), b.Lifetime.Mean(ledger.OutputSize)))
	c.delayed = p.shows(metrics.Backlog) || p.shows(metrics.Overrun) || r.Held()*r[ledger.Seconds] > tuning.Delayed*b.Scale.Service*answers

	// One ending may be a counter that was read a moment before another.
	lately, all := c.tally(b, &recent), c.tally(b, &window)
	timingOut := stats.Share(lately.TimedOut-1, lately.Ended).Above(tuning.Failing)
	p.signs[metrics.TimingOut] = timingOut
	p.signs[metrics.Crowded] = min(timingOut, stats.SignOf(c.delayed || c.full, false)).Unless(p.usual())
	p.signs[metrics.Failing] = stats.Share(lately.Failed-lately.maybeLate-1, lately.Failed+lately.Answered).Above(tuning.Failing)
	p.signs[metrics.Refusing] = stats.Share(all.Refused, all.Refused+w.Count(ledger.Arrived)/b.Samples).Above(tuning.Noticeable)
	p.signs[metrics.Late] = stats.Share(b.LateIn(w, ledger.SurelyLate), w.Count(ledger.Finishes)).Above(tuning.Failing)
	p.signs[metrics.HangingUp] = stats.Share(hangUps(w)-tuning.Strays, w.Ended()).Above(tuning.Noticeable)

	if age := hangUpAge(b, w); p.shows(metrics.TimingOut) && w.Count(ledger.Abandoned) >= tuning.Few/2 && age > 0 {
		// No finisher outstays a timeout, but they do when a proxy hedges.
		if c.timeout = age; w.Mean(ledger.RequestTime) > tuning.SameAge*age {
			c.timeout = 0
		}
	}
}

// stay is how long abandoners stayed, in seconds: (HTTP time - time of finished requests) / abandoned.
func stay(span *ledger.Row) float64 {
	return stats.Ratio(span.Count(ledger.ResponseSeconds)-span.Count(ledger.RequestTime), span.Count(ledger.Abandoned))
}

func hangUpAge(b *ledger.Books, span *ledger.Row) float64 {
	switch {
	case b.Samples > 1+tuning.Noticeable:
		return math.NaN()
	case b.Mixed && span.Count(ledger.Abandoned) > tuning.Most*span.Ended():
		return span.Mean(ledger.RequestTime)
	}
	return stay(span)
}

// hangUps allows for a page without HTTP series, where a preempted request looks like one that left.
func hangUps(span *ledger.Row) float64 {
	if !stats.Known(span[ledger.Responses]) && !stats.Known(span[ledger.Accepted]) {
		return max(0, span.Any(ledger.Abandoned)-span.Any(ledger.Preemptions))
	}
	return span.Any(ledger.Abandoned)
}

// A tally is the endings in a span, in calls.
type tally struct {
	Ended    float64 // attempts that left an engine
	TimedOut float64 // those of them that were given up on, users who press stop aside
	Refused  float64 // attempts turned away
	ByProxy  float64 // the proxy's part of Refused

	// Calls as the outermost page sees them, so a client's retry is one more call.
	Failed, Answered float64
	InTime           float64 // the part of Answered that ran to its end

	maybeLate float64 // the part of Failed that rests on interpolation
}

// tally counts a span's endings. An attempt that is lost is a failed call, unless the proxy tries again.
func (c *endings) tally(b *ledger.Books, span *books.Span) (t tally) {
	e, p, n := &span.Engine, &span.Proxy, b.Samples
	t.Ended = e.Ended() / n
	switch left := hangUps(e); {
	case c.oneAge:
		t.TimedOut = left / n
	case c.delayed && !c.early:
		t.TimedOut = max(0, left-stats.Or(b.Calm.Any(ledger.Abandoned)/b.Calm.Ended(), 0)*e.Ended()) / n
	default:
		t.TimedOut = stats.Or(min(left, e.Unstarted()), 0) / n
	}

	t.Refused = e.Any(ledger.Refusals)
	if c.full { // on an engine with room, they are invalid calls
		invalid := max(0, e.Any(ledger.BadCalls)-e.Any(ledger.Aborts))
		t.Refused += max(0, e.Any(ledger.Rejections)-invalid)
	}
	// Calls that the proxy failed without the engines ever seeing them were refused, whatever it calls them.
	unexplained := p[ledger.Calls] - e.Count(ledger.Offered)/n - t.Refused
	t.ByProxy = max(p.Any(ledger.Refusals), stats.Or(min(unexplained, p[ledger.Failures]), 0))
	t.Refused += t.ByProxy

	late := b.LateIn(e, ledger.Late) / n
	retried := max(0, stats.Or(p[ledger.Attempts]+p.Any(ledger.Refusals)-p[ledger.Calls], t.ByProxy-unexplained, 0))
	lost := t.TimedOut + late + t.Refused - retried
	t.Failed = max(lost, p.Any(ledger.Failures))
	t.maybeLate = t.Failed - max(lost-late+b.LateIn(e, ledger.SurelyLate)/n, p.Any(ledger.Failures))
	t.InTime = e.Count(ledger.Finishes)/n - late
	if b.Troubled() || t.Failed > tuning.Strays { // a proxy counts a stream's success at its start, which is noise otherwise
		t.InTime = stats.Or(min(t.InTime, p.Count(ledger.Successes)), t.InTime)
	}
	t.Answered = stats.Or(t.InTime, 0) + e.Any(ledger.Abandoned)/n - t.TimedOut
	return t
}
