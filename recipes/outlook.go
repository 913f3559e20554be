package recipes

import (
	"cmp"
	"math"
	"slices"
	"time"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

// A lookout gives pools their outlooks. A simulation costs as much as a minute
// of watching, so results are kept, and serve any pool in a like situation.
type lookout struct {
	known []outlook // the latest used first
	next  time.Time // before which a calm pool must wait
}

type outlook struct {
	situation
	forecast.Outlook
}

// A situation is what an outlook depends on.
type situation struct {
	capacity, rate float64 // calls a second
	cap            float64 // by formula; zero while the pool is calm
	callers        forecast.Callers
}

// like allows for the sampling error of a window, which is larger in a storm.
func (s situation) like(o situation) bool {
	within := 0.1
	if s.cap > 0 {
		within = 0.25
	}
	near := func(a, b float64) bool { return math.Abs(a-b) <= within*b }
	return near(s.capacity, o.capacity) && near(s.rate, o.rate) && near(s.cap, o.cap) && near(s.callers.Timeout, o.callers.Timeout) &&
		s.callers.Attempts == o.callers.Attempts && s.callers.KeepReading == o.callers.KeepReading
}

// look sets the outlooks of a round's pools, with at most one simulation. A calm
// pool that has to wait for it keeps the outlook that it had.
func (l *lookout) look(s *Snapshot, had func(pool string) *forecast.Outlook) {
	const kept = 64
	simulated := false
	for i := range s.Pools {
		pool := &s.Pools[i]
		now, ok := situationOf(pool, &s.Node)
		last := had(pool.Name)
		switch at := slices.IndexFunc(l.known, func(o outlook) bool { return now.like(o.situation) }); {
		case !ok:
			*last = forecast.Outlook{}
		case at >= 0:
			found := l.known[at]
			copy(l.known[1:], l.known[:at])
			l.known[0], *last = found, found.Outlook
		case !simulated && (now.cap > 0 || !s.Time.Before(l.next)):
			*last, simulated, l.next = now.simulate(pool), true, s.Time.Add(time.Minute)
			l.known = slices.Insert(l.known[:min(kept, len(l.known))], 0, outlook{now, *last})
		}
		pool.Outlook = *last
	}
}

func situationOf(pool *metrics.Pool, node *metrics.Node) (s situation, ok bool) {
	hints := node.Hints
	s = situation{capacity: pool.Signals[metrics.Capacity], rate: usualCalls(pool)}
	s.callers = forecast.Callers{Timeout: timeoutOf(pool), Attempts: attemptsOf(pool, hints)}
	switch {
	case pool.Queue.Congested() && pool.Retries.Source != 0:
		// A remedy must hold at the load that a node is run at, whatever comes just now.
		s.rate = stats.Least(pool.Usual.Calls, tuning.Busy*s.capacity)
		s.cap, _ = remedy.Advisor{Pool: pool}.CapRange()
		s.callers.Attempts, s.callers.KeepReading = max(s.callers.Attempts, tuning.Attempts), !pool.Conditions.TimingOut
	case node.Elapsed < 2*pool.Judged, pool.Queue.Aftermath, !metrics.Known(pool.Usual.Calls), callersDiffer(pool, hints):
		return s, false
	case len(pool.Callers) > 0 && pool.Callers[0].Counts: // an SDK, which has had no cause to retry yet
		s.callers.Attempts = cmp.Or(s.callers.Attempts, tuning.Attempts)
	}
	return s, pool.Profile != nil && s.callers.Attempts > 1 && s.rate > 0 && metrics.Known(s.capacity+s.cap+s.callers.Timeout)
}

func (s situation) simulate(pool *metrics.Pool) forecast.Outlook {
	model := forecast.NewPool(pool.Profile, forecast.Change{}).Quick()
	out := forecast.Outlook{Rate: s.rate, Callers: s.callers}
	if s.cap == 0 {
		out.Margin = max(1, model.LargestSurge(s.rate, forecast.PlausibleSeconds, s.callers).Value/s.rate)
		return out
	}
	_, least := remedy.Advisor{Pool: pool}.CapRange()
	out.CapShare = model.Ends(s.rate, s.callers, forecast.Cap, forecast.Caps(s.cap, least)) / s.cap
	if pool.Retries.Source == metrics.ProxyRetries {
		out.Budget = model.Ends(s.rate, s.callers, forecast.Budget, forecast.Budgets)
	}
	return out
}
