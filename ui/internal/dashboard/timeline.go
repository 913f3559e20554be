package dashboard

import (
	"cmp"
	"sort"
	"time"

	"github.com/NimbleMarkets/ntcharts/canvas"

	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/plot"
	"stormtop/ui/internal/view"
)

// Severity is in the stroke as well as the colour.
var strokes = [...]rune{'─', recipes.Info: '═', recipes.Warning: '━', recipes.Critical: '■'}

// timelineView shows the charts' span while live, and otherwise all that can
// be reached, with a mark at the moment on screen.
func (f *frame) timelineView(size view.Size) view.Text {
	end, span := f.history.Latest().Time, zooms[f.zoomLevel()].span
	if !f.live() {
		span = max(end.Sub(f.history.Start()), time.Second)
	}
	all := "/" + format.Duration(span)
	place := view.Plain.Text(format.Duration(f.snapshot.Time.Sub(f.history.Start()))) + view.Faint.Text(all)
	trail := min(size.W*3/7, 62)
	return view.Columns(size,
		view.Fill(func(size view.Size) view.Text { return f.strip(size.W, end, span) }),
		view.Fixed(len("59m59s")+len(all), place.Right).If(f.options.Replay),
		view.Fixed(trail, f.verdictTrail(trail).Right))
}

func (f *frame) strip(width int, end time.Time, span time.Duration) view.Text {
	strip := f.plotter.Strip(width)
	set := func(x int, stroke rune, style view.Style) {
		strip.SetRuneWithStyle(canvas.Point{X: x}, stroke, style.Style)
	}
	for x, level := range f.history.Trace(history.Node, 0, end, span, width) {
		if level.Known() {
			severity := recipes.Severity(level.Hi)
			set(x, strokes[severity], severityStyle(severity))
		} else {
			set(x, '┄', view.Faint)
		}
	}
	place := func(t time.Time) int { return history.Slot(t, end, span, width) }
	for _, event := range f.history.Events() {
		if event.Kind == history.NoteEvent {
			set(place(event.Start), 'n', view.Magenta.Strong())
		}
	}
	if !f.live() {
		set(max(0, place(f.snapshot.Time)), '┃', view.Bold)
	}
	return plot.Render(strip)
}

var shortVerdicts = map[string]string{"metastable-loop": "loop", "retry-storm": "storm"}

// verdictTrail is the latest verdicts up to the moment on screen, as many as fit.
func (f *frame) verdictTrail(width int) (trail view.Text) {
	turns := f.history.Turns()
	n := sort.Search(len(turns), func(i int) bool { return turns[i].Time.After(f.snapshot.Time) })
	for i := n - 1; i >= 0; i-- {
		turn := turns[i]
		if i == 0 && n > 1 && turn.Verdict == recipes.Unknown {
			break // every session starts so
		}
		longer := view.Join(" ▸ ", verdictStyle(turn.Verdict, turn.Severity).Text(cmp.Or(shortVerdicts[turn.Verdict], turn.Verdict)), trail)
		if longer.Width() > width {
			break
		}
		trail = longer
	}
	return trail
}
