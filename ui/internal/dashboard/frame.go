package dashboard

import (
	"fmt"
	"math"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

// A frame is what one drawing of the screen works from.
type frame struct {
	*model
	scope    *recipes.Snapshot // the snapshot, cut down to the pinned pool if there is one
	words    words.View        // of pool
	pool     *metrics.Pool     // the worst in scope; never nil
	headline recipes.Explanation
	subject  subject // the pool's
	angle    angle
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
	f.words = f.scope.View(f.pool)
	f.headline = f.scope.Headline()
	f.subject = subject{history.Pool(f.pool), &f.pool.Signals}
	f.angle = f.chooseAngle()
	return f
}

// Below these heights, parts of the frame give way to the verdict.
const (
	roomyHeight    = 36
	timelineHeight = 14
	footerHeight   = 6
	headerHeight   = 4
)

// blank is an empty row.
var blank = view.Line("")

func (m *model) windowView(size view.Size) view.Text {
	if m.snapshot == nil {
		return m.waitingView(size)
	}
	f := m.newFrame()
	return view.Rows(size,
		view.Fixed(1, f.headerView).If(size.H >= headerHeight),
		view.Fixed(1, f.statusView).If(size.H >= timelineHeight),
		view.Fill(f.bodyView),
		blank.If(size.H >= roomyHeight),
		view.Fixed(1, f.timelineView).If(size.H >= timelineHeight),
		view.Fixed(1, f.footerView).If(size.H >= footerHeight))
}

func (f *frame) bodyView(size view.Size) view.Text {
	return view.Rows(size, view.Fixed(f.verdictHeight(size), f.verdictView), view.Fill(f.screenView()))
}

// waitingView fills the time before the first snapshot.
func (m *model) waitingView(size view.Size) view.Text {
	state := view.Text("Waiting for the first answer…")
	if m.options.Replay {
		state = view.Join(" · ", view.Plain.Text(m.options.Name), m.progress())
	}
	return view.Rows(size, view.Line(view.Bold.Text("stormtop")), blank, view.Fill(state.Left), view.Line(keyHint("q", "quit")))
}

func (m *model) clock(t time.Time) string { return t.In(m.zone).Format(time.TimeOnly) }

func (m *model) date(t time.Time) string { return t.In(m.zone).Format(time.DateTime + " MST") }

var accent = view.Cyan

func severityStyle(s recipes.Severity) view.Style {
	return [...]view.Style{view.Green, recipes.Info: view.Cyan, recipes.Warning: view.Yellow, recipes.Critical: view.Red}[s]
}

// verdictStyle colours a verdict, which has no severity unless it is a finding.
func verdictStyle(verdict string, s recipes.Severity) view.Style {
	if verdict == recipes.Unknown || verdict == recipes.Idle {
		return view.Plain
	}
	return severityStyle(s)
}

// number shows a formatted number, faintly if it is unknown.
func number(text string) view.Text {
	if text == format.Unknown {
		return view.Faint.Text(text)
	}
	return view.Plain.Text(text)
}

func (s subject) text(signal metrics.Signal) string {
	if signal == metrics.Capacity && history.VagueCapacity(s.signals) {
		low, high := s.signals[metrics.CapacityLow], s.signals[metrics.CapacityHigh]
		if high < 9.95 {
			return fmt.Sprintf("%.1f-%.1f", low, high)
		}
		return format.Count(math.Floor(low)) + "-" + format.Count(math.Ceil(high)) + "/s"
	}
	return format.Signal(signal, s.signals[signal])
}

// waste is the share of the engine's time that is wasted or, where that is not known, of its output.
func (s subject) waste() metrics.Signal {
	if metrics.Known(s.signals[metrics.WastedWorkShare]) {
		return metrics.WastedWorkShare
	}
	return metrics.WastedShare
}

func (s subject) number(signal metrics.Signal) view.Text { return number(s.text(signal)) }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
