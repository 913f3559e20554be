package dashboard

import (
	"cmp"
	"sort"
	"time"

	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

// Severity is in the stroke as well as the colour.
var strokes = [...]rune{'─', recipes.Info: '═', recipes.Warning: '━', recipes.Critical: '■'}

// drawTimeline shows the charts' span while live, and otherwise all that can
// be reached, with a mark at the moment on screen.
func (f *frame) drawTimeline(box canvas.Box) {
	end, span := f.history.Latest().Time, zooms[f.zoomLevel()].span
	if !f.live() {
		span = max(end.Sub(f.history.Start()), time.Second)
	}
	strip := box.CutLeft(max(box.W/2-4, box.W-64))
	if f.options.Replay {
		at, all := format.Duration(f.snapshot.Time.Sub(f.history.Start())), format.Duration(span)
		place := strip.Sub(strip.W-len(all)-8, 0, strip.W, 1)
		place.PutRight(0, canvas.Plain.Text(at).Add(canvas.Faint, "/"+all))
		strip.W -= place.W
	}
	if strip.W > 0 {
		f.drawStrip(strip, end, span)
	}
	box.CutLeft(2)
	box.PutRight(0, f.verdictTrail(box.W))
}

func (f *frame) drawStrip(box canvas.Box, end time.Time, span time.Duration) {
	for x, level := range f.history.Trace(history.Node, 0, end, span, box.W) {
		if level.Known() {
			severity := recipes.Severity(level.Hi)
			box.Set(x, 0, strokes[severity], severityStyle(severity))
		} else {
			box.Set(x, 0, '·', canvas.Faint)
		}
	}
	place := func(t time.Time) int { return history.Slot(t, end, span, box.W) }
	for _, event := range f.history.Events() {
		if event.Kind == history.NoteEvent {
			box.Set(place(event.Start), 0, 'n', canvas.Magenta|canvas.Bold)
		}
	}
	if !f.live() {
		box.Set(max(0, place(f.snapshot.Time)), 0, '┃', canvas.Bold)
	}
}

var shortVerdicts = map[string]string{"metastable-loop": "loop", "retry-storm": "storm"}

// verdictTrail is the latest verdicts up to the moment on screen, as many as fit.
func (f *frame) verdictTrail(width int) (trail canvas.Line) {
	turns := f.history.Turns()
	n := sort.Search(len(turns), func(i int) bool { return turns[i].Time.After(f.snapshot.Time) })
	for i := n - 1; i >= 0; i-- {
		turn := turns[i]
		if i == 0 && n > 1 && turn.Verdict == recipes.Unknown {
			break // every session starts so
		}
		longer := canvas.Join(" ▸ ", verdictStyle(turn.Verdict, turn.Severity).Text(cmp.Or(shortVerdicts[turn.Verdict], turn.Verdict)), trail)
		if longer.Width() > width {
			break
		}
		trail = longer
	}
	return trail
}
