package dashboard

import (
	"time"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/chart"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

// Each zoom divides its span into round parts for the time axis.
var zooms = []struct {
	span  time.Duration
	parts int
}{
	{time.Minute, 2}, {3 * time.Minute, 3}, {10 * time.Minute, 2}, {30 * time.Minute, 3},
	{2 * time.Hour, 2}, {6 * time.Hour, 3}, {24 * time.Hour, 2}, {7 * 24 * time.Hour, 7},
}

// zoomLevel is the user's choice, or else the narrowest that holds a hundred
// samples. Early in a session, it is the narrowest that holds them all.
func (m *model) zoomLevel() int {
	if m.zoom != automatic {
		return m.zoom
	}
	return zoomFor(min(100*m.interval(), m.snapshot.Elapsed))
}

func zoomFor(span time.Duration) (level int) {
	for level < len(zooms)-1 && zooms[level].span < span {
		level++
	}
	return level
}

func (f *frame) ticks() []string {
	zoom := zooms[f.zoomLevel()]
	layout := time.TimeOnly
	if zoom.span >= 24*time.Hour {
		layout = "Mon 15:04"
	}
	ticks := make([]string, 0, zoom.parts+1)
	for i := zoom.parts; i > 0; i-- {
		ticks = append(ticks, "-"+format.Duration(zoom.span*time.Duration(i)/time.Duration(zoom.parts)))
	}
	if f.live() {
		return append(ticks, "now")
	}
	return append(ticks, f.snapshot.Time.In(f.zone).Format(layout))
}

func (f *frame) trace(past history.Subject, column, slots int) []history.Range {
	return f.history.Trace(past, column, f.snapshot.Time, zooms[f.zoomLevel()].span, slots)
}

// A panel says what a chart shows.
type panel struct {
	title  string
	unit   metrics.Unit
	floor  float64
	curves []curve
}

// A curve is one column of a subject's history. That of a pool or engine is a metrics.Signal.
type curve struct {
	column int
	label  string
	style  canvas.Style
}

func of(signal metrics.Signal, label string, style canvas.Style) curve {
	return curve{int(signal), label, style}
}

// limit is the style of a curve that the others are measured against.
const limit = canvas.Faint

// drawPanels charts one subject in a grid of so many columns, as many rows as are legible.
func (f *frame) drawPanels(box canvas.Box, columns int, panels []panel, past history.Subject, value func(p panel, column int) string) {
	const shortest = 8
	rows := max(1, min((box.H+1)/(shortest+1), (len(panels)+columns-1)/columns))
	for _, row := range box.Rows(rows, 1) {
		for _, cell := range row.Columns(min(columns, len(panels)), 3) {
			p := panels[0]
			panels = panels[1:]
			c := chart.Chart{Title: p.title, Unit: p.unit, Floor: p.floor, Ticks: f.ticks()}
			for _, curve := range p.curves {
				c.Series = append(c.Series, chart.Series{
					Label: curve.label, Value: value(p, curve.column), Style: curve.style, Limit: curve.style == limit,
					Trace: func(slots int) []history.Range { return f.trace(past, curve.column, slots) },
				})
			}
			c.Draw(cell, f.look)
		}
	}
}

// chartColumns is how many charts fit side by side.
func chartColumns(box canvas.Box) int { return max(1, min(box.W/36, 2), min(box.W/52, 4)) }

func (f *frame) drawSignals(box canvas.Box, s subject, panels ...panel) {
	f.drawCharts(box, chartColumns(box), s, panels...)
}

func (f *frame) drawCharts(box canvas.Box, columns int, s subject, panels ...panel) {
	f.drawPanels(box, columns, panels, s.past, func(_ panel, column int) string { return s.text(metrics.Signal(column)) })
}

func (f *frame) drawColumns(box canvas.Box, past history.Subject, values []float64, panels ...panel) {
	f.drawPanels(box, chartColumns(box), panels, past, func(p panel, column int) string { return format.Value(p.unit, values[column]) })
}

// floorFor keeps a signal's noise from filling a chart or a sparkline.
func floorFor(unit metrics.Unit) float64 {
	return map[metrics.Unit]float64{metrics.Count: 4, metrics.PerSecond: 2, metrics.Seconds: 0.02, metrics.Ratio: 4}[unit]
}

func (f *frame) spark(s subject, signal metrics.Signal, width int) canvas.Line {
	unit := signal.Info().Unit
	return accent.Text(chart.Spark(f.trace(s.past, int(signal), width), unit, floorFor(unit)))
}
