package congestion

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// Callers follows what becomes of calls.
type Callers struct {
	Failing   stats.Latch // many calls get no answer, whatever the cause
	TimingOut stats.Latch // many attempts are given up on
	Refused   stats.Latch
	Late      stats.Latch // answers finish after their callers' timeout
	Leaving   stats.Latch // users hang up, for any reason

	Crowded bool    // load explains the timeouts
	Timeout float64 // the callers', in seconds, as last seen; zero if it never was

	oneAge, delayed, full bool
}

// Signs are what else is known about a pool.
type Signs struct {
	Backlog bool
	Full    bool    // requests have had to wait
	Overrun bool    // more is offered than the pool can serve
	AtAge   float64 // share of hang-ups at about their mean age; unknown if the page cannot tell
}

// Update takes in the latest entry. recent is half a window, and window a whole one.
func (c *Callers) Update(b *ledger.Books, recent, window *books.Span, signs Signs) {
	clock, w := b.Clock(), &window.Engine
	if recent.Engine.Ended() < tuning.Few {
		recent = window
	}
	r := &recent.Engine

	// A timeout cuts off the slow requests at one age. Users who press stop
	// leave early or at any age, from an engine that is no slower than usual.
	c.oneAge = signs.AtAge >= tuning.Most && w.Count(ledger.Abandoned) >= tuning.Few/2 && Stay(w) > stats.Or(w.Mean(ledger.RequestTime)/2, 0)
	c.delayed = signs.Backlog || signs.Overrun || r.Held()*r[ledger.Seconds] > tuning.Delayed*b.Scale.Service*(r.Ended()+tuning.Strays)
	c.full = signs.Full

	// One ending may be a counter that was read a moment before another.
	lately, all := c.Tally(b, recent), c.Tally(b, window)
	c.TimingOut.Above(clock, stats.Share(lately.TimedOut-1, lately.Ended), tuning.Failing)
	emptied := b.Level(ledger.Queued)+b.Level(ledger.Running) <= b.Calm.Held()
	c.Crowded = c.TimingOut.On && !emptied && (c.Crowded || c.delayed || c.full)
	c.Failing.Above(clock, stats.Share(lately.Failed-lately.maybeLate-1, lately.Failed+lately.Answered), tuning.Failing)
	c.Refused.Above(clock, stats.Share(all.Refused, all.Refused+w.Count(ledger.Arrived)/b.Samples), tuning.Noticeable)
	c.Late.Above(clock, stats.Share(b.LateIn(w, ledger.SurelyLate), w.Count(ledger.Finishes)), tuning.Failing)
	c.Leaving.Above(clock, stats.Share(hangUps(w)-tuning.Strays, w.Ended()), tuning.Noticeable)

	if stay := c.stay(b, w); c.TimingOut.On && w.Count(ledger.Abandoned) >= tuning.Few/2 && stay > 0 {
		// No finisher outstays a timeout, but they do when a proxy hedges.
		if c.Timeout = stay; w.Mean(ledger.RequestTime) > tuning.SameAge*stay {
			c.Timeout = 0
		}
	}
}

// Stay is how long abandoners stayed, in seconds: (HTTP time - time of finished requests) / abandoned.
func Stay(span *ledger.Row) float64 {
	return stats.Ratio(span.Count(ledger.ResponseSeconds)-span.Count(ledger.RequestTime), span.Count(ledger.Abandoned))
}

func (c *Callers) stay(b *ledger.Books, span *ledger.Row) float64 {
	switch {
	case b.Samples > 1+tuning.Noticeable:
		return math.NaN()
	case b.Mixed && span.Count(ledger.Abandoned) > tuning.Most*span.Ended():
		return span.Mean(ledger.RequestTime)
	}
	return Stay(span)
}

// hangUps allows for a page without HTTP series, where a preempted request looks like one that left.
func hangUps(span *ledger.Row) float64 {
	if !stats.Known(span[ledger.Responses]) && !stats.Known(span[ledger.Accepted]) {
		return max(0, span.Any(ledger.Abandoned)-span.Any(ledger.Preemptions))
	}
	return span.Any(ledger.Abandoned)
}

// A Tally is the endings in a span, in calls.
type Tally struct {
	Ended    float64 // attempts that left an engine
	TimedOut float64 // those of them that were given up on, users who press stop aside
	Refused  float64 // attempts turned away
	ByProxy  float64 // the proxy's part of Refused

	// Calls as the outermost page sees them, so a client's retry is one more call.
	Failed, Answered float64
	InTime           float64 // the part of Answered that ran to its end

	maybeLate float64 // the part of Failed that rests on interpolation
}

// Tally counts a span's endings. An attempt that is lost is a failed call, unless the proxy tries again.
func (c *Callers) Tally(b *ledger.Books, span *books.Span) (t Tally) {
	e, p, n := &span.Engine, &span.Proxy, b.Samples
	t.Ended = e.Ended() / n
	switch left := hangUps(e); {
	case c.oneAge:
		t.TimedOut = left / n
	case c.delayed:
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
	if b.Troubled() || c.Failing.On { // a proxy counts a stream's success at its start, which is noise otherwise
		t.InTime = stats.Or(min(t.InTime, p.Count(ledger.Successes)), t.InTime)
	}
	t.Answered = stats.Or(t.InTime, 0) + e.Any(ledger.Abandoned)/n - t.TimedOut
	return t
}
