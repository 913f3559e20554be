// Package plan formats capacity plans, for the command and the dashboard alike.
package plan

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

// A Row is one result: its name, its value and what it means.
type Row struct{ Label, Value, Note string }

// Rows are the results that need no simulation.
func Rows(p recipes.Plan) []Row {
	if !metrics.Known(p.Capacity) {
		return []Row{{"Capacity", "unknown", between(p)}}
	}
	basis := "never seen full"
	if p.Observed {
		basis = "seen full"
	}
	var s Section
	s.add(true, "Capacity", "~"+format.Rate(p.Capacity), between(p)+", "+basis)
	s.add(p.Limit != "", "Binding limit", string(p.Limit), "")
	s.add(metrics.Known(p.Sessions), "Sessions", "~"+format.Count(p.Sessions), "fit in the KV cache")
	s.add(metrics.Known(p.ColdCapacity), "Once evicted", "~"+format.Rate(p.ColdCapacity), "can be served, with more open than fit")
	s.add(p.Headroom >= 0, "Headroom", format.Share(p.Headroom), "calls come at "+format.Rate(p.Calls))
	s.add(p.Headroom < 0, "Headroom", "none", fmt.Sprintf("calls come at %s, %s over", format.Rate(p.Calls), format.Share(-p.Headroom)))
	s.add(metrics.Known(p.TippingQueue), "Timeouts start", "~"+format.Count(p.TippingQueue)+" waiting", "callers give up after "+format.Seconds(p.Timeout))
	s.add(metrics.Known(p.HealingRate) && p.Attempts > 1, "Heals by itself", "under "+format.Rate(p.HealingRate), fmt.Sprintf("even if every call makes %d attempts", p.Attempts))
	return s.Rows
}

func between(p recipes.Plan) string {
	if !metrics.Known(p.Low + p.High) {
		return ""
	}
	return format.Number(p.Low) + " to " + format.Number(p.High) + " calls a second"
}

// WriteText writes each plan as small tables, and its survey's pictures in ASCII.
func WriteText(w io.Writer, plans []recipes.Plan) error {
	const indent, width = "  ", 78
	var text strings.Builder
	table := func(rows []Row) {
		for _, row := range rows {
			lead := fmt.Sprintf("%s%-16s %-12s ", indent, row.Label, row.Value)
			note := strings.TrimLeft(format.Wrap(row.Note, strings.Repeat(" ", len(lead))), " ")
			text.WriteString(strings.TrimRight(lead+note, " ") + "\n")
		}
	}
	for i, p := range plans {
		if i > 0 {
			text.WriteString("\n")
		}
		text.WriteString(format.Clean(p.Pool) + "\n")
		sections := Simulated(p)
		table(append(Rows(p), sections[0].Rows...))
		if p.Survey != nil {
			text.WriteString("\n")
			for _, line := range Pictures(p.Survey, width, view.Look{}) {
				text.WriteString(strings.TrimRight(indent+ansi.Strip(view.Look{}.Show(line)), " ") + "\n")
			}
		}
		for _, section := range sections[1:] {
			text.WriteString("\n" + format.Wrap(section.Title, indent) + "\n")
			table(section.Rows)
		}
		for _, need := range p.Needs {
			text.WriteString("\n" + format.Wrap(need, indent) + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
