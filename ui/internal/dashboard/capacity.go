package dashboard

import (
	"math"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/plan"
	"stormtop/ui/internal/view"
)

// A survey is a plan with its simulations, and the moment that they describe.
type survey struct {
	recipes.Plan
	outline recipes.Plan // as it was before the simulations refined it
	at      time.Time
}

// resurvey simulates the pool on the capacity screen, off the event loop. That
// takes about a second, so one that is out of date is replaced only at a key, or after some minutes.
func (m *model) resurvey(msg tea.Msg) tea.Cmd {
	if m.screen != capacityScreen || m.snapshot == nil || m.surveying {
		return nil
	}
	pool, hints, at := m.newFrame().words, m.snapshot.Hints, m.snapshot.Time
	now, last := recipes.OutlinePlan(pool, hints, recipes.Goal{}), &m.survey.outline
	moved := func(a, b float64) bool { return metrics.Known(a) != metrics.Known(b) || math.Abs(a/b-1) > 0.1 }
	outdated := moved(now.Capacity, last.Capacity) || moved(now.Calls, last.Calls) || moved(now.Timeout, last.Timeout) || now.Attempts != last.Attempts
	_, pressed := msg.(tea.KeyMsg)
	due := pressed || at.Sub(m.survey.at).Abs() > 10*time.Minute
	if pool.Profile == nil || now.Pool == last.Pool && (!outdated || !due) {
		return nil
	}
	m.surveying = true
	return func() tea.Msg { return survey{recipes.NewPlan(pool, hints, recipes.Goal{Surveyed: true}), now, at} }
}

// capacityView shows what `stormtop capacity` would say at this moment.
func (f *frame) capacityView(size view.Size) view.Text {
	if len(f.scope.Pools) == 0 {
		return noEngineView(size)
	}
	width := min(size.W, proseWidth)
	p := recipes.OutlinePlan(f.words, f.snapshot.Hints, recipes.Goal{})
	lines := planLines(plan.Rows(p), width)
	switch s := &f.survey; {
	case s.Pool == f.pool.Name && s.Survey != nil:
		lines = append(lines, "", view.Faint.Text("Simulated as of "+f.clock(s.at)+" (5 brings it up to date):"))
		sections := plan.Simulated(s.Plan)
		lines = slices.Concat(lines, planLines(sections[0].Rows, width), []view.Text{""}, f.pictures(width))
		for _, section := range sections[1:] {
			lines = slices.Concat(lines, []view.Text{""}, view.Wrap(width, "", view.Plain, section.Title), planLines(section.Rows, width))
		}
		p.Needs = s.Needs
	case f.pool.Profile != nil:
		lines = append(lines, "", view.Faint.Text("Simulating…"))
	}
	for _, need := range p.Needs {
		lines = append(append(lines, ""), view.Wrap(width, "", accent, need)...)
	}
	return f.lists[capacityScreen].textView(lines)(size)
}

// pictures are drawn once for each survey and width.
func (m *model) pictures(width int) []view.Text {
	if m.drawnWidth != width {
		m.drawn, m.drawnWidth = plan.Pictures(m.survey.Survey, width, m.look), width
	}
	return m.drawn
}

func planLines(rows []plan.Row, width int) (lines []view.Text) {
	const labels, values = len("Heals by itself"), len("~100 waiting")
	for _, row := range rows {
		result := padded(view.Plain.Text(row.Label), labels+view.Gap) + view.Bold.Text(row.Value)
		switch {
		case row.Note == "":
			lines = append(lines, result)
		case width < 60:
			lines = append(append(lines, result), view.Wrap(width, "  ", view.Faint, row.Note)...)
		default:
			lines = append(lines, view.Wrap(width, padded(result+" ", labels+values+2*view.Gap), view.Faint, row.Note)...)
		}
	}
	return lines
}

func padded(text view.Text, width int) view.Text {
	return view.Text(lipgloss.PlaceHorizontal(width, lipgloss.Left, string(text)))
}
