package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

// A frame is what one drawing of the screen works from.
type frame struct {
	*model
	scope    *recipes.Snapshot // the snapshot, cut down to the pinned pool if there is one
	pool     *metrics.Pool     // the worst in scope; never nil
	headline recipes.Explanation
	subject  subject // the pool's
}

// A subject is a pool or an engine: its numbers now, and where to find their past.
type subject struct {
	past    history.Subject
	signals *metrics.Signals
}

func (m *model) newFrame() *frame {
	f := &frame{model: m, scope: m.snapshot, pool: &metrics.Pool{Signals: metrics.NoSignals()}}
	if i := slices.IndexFunc(m.snapshot.Pools, func(p metrics.Pool) bool { return p.Name == m.focus.pool }); m.focus.pinned && i >= 0 {
		scope := *m.snapshot
		scope.Pools = scope.Pools[i : i+1]
		scope.Findings = slices.DeleteFunc(slices.Clone(scope.Findings), func(f recipes.Finding) bool { return f.Pool != m.focus.pool })
		f.scope = &scope
	}
	if len(f.scope.Pools) > 0 {
		f.pool = &f.scope.Pools[0]
	}
	f.headline = f.scope.Headline()
	f.subject = subject{history.Pool(f.pool), &f.pool.Signals}
	return f
}

// Below these heights, parts of the frame give way to the verdict.
const (
	roomyHeight    = 36
	timelineHeight = 14
	footerHeight   = 6
	headerHeight   = 4
)

func (m *model) draw() canvas.Box {
	window := canvas.New(m.width, m.height)
	box := window.Sub(1, 0, m.width-2, m.height)
	if m.snapshot == nil {
		m.drawWaiting(box)
		return window
	}
	f := m.newFrame()
	if m.height >= headerHeight {
		f.drawHeader(box.CutTop(1))
	}
	if m.height >= footerHeight {
		f.drawFooter(box.CutBottom(1))
	}
	if m.height >= timelineHeight {
		f.drawStatus(box.CutTop(1))
		f.drawTimeline(box.CutBottom(1))
	}
	if m.height >= roomyHeight {
		box.CutBottom(1)
	}
	f.drawVerdict(box.CutTop(f.verdictHeight(box)))
	f.drawScreen(box)
	return window
}

// drawWaiting fills the time before the first snapshot.
func (m *model) drawWaiting(box canvas.Box) {
	box.Put(0, 0, canvas.Bold.Text("stormtop"))
	box.Put(0, box.H-1, keyHint("q", "quit"))
	if !m.options.Replay {
		box.Put(0, 2, canvas.Plain.Text("Waiting for the first answer…"))
		return
	}
	box.Put(0, 2, canvas.Plain.Text("Loading "+m.options.Name))
	if m.total > 0 {
		width := max(0, min(60, box.W-5))
		share := min(1, float64(m.done)/float64(m.total))
		full := int(share * float64(width))
		box.Put(0, 4, accent.Text(strings.Repeat("█", full)).Add(canvas.Faint, strings.Repeat("░", width-full)).Add(canvas.Plain, " "+format.Share(share)))
	}
	if latest := m.history.Latest(); latest != nil {
		box.Put(0, 5, canvas.Faint.Text(fmt.Sprintf("%d samples, up to %s", m.history.Last()+1, m.date(latest.Time))))
	}
}

func (m *model) clock(t time.Time) string { return t.In(m.zone).Format(time.TimeOnly) }

func (m *model) date(t time.Time) string { return t.In(m.zone).Format(time.DateTime + " MST") }

const accent = canvas.Cyan

func severityStyle(s recipes.Severity) canvas.Style {
	return [...]canvas.Style{canvas.Green, recipes.Info: canvas.Cyan, recipes.Warning: canvas.Yellow, recipes.Critical: canvas.Red}[s]
}

// verdictStyle colours a verdict, which has no severity unless it is a finding.
func verdictStyle(verdict string, s recipes.Severity) canvas.Style {
	if verdict == recipes.Unknown || verdict == recipes.Idle {
		return canvas.Plain
	}
	return severityStyle(s)
}

func keyHint(key, action string) canvas.Line { return accent.Text(key).Add(canvas.Faint, " "+action) }

// number shows a formatted number, faintly if it is unknown.
func number(text string) canvas.Line {
	if text == format.Unknown {
		return canvas.Faint.Text(text)
	}
	return canvas.Plain.Text(text)
}

func (s subject) text(signal metrics.Signal) string { return format.Signal(signal, s.signals[signal]) }

func (s subject) number(signal metrics.Signal) canvas.Line { return number(s.text(signal)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
