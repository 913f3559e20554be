package recipes

import (
	"cmp"
	"math"
	"slices"

	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// A Pair is one pool in two stories. Either side may be nil.
type Pair struct {
	Before, After *PoolStory
	Gravest       [2]*IncidentStory // of each; nil if it had none
	Outcome       Outcome           // empty if it cannot be told
}

// An Outcome is how callers fared after, against before. JSON uses these strings.
type Outcome string

// The outcomes.
const Better, Alike, Worse Outcome = "better", "alike", "worse"

// Compare matches pools by name. Lone pools match whatever their names, since a log names no model.
func Compare(before, after *Story) (all []Pair) {
	for i := range before.Pools {
		all = append(all, Pair{Before: &before.Pools[i]})
	}
	for i := range after.Pools {
		pool := &after.Pools[i]
		at := slices.IndexFunc(all[:len(before.Pools)], func(p Pair) bool {
			return p.Before.Name == pool.Name || len(before.Pools) == 1 && len(after.Pools) == 1
		})
		if at < 0 {
			all = append(all, Pair{After: pool})
			continue
		}
		p := &all[at]
		p.After, p.Gravest = pool, [2]*IncidentStory{before.gravest(p.Before.Name), after.gravest(pool.Name)}
		if (p.Gravest[0] != nil || !before.Inconclusive) && (p.Gravest[1] != nil || !after.Inconclusive) {
			p.Outcome = [...]Outcome{Better, Alike, Worse}[1+p.worse()]
		}
	}
	return all
}

// worse goes by the share of calls lost where both are counted, and otherwise by the incidents.
func (p *Pair) worse() int {
	lost := func(t metrics.Totals) float64 {
		if t.Coverage(t.Lost) < words.MostOfTheTime || t.Inflated() {
			return metrics.Unknown()
		}
		return t.Lost.Of(t.Calls)
	}
	if rise := lost(p.After.Totals) - lost(p.Before.Totals); math.Abs(rise) > tuning.Noticeable {
		return cmp.Compare(rise, 0)
	}
	return cmp.Compare(p.Gravest[1].gravity(), p.Gravest[0].gravity())
}

// gravity is the severity, and more for an incident that sustained itself. No incident has none.
func (in *IncidentStory) gravity() Severity {
	switch {
	case in == nil || in.Main.Severity == Info:
		return 0
	case in.Loop:
		return Critical + 1
	}
	return in.Main.Severity
}

func graver(a, b *IncidentStory) int {
	return cmp.Or(cmp.Compare(b.gravity(), a.gravity()), cmp.Compare(b.Span().Length(), a.Span().Length()))
}

func (s *Story) gravest(pool string) (worst *IncidentStory) {
	for i := range s.Incidents {
		if in := &s.Incidents[i]; in.Pool == pool && (worst == nil || graver(in, worst) < 0) {
			worst = in
		}
	}
	return worst
}
