package books

import (
	"math"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Front is the routes that lead to one pool: one route on each replica of a proxy.
type Front struct {
	Routes     []*Route
	unread     []*Route // whose pages fail
	Mismatch   metrics.Mismatch
	mismatchAt float64
	matched    bool // calls and arrivals have been seen to agree
}

func newFront() Front { return Front{mismatchAt: math.Inf(-1)} }

// Product is the proxy's, and empty if there is none.
func (f *Front) Product() string {
	if len(f.Routes) == 0 {
		return ""
	}
	return f.Routes[0].Source.Product
}

// Dead reports whether a proxy in front has died, so that nothing counts its callers.
func (f *Front) Dead() bool { return slices.ContainsFunc(f.unread, (*Route).dead) }

// Covers reports whether the proxy's counts can be set against the pool's.
func (f *Front) Covers() bool { return len(f.Routes) > 0 && f.Mismatch == 0 }

// Level is the sum of a gauge over the routes.
func (f *Front) Level(c ledger.Column) float64 {
	if len(f.Routes) == 0 {
		return metrics.Unknown()
	}
	total := 0.0
	for _, r := range f.Routes {
		total += r.Ledger.Level(c)
	}
	return total
}

// Paired is the latest seconds, with the proxy's side only if it sees the same traffic.
func (p *Pool) Paired(seconds float64) Span {
	if !p.Front.Covers() {
		return Span{Engine: p.Books.Last(seconds), Proxy: ledger.Blank()}
	}
	return p.Between(p.Books.Now()-seconds, p.Books.Now())
}

// Between is as much of a span as both the engines and the proxy have on record.
func (p *Pool) Between(from, to float64) (w Span) {
	routes := p.Front.Routes
	if len(routes) == 0 {
		return Span{Engine: p.Books.Between(from, to), Proxy: ledger.Blank()}
	}
	from, to = p.Overlap(from, to)
	w.Engine = p.Books.Between(from, to)
	for _, r := range routes {
		for c, change := range r.Ledger.Between(from, to) {
			w.Proxy[c] += change
		}
	}
	w.Proxy[ledger.Seconds] = w.Engine[ledger.Seconds]
	w.Proxy[ledger.Calls] += p.UncountedCalls(from, to)
	return w
}

// Overlap narrows a span to what both have on record.
func (p *Pool) Overlap(from, to float64) (float64, float64) {
	from = max(from, p.Books.Start())
	for _, r := range p.Front.Routes {
		from, to = max(from, r.Ledger.Start()), min(to, r.Ledger.Now())
	}
	return min(from, to), to
}

// UncountedCalls is the change in open calls, for a gateway that shows a call only once it has ended.
func (p *Pool) UncountedCalls(from, to float64) float64 {
	if totals := &p.Front.Routes[0].Totals; stats.Known(totals[ledger.Calls]) || stats.Known(totals[ledger.InFlight]) {
		return 0
	}
	return (p.Books.Change(ledger.Waiting, from, to) + p.Books.Change(ledger.Running, from, to)) / p.Books.Samples
}

// WaitingInProxy is the calls that are queued there, given the requests that the engines hold.
func (p *Pool) WaitingInProxy(held float64) float64 {
	f := &p.Front
	if (f.Covers() || len(f.Routes) > 0 && f.Mismatch == metrics.NotComparable) && f.Routes[0].Quirks&metrics.HiddenQueue == 0 {
		return f.Level(ledger.Waiting)
	} else if !f.Covers() {
		return metrics.Unknown()
	}
	if f.Routes[0].Source.Failures > 0 { // its last gauge may be from before it died, and took the engines' requests with it
		return p.proxyQueue / p.Books.Samples
	}
	if w := p.Books.Last(p.Books.Scale.Half()); p.Books.Troubled() && w.Count(ledger.Abandoned) > tuning.Noticeable*w.Ended() {
		return 0 // open calls that are at no engine are then between two attempts
	}
	// The two gauges are read at different moments, and the gateway's own work takes time.
	return max(0, f.Level(ledger.InFlight)-(1+tuning.Noticeable)*(held/p.Books.Samples+p.heldByOtherSide())-tuning.Strays)
}

// Entry is what this round added to the routes. It is blank unless they see the pool's traffic.
func (f *Front) Entry() (sum ledger.Row) {
	if !f.Covers() {
		return ledger.Blank()
	}
	for _, r := range f.Routes {
		for c := range ledger.Waiting {
			sum[c] += r.entry[c]
		}
	}
	return sum
}

// checkCoverage looks for traffic that only one side sees. Without it, another
// client's requests would pass for the proxy's retries.
//
// A busy API server holds requests where no gauge counts them, and lets them
// through later. So counts are compared over several windows, and open calls
// decide only what counts cannot.
func (p *Pool) checkCoverage() {
	f, n, now, window := &p.Front, p.Books.Samples, p.Books.Now(), p.Books.Scale.Window
	if len(f.Routes) == 0 {
		f.Mismatch = 0
		return
	}
	exceeds := func(a, b float64) bool { return a > b*tuning.Mismatch+tuning.Strays }
	long, short := p.Between(now-3*window, now), p.Between(now-window, now)
	attempts, arrivals, departures := long.Proxy[ledger.Attempts], long.Engine.Count(ledger.Arrived)/n, long.Engine.Ended()/n
	held := short.Engine.Held() / n
	sent := short.Proxy.Rate(ledger.InFlightArea) - stats.Or(short.Proxy.Rate(ledger.WaitingArea), 0)

	// Without attempts, open calls beyond the engines' may be the proxy's hidden queue.
	sendsMore := exceeds(attempts, arrivals) || !stats.Known(attempts) && !p.Books.Troubled()

	var found metrics.Mismatch
	switch {
	case exceeds(long.Proxy[ledger.Successes], max(arrivals, departures)), sendsMore && exceeds(sent, held+p.heldByOtherSide()):
		found = metrics.ProxySeesMore
	case exceeds(min(arrivals, departures)-held/2, attempts), !stats.Known(attempts) && exceeds(held, sent):
		found = metrics.ProxySeesLess
	case !stats.Known(attempts) && !stats.Known(sent):
		f.matched = f.matched || arrivals >= tuning.Few && !exceeds(arrivals, long.Proxy[ledger.Calls])
		if !f.matched {
			f.Mismatch = metrics.NotComparable
			return
		}
	}
	if found != 0 {
		f.Mismatch, f.mismatchAt = found, now
	} else if now-f.mismatchAt > window {
		f.Mismatch = 0
	}
}

// A Span is the same stretch of time at the engines and at the proxy. Proxy is
// blank unless the two see the same traffic.
type Span struct{ Engine, Proxy ledger.Row }
