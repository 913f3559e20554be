// Package facts turns the books and the model of each pool into its signals.
package facts

import (
	"maps"
	"slices"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/model"
)

// A Tracker turns rounds into Nodes. It only runs forward, and its memory is
// bounded by the number of targets.
type Tracker struct {
	keeper *books.Keeper
	pools  map[*books.Pool]*pool
}

// NewTracker returns a Tracker whose hints override any that the rounds carry.
func NewTracker(hints metrics.Hints) *Tracker {
	return &Tracker{keeper: books.NewKeeper(hints), pools: map[*books.Pool]*pool{}}
}

// Step takes in one round.
func (t *Tracker) Step(round metrics.Round) metrics.Node {
	node := t.keeper.Take(round)
	maps.DeleteFunc(t.pools, func(b *books.Pool, _ *pool) bool { return !slices.Contains(t.keeper.Pools, b) })
	for _, b := range t.keeper.Pools {
		if t.pools[b] == nil {
			t.pools[b] = &pool{Pool: b, engines: map[*books.Server]*engine{}, mix: model.NewMix(), capacity: stats.Absent(), course: newCourse()}
		}
	}
	node.Pools = make([]metrics.Pool, len(t.keeper.Pools))
	for i, b := range slices.Backward(t.keeper.Pools) { // prefill before decode, as calls go
		t.pools[b].partner = t.pools[b.Other]
		node.Pools[i] = t.pools[b].step()
	}
	return node
}
