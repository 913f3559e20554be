package recipes

import (
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// Manual describes every diagnosis.
func Manual() []Entry { return words.Manual() }

// A Possibility says whether one page is enough for a diagnosis.
type Possibility struct {
	ID      string
	Missing string // what to switch on or add; empty if nothing
}

// Possible says which diagnoses a page like this one supports by itself.
func Possible(r metrics.Reading) (all []Possibility) {
	for _, entry := range words.Manual() {
		all = append(all, Possibility{entry.ID, words.Missing(entry.ID, &r)})
	}
	return all
}
