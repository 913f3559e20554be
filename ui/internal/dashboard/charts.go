package dashboard

import (
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/plot"
	"stormtop/ui/internal/view"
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
	style  view.Style
	level  float64
}

// level is the column of a curve that is a flat line.
const level = -1

func of[Column ~int | ~uint8](column Column, label string, style view.Style) curve {
	return curve{column: int(column), label: label, style: style}
}

// named is a curve under its signal's own label.
func named(signal metrics.Signal, style view.Style) curve {
	return of(signal, signal.Info().Label, style)
}

// limit is the style of a curve that the others are measured against.
var limit = view.Faint

// chartGrid charts one subject in as many columns as are at least so wide, and as many rows as are legible.
func (f *frame) chartGrid(narrowest int, panels []panel, past history.Subject, value func(p panel, column int) string) view.View {
	return func(size view.Size) view.Text {
		const shortest, mostColumns = 8, 4
		columns := max(1, min(size.W/narrowChart, 2), min(size.W/narrowest, mostColumns))
		var rows []view.Part
		for row := range slices.Chunk(panels[:min(len(panels), columns*max(1, (size.H+1)/(shortest+1)))], columns) {
			var charts []view.Part
			for _, p := range row {
				charts = append(charts, view.Fill(f.chart(p, past, value)))
			}
			rows = append(rows, blank.If(len(rows) > 0), view.Fill(func(size view.Size) view.Text { return view.Columns(size, charts...) }))
		}
		return view.Rows(size, rows...)
	}
}

// A narrow chart has room for a legend, and a wide one for values in it.
const narrowChart, wideChart = 38, 52

func (f *frame) chart(p panel, past history.Subject, value func(p panel, column int) string) view.View {
	c := plot.Chart{Title: p.title, Unit: p.unit, Floor: p.floor, Ticks: f.ticks()}
	for _, curve := range p.curves {
		s := plot.Series{Label: curve.label, Style: curve.style, Limit: curve.style.GetFaint()}
		if curve.column == level {
			flat := []history.Range{{Lo: float32(curve.level), Hi: float32(curve.level)}}
			s.Value, s.Trace = format.Value(p.unit, curve.level), func(slots int) []history.Range { return slices.Repeat(flat, slots) }
		} else {
			s.Value, s.Trace = value(p, curve.column), func(slots int) []history.Range { return f.trace(past, curve.column, slots) }
		}
		c.Series = append(c.Series, s)
	}
	return func(size view.Size) view.Text { return f.plotter.Draw(c, size, f.look) }
}

func (f *frame) signalCharts(s subject, panels ...panel) view.View {
	return f.chartGrid(wideChart, panels, s.past, s.legend)
}

func (s subject) legend(_ panel, column int) string { return s.text(metrics.Signal(column)) }

func (f *frame) poolLegend(p panel, column int) string {
	if column >= history.PoolPrompt {
		return format.Value(p.unit, history.PoolColumns(f.pool)[column])
	}
	return f.subject.legend(p, column)
}

func (f *frame) columnCharts(past history.Subject, values []float64, panels ...panel) view.View {
	return f.chartGrid(wideChart, panels, past, func(p panel, column int) string { return format.Value(p.unit, values[column]) })
}

// floorFor keeps a signal's noise from filling a chart or a sparkline.
func floorFor(unit metrics.Unit) float64 {
	return map[metrics.Unit]float64{metrics.Count: 4, metrics.PerSecond: 2, metrics.Seconds: 0.02, metrics.Ratio: 4}[unit]
}

const shortestSpark = 6 // anything shorter has no shape

func (f *frame) spark(s subject, signal metrics.Signal, width int) view.Text {
	unit := signal.Info().Unit
	return plot.Spark(f.trace(s.past, int(signal), width), unit, floorFor(unit), accent)
}
