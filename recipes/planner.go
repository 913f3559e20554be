package recipes

import (
	"cmp"
	"errors"
	"slices"

	"stormtop/metrics"
	"stormtop/recipes/words"
)

// A Planner keeps, for each pool, the latest moment that shows its capacity, so
// that data which ends idle or down still gives a plan. The zero value is ready.
type Planner struct {
	pools  []words.View
	latest *Snapshot
}

// Observe takes the snapshots in time order.
func (p *Planner) Observe(s *Snapshot) {
	p.latest = s
	for i := range s.Pools {
		pool := s.View(&s.Pools[i])
		switch at := slices.IndexFunc(p.pools, func(kept words.View) bool { return kept.Name == pool.Name }); {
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
	return plansOf(p.pools, p.latest.Hints, goal), nil
}

func plansOf(pools []words.View, hints metrics.Hints, goal Goal) []Plan {
	headroom := func(pool words.View) float64 { return 1 - usualCalls(pool)/pool.Signals[metrics.Capacity] }
	pools = slices.SortedStableFunc(slices.Values(pools), func(p, q words.View) int {
		a, b := headroom(p), headroom(q)
		if metrics.Known(a + b) {
			return cmp.Compare(a, b)
		}
		return cmp.Compare(b, a) // unknown sorts lowest, and belongs last
	})
	const mostSurveyed = 3
	plans := make([]Plan, len(pools))
	for i, pool := range pools {
		goal.Surveyed = goal.Surveyed && i < mostSurveyed
		plans[i] = NewPlan(pool, hints, goal)
	}
	return plans
}
