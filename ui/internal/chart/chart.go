// Package chart draws traces as line charts and sparklines. What is unknown
// is left blank, so a gap in the data is a gap on the screen.
package chart

import (
	"math"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

// A Chart is a title with a legend, a plot, and a time axis.
type Chart struct {
	Title  string
	Unit   metrics.Unit
	Floor  float64  // the scale reaches at least this high, so that noise looks small
	Series []Series // where they coincide, the first is shown
	Ticks  []string // labels of the time axis, evenly spaced from end to end
}

// A Series is one line of a chart.
type Series struct {
	Label string
	Value string // the present value, for the legend
	Style canvas.Style
	Limit bool // drawn dotted
	Trace func(slots int) []history.Range
}

// The plot starts after a label of four cells and the axis.
const gutter = 5

// Without colour or braille, series are told apart by these marks.
const marks, limitMark = "*+#%@", '-'

// Draw fills the box with the chart.
func (c Chart) Draw(box canvas.Box, look canvas.Look) {
	if box.H < 4 || box.W < gutter+8 {
		return
	}
	heading, axis := box.CutTop(1), box.CutBottom(1)
	labels := box.CutLeft(gutter)
	plot := newPlot(box, look.Unicode && (look.Colour || len(c.Series) == 1))

	traces := make([][]history.Range, len(c.Series))
	var shown, valued []canvas.Line
	for i, s := range c.Series {
		traces[i] = s.Trace(plot.width)
		if !metrics.Known(history.Peak(traces[i])) {
			continue
		}
		key := s.Style.Text(s.Label)
		if !plot.braille && s.Label != "" {
			key = s.Style.Text(string(c.mark(i)) + s.Label)
		}
		shown, valued = append(shown, key), append(valued, canvas.Join(" ", key, canvas.Plain.Text(s.Value)))
	}
	c.drawHeading(heading, canvas.Join("  ", valued...), shown)
	c.drawTimeAxis(axis)

	plot.scale = scaleFor(c.Unit, c.Floor, traces)
	c.drawValueAxis(labels, plot.scale, len(shown) > 0)
	for i, trace := range traces {
		plot.add(i, trace, c.Series[i].Limit, c.mark(i))
	}
	plot.draw(c.Series)
	if len(shown) == 0 {
		const message = "no data"
		box.Put((box.W-len(message))/2, box.H/2, canvas.Faint.Text(message))
	}
}

func (c Chart) mark(i int) rune {
	if c.Series[i].Limit {
		return limitMark
	}
	return rune(marks[i%len(marks)])
}

// drawHeading gives the legend its values only if they would still fit at
// their longest, so that it does not flicker between its two forms.
func (c Chart) drawHeading(box canvas.Box, valued canvas.Line, keys []canvas.Line) {
	const longestValue = len(" ~10.4/s")
	x := box.Put(0, 0, canvas.Bold.Text(c.Title)) + 1
	switch spaced := canvas.Join("  ", keys...); {
	case x+1+spaced.Width()+longestValue*len(keys) <= box.W:
		box.Put(x+1, 0, valued)
	case x+1+canvas.Join(" ", keys...).Width() <= box.W:
		box.Put(x+1, 0, canvas.Join(" ", keys...))
	default:
		box.Put(x, 0, canvas.Fit(box.W-x, " ", keys...))
	}
}

func (c Chart) drawValueAxis(box canvas.Box, scale scale, labelled bool) {
	for y := range box.H {
		box.Set(gutter-1, y, '│', canvas.Faint)
	}
	if !labelled {
		return
	}
	label := func(y int, v float64) {
		box.PutRight(y, canvas.Faint.Text(axisLabel(c.Unit, v)+"┤"))
	}
	label(0, scale.hi)
	label(box.H-1, scale.lo)
	if box.H >= 5 {
		label(box.H/2, (scale.lo+scale.hi)/2)
	}
}

// axisLabel writes a round number in at most four cells.
func axisLabel(unit metrics.Unit, v float64) string {
	switch {
	case v == 0:
		return "0"
	case unit == metrics.Share:
		return format.Share(v)
	case unit == metrics.Seconds && v < 0.1:
		return format.Seconds(v)
	case unit == metrics.Seconds && v < 1000:
		return axisLabel(metrics.Count, v) + "s"
	case math.Abs(v) < 1:
		return format.Number(v)
	}
	return strings.Replace(format.Number(v), ".0", "", 1)
}

func (c Chart) drawTimeAxis(box canvas.Box) {
	box.Put(gutter-1, 0, canvas.Faint.Text("└"+strings.Repeat("─", box.W-gutter)))
	box.CutLeft(gutter)
	last := len(c.Ticks) - 1
	free, end := 0, box.PutRight(0, canvas.Faint.Text(" "+c.Ticks[last]))
	for i, tick := range c.Ticks[:last] {
		x, label := i*box.W/last-len(tick)/2-1, " "+tick+" "
		if i == 0 {
			x, label = 0, tick+" "
		}
		if x >= free && x+len(label) < end {
			free = box.Put(x, 0, canvas.Faint.Text(label)) + 1
		}
	}
}
