package metrics

import "math"

// A mismatch is the way in which a proxy and a pool plainly see different traffic.
type mismatch string

const (
	proxySeesMore mismatch = "the route also leads to engines that are not watched"
	proxySeesLess mismatch = "the engines also get calls that bypass this route"
	notComparable mismatch = "nothing shows yet that the route and the engines see the same calls"
)

// A front is the routes that lead to one pool: one route on each replica of a proxy.
type front struct {
	routes     []*route
	mismatch   mismatch
	mismatchAt float64
	matched    bool // calls and arrivals have been seen to agree
}

func newFront() front { return front{mismatchAt: math.Inf(-1)} }

func (f *front) product() string {
	if len(f.routes) == 0 {
		return ""
	}
	return f.routes[0].source.Product
}

// covers reports whether the proxy's counts can be set against the pool's.
func (f *front) covers() bool { return len(f.routes) > 0 && f.mismatch == "" }

func (f *front) level(role Role) float64 {
	if len(f.routes) == 0 {
		return Unknown()
	}
	total := 0.0
	for _, r := range f.routes {
		total += r.ledger.level(role)
	}
	return total
}

// setCallsAlone sets what the proxy can still say when no engine answers.
func (f *front) setCallsAlone(s *Signals, sc scale) {
	if !f.covers() {
		return
	}
	var calls, failures, successes float64
	for _, r := range f.routes {
		w := r.ledger.last(sc.shown)
		calls, failures, successes = calls+w.rate(Calls), failures+w.count(Failures), successes+w.count(Successes)
	}
	s[CallRate], s[FailedShare] = calls, ratio(failures, failures+successes)
}

// A pairedSpan is the same stretch of time at the engines and at the proxy.
type pairedSpan struct {
	engine span
	front  *front
}

// paired takes the latest seconds that both sides cover.
func (p *pool) paired(seconds float64) pairedSpan { return p.pairedUntil(p.ledger.now(), seconds) }

func (p *pool) pairedUntil(end, seconds float64) pairedSpan {
	start := p.ledger.start()
	for _, r := range p.front.routes {
		start, end = max(start, r.ledger.start()), min(end, r.ledger.now())
	}
	return pairedSpan{p.ledger.between(min(end, max(start, end-seconds)), end), &p.front}
}

// proxy is a column's change at the proxy.
func (p pairedSpan) proxy(column Role) float64 {
	if len(p.front.routes) == 0 {
		return Unknown()
	}
	total := 0.0
	for _, r := range p.front.routes {
		total += r.ledger.between(p.engine.from.time, p.engine.to.time).change(column)
	}
	return total
}

func (p pairedSpan) proxyRate(column Role) float64 {
	return ratio(max(0, p.proxy(column)), p.engine.seconds)
}

// calls counts the calls that should have reached the engines in the span. It
// adds those released from the proxy's queue, which are no retries.
func (p pairedSpan) calls(n float64) float64 {
	calls := p.proxy(Calls)
	if !p.front.countsOpenCalls() {
		calls += (p.engine.change(Waiting) + p.engine.change(Running)) / n
	}
	return max(0, calls+max(0, p.engine.change(Waiting)-p.engine.change(queued))/n)
}

// countsOpenCalls is false for a gateway that shows a call only once it has ended.
func (f *front) countsOpenCalls() bool {
	return len(f.routes) > 0 && (Known(f.routes[0].totals[Calls]) || Known(f.routes[0].totals[InFlight]))
}

// waiting is the calls queued in the proxy, given the calls that the engines hold.
func (f *front) waiting(atEngines float64, q Queue) float64 {
	if !f.covers() {
		return Unknown()
	}
	if f.routes[0].quirks&HiddenQueue == 0 {
		return f.level(Waiting)
	}
	if q.Abandoned { // open calls that are at no engine are then between two attempts
		return 0
	}
	// The two gauges are read at different moments, and the gateway's own work takes time.
	return max(0, f.level(InFlight)-1.05*atEngines-gaugeSlack)
}

// Counts of the same traffic on two pages differ by up to this share, plus a few requests.
const coverageSlack, gaugeSlack = 1.3, 3

// checkCoverage looks for traffic that only one side sees. Without it, another
// client's requests would pass for the proxy's retries.
//
// A busy API server holds requests where no gauge counts them, and lets them
// through later. So counts are compared over several windows, and open calls
// decide only what counts cannot.
func (f *front) checkCoverage(p *pool, n float64) {
	exceeds := func(a, b float64) bool { return a > b*coverageSlack+gaugeSlack }
	long, short := p.paired(3*p.scale.window), p.paired(p.scale.window)
	attempts, arrivals := long.proxy(Attempts), long.engine.count(arrived)/n
	departures := (long.engine.count(Finishes) + firstKnown(long.engine.count(abandoned), 0)) / n
	held := (short.engine.rate(waitingArea) + short.engine.rate(runningArea)) / n
	sent := short.proxyRate(inFlightArea) - firstKnown(short.proxyRate(waitingArea), 0)

	// Without attempts, open calls beyond the engines' may be the proxy's hidden queue.
	sendsMore := exceeds(attempts, arrivals) || !Known(attempts) && !p.queue.Aftermath

	var found mismatch
	switch {
	case exceeds(long.proxy(Successes), max(arrivals, departures)), sendsMore && exceeds(sent, held):
		found = proxySeesMore
	case min(arrivals, departures)-held/2 > attempts*stillAmplified+gaugeSlack, !Known(attempts) && exceeds(held, sent):
		found = proxySeesLess
	case !Known(attempts) && !Known(sent):
		f.matched = f.matched || arrivals >= fewRequests && !exceeds(arrivals, long.calls(n))
		if !f.matched {
			f.mismatch = notComparable
			return
		}
	}
	if found != "" {
		f.mismatch, f.mismatchAt = found, p.ledger.now()
	} else if p.ledger.now()-f.mismatchAt > p.scale.window {
		f.mismatch = ""
	}
}
