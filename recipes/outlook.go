package recipes

import (
	"cmp"
	"math"
	"slices"
	"time"

	"stormtop/internal/forecast"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/words"
)

// A Lookout simulates how near calm pools are to a retry loop or a cache collapse. A simulation costs as much
// as a minute of watching, so it runs one a minute at most. The zero value is ready.
type Lookout struct {
	pools map[string]outlook
	next  time.Time
}

type outlook struct {
	forecast.Outlook
	capacity float64
	made     time.Time
	fragile  time.Time // since when it has been
}

// Look adds each pool's outlook to a snapshot that has just been made, and the finding that follows from it.
func (l *Lookout) Look(s *Snapshot) {
	known, stalest := l.pools, -1
	l.pools = make(map[string]outlook, len(known))
	asked := make([]outlook, len(s.Pools))
	for i := range s.Pools {
		now, ok := situationOf(s.View(&s.Pools[i]))
		if !ok {
			continue
		}
		had := known[s.Pools[i].Name]
		if asked[i], l.pools[s.Pools[i].Name] = now, had; !now.like(had) && (stalest < 0 || had.made.Before(known[s.Pools[stalest].Name].made)) {
			stalest = i
		}
	}
	if stalest >= 0 && !s.Time.Before(l.next) {
		pool, o := &s.Pools[stalest], asked[stalest]
		surge := forecast.NewPool(pool.Simulated(), forecast.Change{}).Quick().LargestSurge(o.Rate, forecast.PlausibleSeconds, o.Callers)
		o.Margin, o.made, o.fragile = max(1, surge.Value/o.Rate), s.Time, known[pool.Name].fragile
		l.pools[pool.Name], l.next = o, s.Time.Add(time.Minute)
	}
	for i := range s.Pools {
		name := s.Pools[i].Name
		o, calm := l.pools[name]
		if !calm {
			continue
		}
		c := s.Cases[name]
		c.Outlook = o.Outlook
		if o.Margin > 0 && o.Margin < forecast.Plausible && !c.Incident.Open() && s.PoolVerdict(name) == Healthy {
			o.fragile = cmp.Or(o.fragile, s.Time)
			s.Findings = append(s.Findings, Finding{ID: condition.Fragile, Pool: name, Severity: Info, Confidence: Likely, Since: o.fragile})
		} else {
			o.fragile = time.Time{}
		}
		s.Cases[name], l.pools[name] = c, o
	}
	slices.SortStableFunc(s.Findings, condition.Compare)
}

// like allows for the sampling error of a window.
func (o outlook) like(had outlook) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 0.1*b }
	return near(o.capacity, had.capacity) && near(o.Rate, had.Rate) && o.Callers.Attempts == had.Callers.Attempts &&
		(o.Callers == had.Callers || near(o.Callers.Timeout, had.Callers.Timeout))
}

// situationOf is what a pool's outlook depends on, if it is calm and enough is known.
func situationOf(v words.View) (o outlook, ok bool) {
	hints := v.Node.Hints
	o.capacity, o.Rate = v.Capacity(), v.Load[metrics.MoreCalls].Calm
	o.Callers = forecast.Callers{Timeout: timeoutOf(v.Pool), Attempts: attemptsOf(v.Pool, hints)}
	if len(v.Callers) > 0 && v.Callers[0].Counts { // an SDK, which has had no cause to retry yet
		o.Callers.Attempts = cmp.Or(o.Callers.Attempts, tuning.Attempts)
	}
	calm := v.Node.Elapsed >= 2*v.Judged && !v.Aftermath && v.Profile != nil && o.Rate > 0 && metrics.Known(o.capacity)
	if v.Sessions.Fit > 0 {
		o.Callers = forecast.Patient
		return o, calm
	}
	return o, calm && !callersDiffer(v.Pool, hints) && o.Callers.Attempts > 1 && metrics.Known(o.Callers.Timeout)
}
