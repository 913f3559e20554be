// Package facts is the third stage. From a pool's books and model it works out
// this round's signals, the terms of its load, its running totals, and the sign
// of each symptom. It reaches no verdict.
package facts

import (
	"cmp"

	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/model"
)

// A Tracker runs the books, the model and the facts on each round. It only runs
// forward, and its memory is bounded by the number of targets.
type Tracker struct {
	keeper *books.Keeper
	pools  map[string]*pool
}

// NewTracker returns a Tracker whose hints override any that the rounds carry.
func NewTracker(hints metrics.Hints) *Tracker { return &Tracker{keeper: books.NewKeeper(hints)} }

// Step takes in one round.
func (t *Tracker) Step(round metrics.Round) metrics.Node {
	node, known := t.keeper.Take(round), t.pools
	t.pools = make(map[string]*pool, len(t.keeper.Pools))
	for _, b := range t.keeper.Pools {
		p := cmp.Or(known[b.Name], &pool{})
		if p.Pool != b {
			*p = pool{Pool: b, model: model.NewPool(b), course: newCourse(), usualShare: map[string]map[string]float64{}, totals: p.totals}
		}
		t.pools[b.Name] = p
		p.model.Update()
	}
	node.Pools = make([]metrics.Pool, len(t.pools))
	for i, b := range t.keeper.Pools {
		p := t.pools[b.Name]
		if p.partner = nil; b.Other != nil {
			p.partner = t.pools[b.Other.Name]
		}
		node.Pools[i] = p.step(round.Time)
	}
	return node
}

// Observe files a pool's latest round as calm or troubled. It is the one thing that
// a later stage tells an earlier one, since trouble must not be learnt as the usual.
func (t *Tracker) Observe(name string, troubled bool) {
	p := t.pools[name]
	if p.Entered() {
		p.Books.Observe(troubled || p.Side == metrics.PrefillSide && p.Other != nil && p.Other.Books.Troubled())
	}
}
