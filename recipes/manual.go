package recipes

import (
	"stormtop/metrics"
	"stormtop/recipes/internal/diagnose"
)

// Manual describes every diagnosis.
func Manual() []Entry { return diagnose.Manual() }

// A Possibility says whether one page is enough for a diagnosis.
type Possibility struct {
	ID      string
	Missing string // what to switch on or add; empty if nothing
}

// Possible says which diagnoses a page like this one supports by itself.
func Possible(r metrics.Reading) (all []Possibility) {
	for _, entry := range diagnose.Manual() {
		all = append(all, Possibility{entry.ID, diagnose.Missing(entry.ID, &r)})
	}
	return all
}
