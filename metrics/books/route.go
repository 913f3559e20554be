package books

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Route keeps the ledger of one of a proxy's routes.
type Route struct {
	Name   string
	Source *Source
	Quirks metrics.Quirks
	Ledger ledger.Ledger
	Totals ledger.Row
	entry  ledger.Row // of this round

	identity identity
	Pool     *Pool
}

func (r *Route) take(in *metrics.Route, unix, now float64, sc ledger.Scale) {
	gap := now - r.Ledger.Now()
	if gap <= 0 {
		return
	}
	if r.identity.follow(&in.Values, unix, gap, sc.Interval, r.Source.Failures > 0) != sameProcess || sc.Breaks(gap) {
		r.Ledger.Clear()
	}
	reading, first := rowOf(&in.Values), r.Ledger.Len() == 0
	if first {
		r.Totals, gap = reading, 0
	}
	before := r.Totals
	entry := r.Totals.Advance(&reading)
	if in.Quirks&metrics.CountsScrapes != 0 && !first {
		entry[ledger.Calls]--
	}
	if !stats.Known(entry[ledger.Calls]) { // counted as they end, so add those still open
		entry[ledger.Calls] = entry[ledger.Successes] + entry[ledger.Failures] + stats.Or(entry[ledger.InFlight]-before[ledger.InFlight], 0)
	}
	entry.Integrate(&before, gap)

	r.Quirks, r.entry = in.Quirks, entry
	if r.Pool == nil { // a proxy may have hundreds of routes that lead elsewhere
		r.Ledger.Add(now, &entry, sc.Window, serverLines)
	} else {
		r.Ledger.Add(now, &entry, sc.Horizon, poolLines)
	}
}

func (r *Route) usable() bool { return !r.Source.Stale && r.Ledger.Len() > 0 }

// busy reports whether the route has carried calls lately.
func (r *Route) busy() bool {
	return r.Ledger.Level(ledger.Calls) > r.Ledger.At(ledger.Calls, r.Ledger.Start()) || r.Ledger.Level(ledger.InFlight) > 1
}

func (r *Route) describe(sc ledger.Scale) metrics.RouteState {
	state := metrics.RouteState{Target: r.Source.Target, Product: r.Source.Product, Name: r.Name}
	l := &r.Ledger
	if !r.usable() {
		l = &ledger.Ledger{}
	}
	w := l.Last(sc.Shown)
	state.Calls, state.Attempts, state.AttemptsPerCall = w.Rate(ledger.Calls), w.Rate(ledger.Attempts), w.Per(ledger.Attempts, ledger.Calls)
	state.Successes, state.Failures = w.Rate(ledger.Successes), w.Rate(ledger.Failures)
	state.Timeouts, state.Refusals = w.Rate(ledger.Timeouts), w.Rate(ledger.Refusals)
	state.InFlight, state.Waiting = l.Level(ledger.InFlight), l.Level(ledger.Waiting)
	if r.Pool != nil {
		state.Pool, state.Mismatch, state.Dead = r.Pool.Name, r.Pool.Front.Mismatch, r.dead()
	}
	return state
}

// dead tells a proxy that has died from one whose page alone is out of reach,
// by whether the engines still get most of the calls that it used to send.
func (r *Route) dead() bool {
	if !r.Source.Down {
		return false
	}
	b, before := &r.Pool.Books, r.Ledger.Last(r.Pool.Books.Scale.Window)
	since := r.Pool.Between(r.Ledger.Now()+b.Scale.Interval, b.Now())
	own := since.Engine.Any(ledger.Arrived)/b.Samples - since.Proxy.Any(ledger.Calls)
	return !(own > max(1, before.Rate(ledger.Calls)*since.Engine[ledger.Seconds]/2))
}
