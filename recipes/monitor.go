package recipes

import (
	"cmp"
	"slices"

	"stormtop/metrics"
	"stormtop/metrics/facts"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
)

// A Monitor runs the stages of the core on rounds in time order. It owns all state, and does no I/O and no simulation.
type Monitor struct {
	tracker *facts.Tracker
	pools   map[string]*watched
}

type watched struct {
	course    condition.Course
	incidents incident.Log
	view      *condition.View
}

// NewMonitor returns a Monitor whose hints override any that the rounds carry.
func NewMonitor(hints metrics.Hints) *Monitor { return &Monitor{tracker: facts.NewTracker(hints)} }

// Step takes in one round.
func (m *Monitor) Step(round metrics.Round) *Snapshot {
	s, known := &Snapshot{Node: m.tracker.Step(round)}, m.pools
	s.Cases, m.pools = make(map[string]Case, len(s.Pools)), make(map[string]*watched, len(s.Pools))
	for i := range s.Pools {
		pool := &s.Pools[i]
		w := cmp.Or(known[pool.Name], &watched{})
		m.pools[pool.Name], w.view = w, w.course.Notice(pool, &s.Node)
		m.tracker.Observe(pool.Name, w.view.Troubled())
	}
	for i := range s.Pools {
		pool := &s.Pools[i]
		w, other := m.pools[pool.Name], cmp.Or(m.pools[pool.OtherSide], &watched{})
		found := w.course.Judge(w.view, other.view)
		c := Case{Condition: w.view.Condition}
		c.Incident, c.Advice, found = w.incidents.Step(w.view, found, w.course.SeenWell)
		s.Cases[pool.Name], s.Findings = c, append(s.Findings, found...)
	}
	s.sortWorstFirst()
	return s
}

func (s *Snapshot) sortWorstFirst() {
	slices.SortStableFunc(s.Findings, condition.Compare)
	if len(s.Pools) < 2 {
		return
	}
	rank := make(map[string]int, len(s.Pools))
	for i := range s.Pools {
		rank[s.Pools[i].Name] = len(s.Findings) + slices.Index([]string{Unknown, Healthy, Idle}, s.View(&s.Pools[i]).QuietVerdict())
	}
	for i, f := range slices.Backward(s.Findings) {
		if f.Leads() {
			rank[f.Pool] = i
		}
	}
	slices.SortStableFunc(s.Pools, func(a, b metrics.Pool) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
}
