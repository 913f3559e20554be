package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// The chart's geometry, in the units of its viewBox.
const (
	chartWidth  = 920
	plotLeft    = 48
	plotRight   = 908
	laneHeight  = 20
	panelHeader = 34
	axisHeight  = 24
	letterWidth = 6.6 // generous for 12px text, which cannot be measured here
	mostLanes   = 6
	longestMark = 40 // letters
)

// A chart is panels over one time axis, under lanes of marks and findings. All
// positions are final, so that the template only places them.
type chart struct {
	Width, Height, Left, Right, Bottom float64

	Marks, Ticks   []label
	Label, Caption string
	Bands          []bandBox
	Panels         []panel

	span recipes.Span
}

type label struct {
	X, Y         float64
	Text, Detail string
	Flipped      bool // it ends at X, for lack of room to the right
}

type bandBox struct {
	label
	Left, Width float64
	Class       string
}

type panel struct {
	Title label
	Grid  []label
	Lines []line
}

type line struct {
	Key         label
	Path, Class string
}

// A band is a finding or an incident, drawn as a bar in its lane.
type band struct {
	recipes.Span
	lane, text string
	severity   recipes.Severity
}

var panels = []struct {
	title   string
	height  float64
	signals []metrics.Signal
}{
	{"Per second", 150, []metrics.Signal{metrics.CallRate, metrics.ArrivalRate, metrics.Goodput, metrics.Capacity}},
	{"Requests", 100, []metrics.Signal{metrics.TotalQueueDepth, metrics.BatchSize}},
	{"Losses", 70, []metrics.Signal{metrics.FailedShare, metrics.WastedWorkShare, metrics.WastedShare}},
	{"KV cache", 70, []metrics.Signal{metrics.CacheHitShare, metrics.EvictedShare, metrics.KVShare}},
	{"Prompt tokens a second", 100, []metrics.Signal{metrics.AdmittedTokenRate, metrics.PromptTokenRate, metrics.DiscardedPrefill}},
	{"Tokens a second", 70, []metrics.Signal{metrics.OutputTokenRate}},
}

func episodeBands(in *recipes.IncidentStory) []band {
	return mapped(in.Episodes, func(e recipes.Episode) band {
		return band{recipes.Span{From: e.Since, To: e.Until}, e.ID, e.Title, e.Severity}
	})
}

func (t *teller) poolBands(pool string) (bands []band) {
	for i := range t.Incidents {
		if in := &t.Incidents[i]; in.Pool == pool {
			bands = append(bands, band{in.Span(), "", fmt.Sprint(i + 1), in.Main.Severity})
		}
	}
	return bands
}

func (t *teller) chart(points []recipes.Point, bands []band, marks []event) {
	if len(points) < 2 {
		return
	}
	c := &chart{Width: chartWidth, Left: plotLeft, Right: plotRight, span: recipes.Span{From: points[0].From, To: points[len(points)-1].To}}
	c.addMarks(marks)
	c.addBands(bands)
	for _, p := range panels {
		c.addPanel(p.title, p.height, p.signals, points)
	}
	c.addAxis(t.zone)
	c.Label = "Load, queue and losses over time"
	c.Caption = "Times are " + t.zoneName() + ". Rates are means over a trailing window, so a sudden step is drawn as a ramp. A break in a line means unknown."
	t.Blocks = append(t.Blocks, block{Chart: c})
}

func (c *chart) x(at time.Time) float64 {
	share := min(max(at.Sub(c.span.From).Seconds()/c.span.Length().Seconds(), 0), 1)
	return math.Round(10*(plotLeft+share*(plotRight-plotLeft))) / 10
}

func textLength(text string) float64 { return letterWidth*float64(len([]rune(text))) + 10 }

// addMarks puts each label in the first lane that has room. One that finds none
// keeps its line and its tooltip.
func (c *chart) addMarks(marks []event) {
	slices.SortStableFunc(marks, func(a, b event) int { return a.at.Compare(b.at) })
	var taken []float64 // how far each lane is filled
	for _, mark := range marks {
		if mark.label == "" {
			continue
		}
		text := []rune(format.Clean(mark.label))
		if len(text) > longestMark {
			text = append(text[:longestMark-1], '…')
		}
		l := label{X: c.x(mark.at), Text: string(text), Detail: format.Clean(mark.text)}
		left, right := l.X, l.X+textLength(l.Text)
		if l.Flipped = right > chartWidth; l.Flipped {
			left, right = l.X-textLength(l.Text), l.X
		}
		lane := slices.IndexFunc(taken, func(filled float64) bool { return filled < left })
		if lane < 0 && len(taken) < mostLanes {
			lane, taken = len(taken), append(taken, 0)
		}
		if lane < 0 {
			l.Text, l.Y = "", mostLanes*laneHeight
		} else {
			l.Y, taken[lane] = float64(lane)*laneHeight, right
		}
		c.Marks = append(c.Marks, l)
	}
	c.Height += float64(len(taken)) * laneHeight
}

func (c *chart) addBands(bands []band) {
	var lanes []string
	for i, b := range bands {
		if !slices.Contains(lanes, b.lane) {
			lanes = append(lanes, b.lane)
		}
		left := c.x(b.From)
		box := bandBox{Left: left, Width: max(c.x(b.To)-left, 2), Class: b.severity.String()}
		box.label = label{X: left, Y: c.Height + float64(slices.Index(lanes, b.lane))*laneHeight, Text: b.text, Detail: b.text}
		sharesLane := func(other band) bool { return other.lane == b.lane }
		switch next := slices.IndexFunc(bands[i+1:], sharesLane); {
		case next >= 0 && left+textLength(b.text) > c.x(bands[i+1+next].From):
			box.Text = ""
		case left+textLength(b.text) <= chartWidth:
		case slices.ContainsFunc(bands[:i], func(other band) bool {
			return sharesLane(other) && c.x(other.From)+textLength(other.text) > left-textLength(b.text)
		}):
			box.Text = ""
		default:
			box.Flipped = true
		}
		c.Bands = append(c.Bands, box)
	}
	c.Height += float64(len(lanes)) * laneHeight
}

func (c *chart) addPanel(title string, height float64, signals []metrics.Signal, points []recipes.Point) {
	highest, shown := 0.0, []metrics.Signal(nil)
	for _, signal := range signals {
		for i := range points {
			if v := points[i].Signals[signal]; metrics.Known(v) {
				highest, shown = max(highest, v), append(shown, signal)
			}
		}
	}
	if shown = slices.Compact(shown); len(shown) == 0 {
		return
	}
	top, write := roundUp(highest), format.Number
	switch signals[0].Info().Unit {
	case metrics.Share:
		top, write = 1, format.Share
	case metrics.Count:
		top, write = max(top, 2), format.Count
	}
	p, y := c.newPanel(title, height, top, write)
	x := plotLeft + 170.0
	for _, signal := range shown {
		info := signal.Info()
		p.Lines = append(p.Lines, line{label{X: x, Y: p.Title.Y, Text: info.Label, Detail: info.Formula}, c.path(points, signal, y), info.Key})
		x += 28 + textLength(info.Label)
	}
	c.Panels = append(c.Panels, p)
}

// newPanel makes room for a panel, and returns it with the place of a value in it.
func (c *chart) newPanel(title string, height, top float64, write func(float64) string) (p panel, y func(float64) float64) {
	p.Title = label{X: plotLeft, Y: c.Height + panelHeader - 10, Text: title}
	c.Height += panelHeader + height
	y = func(v float64) float64 { return c.Height - height*min(max(v/top, 0), 1) }
	for _, v := range []float64{0, top / 2, top} {
		p.Grid = append(p.Grid, label{Y: y(v), Text: strings.TrimSuffix(write(v), ".0")})
	}
	return p, y
}

// roundUp returns a round number, at least v, whose half is round too.
func roundUp(v float64) float64 {
	scale := math.Pow(10, math.Floor(math.Log10(max(v, 0.1))))
	tops := []float64{1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10}
	i, _ := slices.BinarySearch(tops[:len(tops)-1], v/scale)
	return tops[i] * scale
}

// path breaks the line wherever the signal is unknown.
func (c *chart) path(points []recipes.Point, signal metrics.Signal, y func(float64) float64) string {
	var path []byte
	pattern := "M%v %.1fh0" // the h0 makes a lone point visible
	for i := range points {
		p := &points[i]
		if !metrics.Known(p.Signals[signal]) {
			pattern = "M%v %.1fh0"
			continue
		}
		path = fmt.Appendf(path, pattern, c.x(p.From.Add(p.Length()/2)), y(p.Signals[signal]))
		pattern = "L%v %.1f"
	}
	return string(path)
}

var tickSteps = []time.Duration{
	5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, 24 * time.Hour,
}

func (c *chart) addAxis(zone *time.Location) {
	const mostTicks = 9
	least := c.span.Length() / mostTicks
	step := least.Truncate(24*time.Hour) + 24*time.Hour
	if i, _ := slices.BinarySearch(tickSteps, least); i < len(tickSteps) {
		step = tickSteps[i]
	}
	layout := "Jan 2 15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	} else if step < 3*time.Hour {
		layout = "15:04"
	}
	c.Bottom = c.Height
	c.Height += axisHeight
	for at := c.span.From.Truncate(step).Add(step); at.Before(c.span.To); at = at.Add(step) {
		if x := c.x(at); x+textLength(layout)/2 < chartWidth {
			c.Ticks = append(c.Ticks, label{X: x, Y: c.Bottom, Text: at.In(zone).Format(layout)})
		}
	}
}
