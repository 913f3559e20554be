package ui

import (
	"io"

	"stormtop/recipes"
	"stormtop/ui/internal/plan"
)

// WritePlans writes what each pool can sustain, as text or as one JSON object.
func WritePlans(w io.Writer, plans []recipes.Plan, asJSON bool) error {
	if asJSON {
		return plan.WriteJSON(w, plans)
	}
	return plan.WriteText(w, plans)
}

// WriteLittlesLaw writes a solved Little's law, as text or as one JSON object.
func WriteLittlesLaw(w io.Writer, law recipes.LittlesLaw, asJSON bool) error {
	return plan.WriteLittlesLaw(w, law, asJSON)
}
