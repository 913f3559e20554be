package dashboard

import (
	tea "github.com/charmbracelet/bubbletea"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

type screen int

// The screens up to lastTab are tabs, and their numbers are their keys.
const (
	fleetScreen screen = iota
	overviewScreen
	queueScreen
	enginesScreen
	callersScreen
	capacityScreen
	eventsScreen
	detailsScreen
	numbersScreen
	helpScreen
	screenCount

	lastTab = eventsScreen
)

var tabNames = [...]string{"fleet", "overview", "queue", "engines", "callers", "capacity", "events"}

func (f *frame) screenView() view.View {
	return [screenCount]view.View{
		fleetScreen: f.fleetView, overviewScreen: f.overviewView, queueScreen: f.queueView, enginesScreen: f.enginesView,
		eventsScreen: f.eventsView, capacityScreen: f.capacityView,
		callersScreen: f.callersView, detailsScreen: f.detailsView, numbersScreen: f.numbersView, helpScreen: f.helpView,
	}[f.screen]
}

// focus is what the user has drilled down to.
type focus struct {
	pinned bool // otherwise the screens follow the worst pool
	pool   string
	engine string // whose numbers are explained
}

const noEngine = ""

// isFleet reports whether there is too much for the overview to be the place to start.
func isFleet(s *recipes.Snapshot) bool {
	return len(s.Pools) > 1 || len(s.Pools) == 1 && len(s.Pools[0].Engines) > 8
}

func (m *model) firstTab() screen {
	if isFleet(m.snapshot) {
		return fleetScreen
	}
	return overviewScreen
}

// tab is the screen that is shown, or the tab that it was opened from.
func (m *model) tab() screen {
	tab := m.screen
	for i := len(m.trail) - 1; tab > lastTab; i-- {
		tab = m.trail[i]
	}
	return tab
}

func (m *model) switchTo(to screen) {
	m.screen, m.trail = to, nil
	if to == fleetScreen {
		m.focus = focus{}
	}
}

func (m *model) cycle(by screen) {
	first := m.firstTab()
	tabs := lastTab + 1 - first
	m.switchTo(first + (m.tab()-first+by+tabs)%tabs)
}

// push opens a screen from which esc returns.
func (m *model) push(to screen) {
	if m.screen > lastTab {
		m.screen = to // these replace each other, so the trail stays short
		return
	}
	m.screen, m.trail = to, append(m.trail, m.screen)
}

func (m *model) toggle(to screen) {
	if m.screen == to {
		m.back()
		return
	}
	m.lists[to].viewport.GotoTop()
	m.push(to)
}

func (m *model) back() {
	if m.sifts() && m.sieve != (sieve{}) {
		m.sieve = sieve{}
		return
	}
	last := len(m.trail) - 1
	if last < 0 || m.trail[last] == fleetScreen && m.screen != helpScreen {
		m.switchTo(m.firstTab())
		return
	}
	m.screen, m.trail = m.trail[last], m.trail[:last]
}

// explain opens the numbers of the pool or of one engine.
func (m *model) explain(engine string) {
	m.focus.engine = engine
	m.toggle(numbersScreen)
}

// open drills down into what is selected. With nothing to select, that is the verdict.
func (m *model) open() tea.Cmd {
	switch selected := m.lists[m.screen].current().(type) {
	case poolKey:
		m.focus = focus{pinned: true, pool: string(selected)}
		m.push(overviewScreen)
	case engineKey:
		if m.screen == enginesScreen {
			m.explain(selected.engine)
			break
		}
		m.focus = focus{pinned: true, pool: selected.pool}
		m.lists[enginesScreen].selected = selected
		m.push(enginesScreen)
	case metrics.Signal:
		m.lists[numbersScreen].selected = selected
		m.explain(noEngine)
	case *history.Event:
		cmd := m.seekEvent(selected)
		if selected.Kind == history.FindingEvent && m.sample == selected.Sample {
			m.focus = focus{pinned: len(m.snapshot.Pools) > 1, pool: selected.About}
			m.toggle(detailsScreen)
		}
		return cmd
	default:
		m.toggle(detailsScreen)
	}
	return nil
}
