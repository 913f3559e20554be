package recipes

import (
	"cmp"
	"slices"
	"time"

	"stormtop/metrics"
)

// A Monitor diagnoses rounds in time order. It owns all state and does no I/O.
type Monitor struct {
	tracker *metrics.Tracker
	pools   map[string]*docket
}

// A docket is the standing of every recipe for one pool.
type docket struct {
	cases    []standing // in the table's order
	seenWell bool       // so whatever is found now began while we were looking
}

type standing struct {
	finding  Finding // zero if it is not active
	lastTrue time.Time
}

// NewMonitor returns a Monitor whose hints override any that the rounds carry.
func NewMonitor(hints metrics.Hints) *Monitor {
	return &Monitor{tracker: metrics.NewTracker(hints), pools: map[string]*docket{}}
}

// Step takes in one round.
func (m *Monitor) Step(round metrics.Round) *Snapshot {
	s := &Snapshot{Node: m.tracker.Step(round)}
	for i := range s.Pools {
		pool := &s.Pools[i]
		d := m.pools[pool.Name]
		if d == nil {
			d = &docket{cases: make([]standing, len(table))}
			m.pools[pool.Name] = d
		}
		s.Findings = append(s.Findings, d.judge(view{Pool: pool, node: &s.Node})...)
	}
	m.forgetGonePools(s)
	s.sortWorstFirst()
	return s
}

func (d *docket) judge(v view) []Finding {
	now, t := v.node.Time, &trial{view: v}
	for i, r := range table {
		c := &d.cases[i]
		t.active = c.finding.ID != ""
		switch ruling := r.judge(t); {
		case ruling.severity != 0:
			if !t.active {
				c.finding = Finding{ID: r.ID, Pool: v.Name, Since: now, Earlier: !d.seenWell}
			}
			c.finding.Severity, c.finding.Confidence, c.lastTrue = ruling.severity, ruling.confidence, now
		case r.prompt || v.Window == 0 || now.Sub(c.lastTrue) > v.hold():
			c.finding = Finding{}
		}
		if c.finding.ID != "" {
			t.findings = append(t.findings, c.finding)
		}
	}
	d.seenWell = d.seenWell || len(t.findings) == 0 && v.Window >= v.hold() && !v.Queue.Aftermath && !v.silent()
	return t.findings
}

func (m *Monitor) forgetGonePools(s *Snapshot) {
	if len(m.pools) == len(s.Pools) {
		return
	}
	kept := make(map[string]*docket, len(s.Pools))
	for i := range s.Pools {
		kept[s.Pools[i].Name] = m.pools[s.Pools[i].Name]
	}
	m.pools = kept
}

func (s *Snapshot) sortWorstFirst() {
	slices.SortStableFunc(s.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(recipeIndex(a.ID), recipeIndex(b.ID)))
	})
	if len(s.Pools) < 2 {
		return
	}
	rank := make(map[string]int, len(s.Pools))
	for i := range s.Pools {
		rank[s.Pools[i].Name] = len(s.Findings) + slices.Index([]string{Unknown, Healthy, Idle}, s.viewOf(&s.Pools[i]).quietVerdict())
	}
	for i, f := range slices.Backward(s.Findings) {
		rank[f.Pool] = i
	}
	slices.SortStableFunc(s.Pools, func(a, b metrics.Pool) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
}
