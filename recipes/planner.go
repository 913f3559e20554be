package recipes

import (
	"cmp"
	"errors"
	"slices"

	"stormtop/metrics"
)

// A Planner keeps, for each pool, the latest moment that shows its capacity, so
// that data which ends idle or down still gives a plan. The zero value is ready.
type Planner struct {
	pools  []*metrics.Pool
	latest *Snapshot
}

// Observe takes the snapshots in time order.
func (p *Planner) Observe(s *Snapshot) {
	p.latest = s
	for i := range s.Pools {
		pool := &s.Pools[i]
		switch at := slices.IndexFunc(p.pools, func(kept *metrics.Pool) bool { return kept.Name == pool.Name }); {
		case at < 0:
			p.pools = append(p.pools, pool)
		case metrics.Known(pool.Signals[metrics.Capacity]) || !metrics.Known(p.pools[at].Signals[metrics.Capacity]):
			p.pools[at] = pool
		}
	}
}

// Plans has a plan for each pool, the one with the least headroom first.
func (p *Planner) Plans(goal Goal) ([]Plan, error) {
	switch {
	case p.latest == nil:
		return nil, errors.New("no target answered")
	case len(p.pools) == 0:
		return nil, errors.New(p.latest.Headline().Summary)
	}
	plans := make([]Plan, len(p.pools))
	for i, pool := range p.pools {
		plans[i] = NewPlan(pool, p.latest.Hints, goal)
	}
	slices.SortStableFunc(plans, func(a, b Plan) int {
		if metrics.Known(a.Headroom + b.Headroom) {
			return cmp.Compare(a.Headroom, b.Headroom)
		}
		return cmp.Compare(b.Headroom, a.Headroom) // unknown sorts lowest, and belongs last
	})
	return plans, nil
}
