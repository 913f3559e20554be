package metrics

import (
	"math"
	"time"
)

// A server keeps the request ledger of one engine. Every request that enters
// leaves by exactly one door, so the counters that it lacks follow from the rest.
type server struct {
	name   string
	source *source
	seenAt time.Time
	latest Server
	ledger ledger
	recent recentHistograms

	lifetime   row // the latest known totals, as the engine counts them
	lastChange row // since the reading before, if it reported in this round
	reported   bool
	leftOut    bool // of its pool's latest entry

	identity         identity
	restartedAt      time.Time
	alternatingUntil float64
	uptime           float64

	watchdog watchdog
	slots    slotCounter
	steps    stepModel
	fullRate float64 // output tokens a second when it was last full
}

func newServer(name string, source *source) *server {
	return &server{name: name, source: source, alternatingUntil: math.Inf(-1), fullRate: Unknown()}
}

// take enters a reading that was rendered at the given ledger time.
func (s *server) take(in *Server, r *Reading, now float64, sc scale, hints Hints) {
	gap := now - s.ledger.now()
	if gap <= 0 {
		return
	}
	unix := float64(r.Time.UnixMilli()) / 1e3
	switch s.identity.follow(&in.Values, unix, gap, sc.interval, s.source.Failures > 0) {
	case restarted:
		s.restartedAt, s.steps, s.slots, s.fullRate = r.Time, stepModel{}, slotCounter{}, Unknown()
		s.ledger.clear()
	case otherReplica:
		s.restartedAt, s.alternatingUntil = time.Time{}, now+max(3*sc.window, 20*sc.interval)
		s.ledger.clear()
	case sameProcess:
		if sc.breaks(gap) {
			s.ledger.clear()
		}
	}
	totals := totalsOf(in, hints)
	if s.ledger.empty() {
		s.lifetime, s.recent, s.watchdog, gap = totals, nil, watchdog{}, 0
		s.latest = *in
	}

	before, change := s.lifetime, &s.lastChange
	*change = s.lifetime.advance(&totals)
	s.balance(change, &before, in.Quirks, sc)
	s.integrate(change, &before, in, gap)
	s.watchdog.observe(change, &s.latest.Values, in, now)
	s.slots.observe(&in.Values)
	s.steps.observe(change, &s.latest.Values, gap, sc)

	s.ledger.add(now, change, 4*sc.window)
	s.recent.add(now, &in.Histograms, sc.shown)
	s.latest, s.reported, s.uptime = *in, true, unix-in.Values[BornAt]
}

// totalsOf lays a reading out in ledger columns.
func totalsOf(in *Server, hints Hints) row {
	totals := rowOf(&in.Values)
	for d := range distributionCount {
		if h := &in.Histograms[d]; Known(h.count()) {
			totals[sumOf(d)], totals[countOf(d)] = h.Sum, h.count()
		}
	}
	computed := &in.Histograms[ComputedPromptSize]
	totals[tinyPrefills], totals[smallPrefills] = computed.atEdge(tinyPrefill), computed.atEdge(smallPrefill)
	if hints.ClientTimeout > 0 {
		totals[lateFinishes], totals[surelyLate] = in.Histograms[RequestTime].above(hints.ClientTimeout.Seconds())
	}
	return totals
}

// balance fills in arrivals and abandonment, in engine requests:
//
//	arrived = finished + abandoned + Δ(waiting + running)
//
// Counters and gauges are read a moment apart, so either can dip below zero
// for one reading; the next makes up for it.
func (s *server) balance(change, before *row, quirks Quirks, sc scale) {
	moved := func(gauge Role) float64 { return change[gauge] - before[gauge] }
	switch {
	case quirks&AbortsInHistograms != 0:
		change[abandoned] = change[Aborts]
	case Known(change[Responses]):
		hangUps := change[Responses] - change[FinishedCalls]
		change[abandoned] = hangUps*samplesPerCall(s.ledger.last(2*sc.window), &s.lifetime) + firstKnown(change[Aborts], 0)
	default: // sees only those who leave while running
		change[abandoned] = change[Starts] - change[Finishes] - moved(Running)
	}
	change[arrived] = firstKnown(change[Accepted], change[Finishes]+firstKnown(change[abandoned], 0)+moved(Waiting)+moved(Running))
}

// samplesPerCall is the mean of the request parameter n.
func samplesPerCall(recent span, lifetime *row) float64 {
	return max(1, firstKnown(recent.per(FinishedSamples, FinishedCalls), ratio(lifetime[FinishedSamples], lifetime[FinishedCalls]), 1))
}

// integrate fills in the columns that accumulate over the seconds since the last reading.
func (s *server) integrate(change, before *row, in *Server, seconds float64) {
	after := &in.Values
	integrateGauges(change, before, seconds)

	change[fullSeconds], change[fullTokens] = 0, 0
	if isFull(&s.latest) && isFull(in) {
		change[fullSeconds], change[fullTokens] = seconds, change[OutputTokens]
	}

	// Requests in the batch with no open call. Stale gauges look the same, but generate nothing.
	n := max(1, firstKnown(ratio(after[FinishedSamples], after[FinishedCalls]), 1))
	orphans := min(before[Running]-n*before[InFlight], after[Running]-n*after[InFlight])
	if change[OutputTokens] == 0 {
		orphans = min(orphans, 0)
	}
	change[orphanArea] = max(0, orphans) * seconds
}

func integrateGauges(change, before *row, seconds float64) {
	area := func(gauge Role) float64 {
		return (firstKnown(before[gauge], change[gauge]) + change[gauge]) / 2 * seconds
	}
	change[waitingArea], change[runningArea] = area(Waiting), area(Running)
	change[inFlightArea], change[kvArea] = area(InFlight), area(KVUsage)
}

// isFull reports whether requests wait for capacity on every rank.
func isFull(s *Server) bool {
	for _, rank := range s.Ranks {
		if rank.Waiting == 0 {
			return false
		}
	}
	return s.Values[Waiting]-firstKnown(s.Values[Deferred], 0) > 0 && s.Values[Running] > 0
}

func (s *server) alternating() bool { return s.ledger.now() < s.alternatingUntil }

// usable reports whether the server's latest reading describes it now.
func (s *server) usable() bool { return !s.source.Stale && !s.alternating() && !s.ledger.empty() }

func (s *server) describe(sc scale, hints Hints) Engine {
	e := Engine{Name: s.name, Target: s.source.Target, Signals: NoSignals(), RestartedAt: s.restartedAt, Alternating: s.alternating()}
	if !s.usable() {
		return e
	}
	e.Ranks, e.Uptime = s.latest.Ranks, duration(s.uptime)
	e.Silence = s.watchdog.silence(s, sc)

	signals, shown := &e.Signals, s.ledger.last(sc.shown)
	signals.setFlows(shown, samplesPerCall(shown, &s.lifetime))
	signals.setGauges(&s.latest.Values, len(e.Ranks))
	signals[Slots] = s.slotLimit(hints)
	signals[Slowdown] = s.steps.slowdown(&s.ledger, sc)
	s.watchdog.correct(signals, e.Silence)

	var firstToken Histogram
	s.recent.mergeInto(&firstToken, FirstTokenTime)
	signals[FirstTokenP95] = firstToken.quantile(0.95)
	signals.dropInfinite()
	return e
}
