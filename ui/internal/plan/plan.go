// Package plan formats capacity plans, for the command and the dashboard alike.
package plan

import (
	"fmt"
	"io"
	"math"
	"strings"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// A Row is one result: its name, its value and what it means.
type Row struct{ Label, Value, Note string }

// Rows are the results that the plan could work out.
func Rows(p recipes.Plan) []Row {
	if !metrics.Known(p.Capacity) {
		return []Row{{"Capacity", "unknown", between(p)}}
	}
	basis := "extrapolated, never seen full"
	if p.Observed {
		basis = "observed on a full engine"
	}
	rows := []Row{{"Capacity", "~" + format.Rate(p.Capacity), between(p) + ", " + basis}}
	add := func(known bool, label, value, note string) {
		if known {
			rows = append(rows, Row{label, value, note})
		}
	}
	wait := format.Seconds(p.MaxWait.Seconds())
	add(p.Limit != "", "Binding limit", string(p.Limit), "")
	add(p.Headroom >= 0, "Headroom", format.Share(p.Headroom), "calls come at "+format.Rate(p.Calls))
	add(p.Headroom < 0, "Headroom", "none", fmt.Sprintf("calls come at %s, %s over", format.Rate(p.Calls), format.Share(-p.Headroom)))
	add(metrics.Known(p.RateForWait), "Safe rate", "~"+format.Rate(p.RateForWait), "95% of calls wait under "+wait)
	add(metrics.Known(p.Replicas), "Replicas", format.Count(p.Replicas), fmt.Sprintf("for %s at that wait; now %d", format.Rate(p.Rate), p.Engines))
	add(metrics.Known(p.TippingQueue), "Timeouts start", "~"+format.Count(p.TippingQueue)+" waiting", "callers give up after "+format.Seconds(p.Timeout))
	add(metrics.Known(p.HealingRate), "Heals by itself", "under "+format.Rate(p.HealingRate), fmt.Sprintf("even if every call makes %d attempts", p.Attempts))
	add(metrics.Known(p.LongestStall), "Longest stall", "~"+format.Seconds(p.LongestStall), "a longer one can start a retry loop")
	add(math.IsInf(p.LongestStall, 1), "Longest stall", "any", "at today's rate it always heals")
	return rows
}

func between(p recipes.Plan) string {
	if !metrics.Known(p.Low + p.High) {
		return ""
	}
	return format.Number(p.Low) + " to " + format.Number(p.High) + " calls a second"
}

// WriteText writes each plan as a small table.
func WriteText(w io.Writer, plans []recipes.Plan) error {
	var text strings.Builder
	for i, p := range plans {
		if i > 0 {
			text.WriteString("\n")
		}
		text.WriteString(format.Clean(p.Pool) + "\n")
		for _, row := range Rows(p) {
			text.WriteString(strings.TrimRight(fmt.Sprintf("  %-16s %-12s %s", row.Label, row.Value, row.Note), " ") + "\n")
		}
		for _, need := range p.Needs {
			text.WriteString("\n" + format.Wrap(need, "  ") + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
