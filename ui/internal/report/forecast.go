package report

import (
	"fmt"
	"math"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/plan"
)

// tellRerun says how the incident went in simulation, as it was and with each change.
func (t *teller) tellRerun(a *forecast.Answer) {
	if a == nil || a.Outcome == forecast.Untold {
		return
	}
	simulated := fmt.Sprintf("Simulated again: %s.", plan.Scenario(a.Scenario, a.Change))
	if len(a.Fixes) == 0 {
		t.paragraph("", simulated, "That did not go as the incident did, so no change was tried on it.")
		return
	}
	fixes := plan.Fixes("Any one of these prevents that:", a.Fixes)[0]
	t.paragraph("", simulated, fmt.Sprintf("~%s of the calls in the first %s fail, and it %s.", format.Share(a.FailedShare.Value), format.Seconds(a.Seconds), a.Outcome), fixes.Title)
	t.list(mapped(fixes.Rows, sentenceOf))
}

func sentenceOf(row plan.Row) string {
	if row.Note == "" {
		return row.Label + ": " + row.Value + "."
	}
	return fmt.Sprintf("%s: %s (%s).", row.Label, row.Value, row.Note)
}

func (t *teller) tellPlans(plans []recipes.Plan) {
	for _, p := range plans {
		t.heading(2, "What "+p.Pool+" can take")
		sections := plan.Simulated(p)
		t.list(mapped(append(plan.Rows(p), sections[0].Rows...), sentenceOf))
		t.Blocks = append(t.Blocks, block{Chart: curveChart(plan.Curves(p.Survey))})
		t.paragraph("", plan.MapTitle(p.Survey))
		t.Blocks = append(t.Blocks, block{Rows: plan.MapRows(p.Survey), Shaded: true})
		for _, section := range sections[1:] {
			t.paragraph("", section.Title)
			t.list(mapped(section.Rows, sentenceOf))
		}
		t.paragraph("", p.Needs...)
	}
}

func curveChart(curves []plan.Curve) *chart {
	const steps, height = 100, 100
	c := &chart{Width: chartWidth, Left: plotLeft, Right: plotRight, Height: laneHeight, Label: "Latency against load", Caption: "Simulated at steady rates, up to capacity."}
	capacity, today := curves[0].Capacity, curves[0].Today
	x := func(share float64) float64 { return math.Round(plotLeft + share*(plotRight-plotLeft)) }
	for _, curve := range curves {
		var seconds []float64
		for i := 0.0; metrics.Known(curve.At(capacity * i / steps)); i++ {
			seconds = append(seconds, curve.At(capacity*i/steps))
		}
		highest := 0.0
		for _, v := range seconds {
			highest = max(highest, v)
		}
		p, y := c.newPanel(curve.Title+", seconds", height, roundUp(highest), format.Number)
		path, pen := "", "M"
		for i, v := range seconds {
			path, pen = path+fmt.Sprintf("%s%v %.1f", pen, x(float64(i)/steps), y(v)), "L"
		}
		p.Lines = []line{{Key: label{X: plotLeft + 200, Y: p.Title.Y, Text: "today ~" + format.Seconds(curve.At(today))}, Path: path}}
		c.Panels = append(c.Panels, p)
	}
	c.Bottom, c.Height = c.Height, c.Height+axisHeight
	for share := 0.0; share < 1; share += 0.125 {
		c.Ticks = append(c.Ticks, label{X: x(share), Y: c.Bottom, Text: format.Rate(share * capacity)})
	}
	if today < capacity {
		c.Marks = []label{{X: x(today / capacity), Text: "today", Detail: format.Rate(today), Flipped: today > capacity/2}}
	}
	return c
}
