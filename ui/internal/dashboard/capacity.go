package dashboard

import (
	"fmt"

	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/plan"
)

// drawCapacity shows what `stormtop capacity` would say at this moment, above the load so far.
func (f *frame) drawCapacity(box canvas.Box) {
	if len(f.scope.Pools) == 0 {
		drawNoEngine(box)
		return
	}
	p := recipes.NewPlan(f.pool, f.snapshot.Hints, recipes.Goal{})
	width := min(box.W, proseWidth)
	var lines []canvas.Line
	for _, row := range plan.Rows(p) {
		result := canvas.Plain.Text(fmt.Sprintf("%-16s", row.Label)).Add(canvas.Bold, fmt.Sprintf("%-12s ", row.Value))
		switch {
		case row.Note == "":
			lines = append(lines, result)
		case width < 60:
			lines = append(append(lines, result), canvas.Wrap(width, canvas.Plain.Text("  "), canvas.Faint, row.Note)...)
		default:
			lines = append(lines, canvas.Wrap(width, result, canvas.Faint, row.Note)...)
		}
	}
	for _, need := range p.Needs {
		lines = append(lines, canvas.Wrap(width, nil, accent, need)...)
	}
	const usualRows, shortestChart = 8, 7
	if rows := max(len(lines), usualRows) + 1; box.H-rows >= shortestChart {
		f.drawSignals(box.CutBottom(box.H-rows), f.subject, requestsPanel, runningPanel, waitPanel, cachePanel, stepPanel, tokensPanel)
	}
	f.lists[capacityScreen].drawText(box, lines)
}
