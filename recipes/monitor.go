package recipes

import (
	"cmp"
	"slices"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/metrics/facts"
	"stormtop/recipes/words"
)

// A Monitor diagnoses rounds in time order. It owns all state and does no I/O.
type Monitor struct {
	tracker *facts.Tracker
	pools   map[string]*watched
	lookout lookout
}

type watched struct {
	words.Course
	outlook forecast.Outlook
}

// NewMonitor returns a Monitor whose hints override any that the rounds carry.
func NewMonitor(hints metrics.Hints) *Monitor {
	return &Monitor{tracker: facts.NewTracker(hints), pools: map[string]*watched{}}
}

// Step takes in one round.
func (m *Monitor) Step(round metrics.Round) *Snapshot {
	s := &Snapshot{Node: m.tracker.Step(round)}
	m.lookout.look(s, func(pool string) *forecast.Outlook { return &m.watching(pool).outlook })
	for i := range s.Pools {
		pool := &s.Pools[i]
		s.Findings = append(s.Findings, m.watching(pool.Name).Step(pool, &s.Node)...)
	}
	m.forgetGonePools(s)
	s.sortWorstFirst()
	return s
}

func (m *Monitor) watching(pool string) *watched {
	if m.pools[pool] == nil {
		m.pools[pool] = new(watched)
	}
	return m.pools[pool]
}

func (m *Monitor) forgetGonePools(s *Snapshot) {
	if len(m.pools) == len(s.Pools) {
		return
	}
	kept := make(map[string]*watched, len(s.Pools))
	for i := range s.Pools {
		kept[s.Pools[i].Name] = m.pools[s.Pools[i].Name]
	}
	m.pools = kept
}

func (s *Snapshot) sortWorstFirst() {
	slices.SortStableFunc(s.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(words.Rank(a.ID), words.Rank(b.ID)))
	})
	if len(s.Pools) < 2 {
		return
	}
	rank := make(map[string]int, len(s.Pools))
	for i := range s.Pools {
		rank[s.Pools[i].Name] = len(s.Findings) + slices.Index([]string{Unknown, Healthy, Idle}, words.View{Pool: &s.Pools[i], Node: &s.Node}.QuietVerdict())
	}
	for i, f := range slices.Backward(s.Findings) {
		if words.Leads(f.ID) {
			rank[f.Pool] = i
		}
	}
	slices.SortStableFunc(s.Pools, func(a, b metrics.Pool) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
}
