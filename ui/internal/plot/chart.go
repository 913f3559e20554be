// Package plot draws traces as line charts and sparklines, with ntcharts. What
// is unknown is never handed to it, so a gap in the data is a gap on the screen.
package plot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/NimbleMarkets/ntcharts/canvas"
	"github.com/NimbleMarkets/ntcharts/linechart"

	"stormtop/metrics"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

// A Chart is a title with a legend, a plot, and a time axis.
type Chart struct {
	Title  string
	Unit   metrics.Unit
	Floor  float64  // the scale reaches at least this high, so that noise looks small
	Series []Series // the most telling first: it is on top, and the last to be left out
	Ticks  []string // labels of the time axis, evenly spaced from end to end
}

// A Series is one line of a chart.
type Series struct {
	Label string
	Value string // the present value, for the legend
	Style view.Style
	Limit bool // what the others are measured against
	Trace func(slots int) []history.Range
}

// A Plotter draws charts. It reuses their canvases, whose cells weigh 560 bytes each.
type Plotter struct {
	charts map[view.Size]*linechart.Model
	strip  canvas.Model
}

// Strip returns a blank canvas of one row, which is good until the next call.
func (p *Plotter) Strip(width int) *canvas.Model {
	if p.strip.Width() != width {
		p.strip = canvas.New(width, 1)
	}
	erase(&p.strip)
	return &p.strip
}

const (
	labelWidth = 4
	gutter     = labelWidth + 1 // with the axis
)

// Draw returns the chart at a size, or nothing if it would be too small to read.
func (p *Plotter) Draw(c Chart, size view.Size, look view.Look) view.Text {
	if size.H < 4 || size.W < gutter+8 {
		return ""
	}
	// Without colour or braille, series are told apart by their marks.
	braille := look.Unicode && (look.Colour || len(c.Series) == 1)
	heading, lines := c.heading(c.lines(size.W-gutter, braille), size.W)

	var traces [][]history.Range
	for _, l := range lines {
		traces = append(traces, l.trace)
	}
	scale, labels := scaleFor(c.Unit, c.Floor, traces), map[int]string{}
	if len(lines) > 0 {
		labels = scale.labels(c.Unit, size.H-2)
	}
	chart := p.blank(view.Size{W: size.W, H: size.H - 2})
	chart.YLabelFormatter = func(row int, _ float64) string { return fmt.Sprintf("%*s", labelWidth, labels[row]) }
	chart.SetXYRange(0, 1, scale.lo, scale.hi)
	chart.SetViewXYRange(0, 1, scale.lo, scale.hi)
	chart.DrawXYAxisAndLabel()
	for _, l := range slices.Backward(lines) {
		l.draw(chart)
	}
	if len(lines) == 0 {
		writeCentred(&chart.Canvas, "no data")
	}
	return heading + "\n" + Render(&chart.Canvas) + "\n" + c.timeAxis(size.W)
}

func (p *Plotter) blank(size view.Size) *linechart.Model {
	if chart := p.charts[size]; chart != nil {
		erase(&chart.Canvas)
		return chart
	}
	const sizesOnOneScreen = 6
	if p.charts == nil || len(p.charts) == sizesOnOneScreen {
		p.charts = map[view.Size]*linechart.Model{}
	}
	// The time axis is not the library's, which would take two rows.
	chart := linechart.New(size.W, size.H, 0, 1, 0, 1, linechart.WithXYSteps(0, 1),
		linechart.WithStyles(view.Faint.Style, view.Faint.Style, view.Plain.Style))
	p.charts[size] = &chart
	return &chart
}

// lines returns the series of which anything is known.
func (c Chart) lines(width int, braille bool) (lines []line) {
	const marks = "*+#%@"
	for i, s := range c.Series {
		l := line{Series: s}
		switch {
		case braille:
			l.trace = s.Trace(2 * width)
		case s.Limit:
			l.trace, l.mark = s.Trace(width), '-'
		default:
			l.trace, l.mark = s.Trace(width), rune(marks[i%len(marks)])
		}
		if metrics.Known(history.Peak(l.trace)) {
			lines = append(lines, l)
		}
	}
	return lines
}

// heading returns the title and legend, and the lines that it has room to name.
// It has values only if they would still fit at their longest, so that it does
// not flicker between its two forms.
func (c Chart) heading(lines []line, width int) (view.Text, []line) {
	longestValue := len(" ~100%")
	if c.Unit == metrics.PerSecond {
		longestValue = len(" ~10.4/s")
	}
	title := view.Bold.Text(c.Title)
	var keys, valued []view.Text
	for _, l := range lines {
		keys, valued = append(keys, l.key()), append(valued, view.Join(" ", l.key(), view.Plain.Text(l.Value)))
	}
	room := width - title.Width() - view.Gap
	legend := view.Join("  ", valued...)
	if max(legend.Width(), view.Join("  ", keys...).Width()+longestValue*len(keys)) <= room {
		return view.Join("  ", title, legend), lines
	}
	separator := "  "
	if len(lines) > 0 && lines[0].mark != 0 {
		separator = " " // the marks set the labels apart
	}
	for len(keys) > 1 && view.Join(separator, keys...).Width() > room {
		keys = keys[:len(keys)-1]
	}
	return view.Join("  ", title, view.Join(separator, keys...)), lines[:len(keys)]
}

// timeAxis has the last tick, and those others that stay clear of their neighbours.
func (c Chart) timeAxis(width int) view.Text {
	axis, last := []rune(strings.Repeat("─", width-gutter)), len(c.Ticks)-1
	end := max(0, len(axis)-len(c.Ticks[last])-1)
	copy(axis[end:], []rune(" "+c.Ticks[last]))
	free := 0
	for i, tick := range c.Ticks[:last] {
		x, label := i*len(axis)/last-len(tick)/2-1, " "+tick+" "
		if i == 0 {
			x, label = 0, tick+" "
		}
		if x >= free && x+len(label) < end {
			free = x + copy(axis[x:], []rune(label)) + 1
		}
	}
	return view.Text(strings.Repeat(" ", labelWidth)) + view.Faint.Text("└"+string(axis))
}
