package metrics

// A route keeps the ledger of one of a proxy's routes.
type route struct {
	name   string
	source *source
	quirks Quirks
	ledger ledger
	totals row

	identity identity
	pool     *pool
}

func (r *route) take(in *Route, unix, now float64, sc scale) {
	gap := now - r.ledger.now()
	if gap <= 0 {
		return
	}
	if r.identity.follow(&in.Values, unix, gap, sc.interval, r.source.Failures > 0) != sameProcess || sc.breaks(gap) {
		r.ledger.clear()
	}
	reading, first := rowOf(&in.Values), r.ledger.empty()
	if first {
		r.totals, gap = reading, 0
	}
	before := r.totals
	change := r.totals.advance(&reading)
	if in.Quirks&CountsScrapes != 0 && !first {
		change[Calls]--
	}
	if !Known(change[Calls]) { // counted as they end, so add those still open
		change[Calls] = change[Successes] + change[Failures] + firstKnown(change[InFlight]-before[InFlight], 0)
	}
	integrateGauges(&change, &before, gap)

	r.quirks = in.Quirks
	r.ledger.add(now, &change, sc.horizon)
}

func (r *route) usable() bool { return !r.source.Stale && !r.ledger.empty() }

// busy reports whether the route has carried calls lately.
func (r *route) busy(sc scale) bool {
	return r.ledger.last(sc.horizon).count(Calls) > 0 || r.ledger.level(InFlight) > 1
}

func (r *route) describe(sc scale) RouteState {
	state := RouteState{Target: r.source.Target, Product: r.source.Product, Name: r.name}
	l := &r.ledger
	if !r.usable() {
		l = &ledger{}
	}
	w := l.last(sc.shown)
	state.Calls, state.Attempts, state.AttemptsPerCall = w.rate(Calls), w.rate(Attempts), w.per(Attempts, Calls)
	state.Successes, state.Failures = w.rate(Successes), w.rate(Failures)
	state.Timeouts, state.Refusals = w.rate(Timeouts), w.rate(Refusals)
	state.InFlight, state.Waiting = l.level(InFlight), l.level(Waiting)
	if r.pool != nil {
		state.Pool, state.Mismatch = r.pool.name, string(r.pool.front.mismatch)
	}
	return state
}
