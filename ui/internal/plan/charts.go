package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/plot"
	"stormtop/ui/internal/view"
)

// A Curve is one latency against load, from no calls to capacity.
type Curve struct {
	Title           string
	Capacity, Today float64 // calls a second
	points          []forecast.Point
	of              func(forecast.Point) float64
}

// Curves are those of a survey.
func Curves(s *forecast.Survey) []Curve {
	return []Curve{
		{"First token p95", s.Capacity, s.Rate, s.Curve, func(p forecast.Point) float64 { return p.FirstToken.Value }},
		{"Answer p95", s.Capacity, s.Rate, s.Curve, func(p forecast.Point) float64 { return p.Answer.Value }},
	}
}

// At is the seconds at a rate. It is unknown where the curve has risen so far that it would flatten the rest.
func (c Curve) At(rate float64) float64 {
	const tallest = 8
	i := slices.IndexFunc(c.points, func(p forecast.Point) bool { return p.Rate >= rate })
	if i < 0 {
		return math.NaN()
	}
	from, to := c.points[max(0, i-1)], c.points[i]
	seconds := c.of(to)
	if i > 0 {
		seconds -= (c.of(to) - c.of(from)) * (to.Rate - rate) / (to.Rate - from.Rate)
	}
	if seconds > tallest*c.of(c.points[0]) && rate > c.Today {
		return math.NaN()
	}
	return seconds
}

func (c Curve) chart() plot.Chart {
	trace := func(at func(slot, slots int) (lo, hi float64)) func(int) []history.Range {
		return func(slots int) []history.Range {
			ranges := make([]history.Range, slots)
			for i := range ranges {
				lo, hi := at(i, slots-1)
				ranges[i] = history.Range{Lo: float32(lo), Hi: float32(hi)}
			}
			return ranges
		}
	}
	return plot.Chart{
		Title: c.Title, Unit: metrics.Seconds, Ticks: []string{"0", format.Number(c.Capacity / 2), format.Rate(c.Capacity)},
		Series: []plot.Series{
			{Style: view.Cyan, Trace: trace(func(slot, last int) (lo, hi float64) {
				seconds := c.At(c.Capacity * float64(slot) / float64(last))
				return seconds, seconds
			})},
			{Label: "today", Value: "~" + format.Seconds(c.At(c.Today)), Style: view.Yellow, Trace: trace(func(slot, last int) (lo, hi float64) {
				if float64(slot) != math.Round(c.Today/c.Capacity*float64(last)) {
					return math.NaN(), math.NaN()
				}
				return 0 * c.At(c.Today), c.At(c.Today)
			})},
		},
	}
}

// MapTitle says what MapRows show.
func MapTitle(s *forecast.Survey) string {
	if s.Callers == forecast.Patient {
		return "What a burst of sessions leaves: where they evict one another, it lasts. Rows are the usual calls a second, and columns those with the burst."
	}
	return fmt.Sprintf("What a surge of %s leaves, if %s. Rows are the usual calls a second, and columns the surge's.",
		format.Seconds(s.Map.Seconds), Callers(s.Callers))
}

// MapRows are the map as a table, the heaviest load on top, and today's marked.
func MapRows(s *forecast.Survey) [][]string {
	rows := [][]string{{""}}
	for _, surge := range s.Map.Surges {
		rows[0] = append(rows[0], format.Number(surge))
	}
	for i, load := range slices.Backward(s.Map.Loads) {
		row := []string{format.Number(load)}
		if math.Abs(load-s.Rate) < (s.Map.Loads[1]-s.Map.Loads[0])/2 {
			row[0] = "today " + row[0]
		}
		for _, outcome := range s.Map.Outcomes[i] {
			row = append(row, strings.Replace(outcome.String(), "collapses", "evict", 1))
		}
		rows = append(rows, row)
	}
	return rows
}

// Pictures are a survey's curves and map, as lines for a terminal.
func Pictures(s *forecast.Survey, width int, look view.Look) (lines []view.Text) {
	const height, narrowest = 9, 32
	var plotter plot.Plotter
	var charts []view.Part
	for _, c := range Curves(s) {
		charts = append(charts, view.Fill(func(size view.Size) view.Text { return plotter.Draw(c.chart(), size, look) }))
	}
	drawn := view.Columns(view.Size{W: width, H: height}, charts...)
	if width < 2*narrowest {
		drawn = view.Rows(view.Size{W: width, H: 2 * height}, charts...)
	}
	for line := range strings.SplitSeq(string(drawn), "\n") {
		lines = append(lines, view.Text(line))
	}

	lines = append(append(lines, ""), view.Wrap(width, "", view.Plain, MapTitle(s))...)
	styles := map[string]view.Style{"fine": view.Green, "heals": view.Yellow, "fails": view.Magenta, "loops": view.Red, "evict": view.Red}
	const loadWidth, cellWidth = len("today 1000"), len(" heals")
	for _, row := range MapRows(s) {
		line := view.Faint.Text(fmt.Sprintf("%*s ", loadWidth, row[0]))
		step := 1 // a narrow window gets every other column
		if width <= loadWidth+cellWidth*len(s.Map.Surges) {
			step = 2
		}
		for i := 1; i < len(row); i += step {
			style, isOutcome := styles[row[i]]
			if !isOutcome {
				style = view.Faint
			}
			line += style.Text(fmt.Sprintf(" %5.5s", row[i]))
		}
		lines = append(lines, line)
	}
	return lines
}
