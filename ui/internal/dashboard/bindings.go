package dashboard

import (
	"math"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// A binding is some keys, their line in the help, and what they do.
type binding struct {
	key.Binding
	run func(pressed int) tea.Cmd // takes an index of the keys
}

func bind(label, help string, run func() tea.Cmd, keys ...string) binding {
	return binding{key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, help)), func(int) tea.Cmd { return run() }}
}

// bindPair takes keys that alternate between back and forward, and runs with -1 or 1.
func bindPair(label, help string, run func(sign int) tea.Cmd, keys ...string) binding {
	b := bind(label, help, nil, keys...)
	b.run = func(pressed int) tea.Cmd { return run(pressed%2*2 - 1) }
	return b
}

// listedIf keeps a binding out of the help where it is of no use.
func (b binding) listedIf(useful bool) binding {
	b.SetEnabled(useful)
	return b
}

func (m *model) screenKeys() []binding {
	list := &m.lists[m.screen]
	tabs := bind("0-6", "switch screens", nil, "0", "1", "2", "3", "4", "5", "6")
	tabs.run = func(pressed int) tea.Cmd { m.switchTo(screen(pressed)); return nil }
	return []binding{
		tabs,
		bindPair("tab", "next screen", func(sign int) tea.Cmd { m.cycle(screen(sign)); return nil }, "shift+tab", "tab"),
		bindPair("↑ ↓", "select or scroll", func(sign int) tea.Cmd { list.move(sign); return nil }, "up", "down", "k", "j"),
		bindPair("pgup pgdn", "a page at a time", func(sign int) tea.Cmd { list.move(sign * list.page()); return nil }, "pgup", "pgdown"),
		bind("enter", "open what is selected", m.open, "enter"),
		bind("esc", "go back", func() tea.Cmd { m.back(); return nil }, "esc", "backspace"),
		bind("/", "filter the engines", m.askForFilter, "/"),
		bindPair("o O", "sort the engines", m.changeOrder, "O", "o"),
		bind("d", "evidence and remedies", func() tea.Cmd { m.toggle(detailsScreen); return nil }, "d"),
		bind("e", "every number, explained", func() tea.Cmd { m.explain(noEngine); return nil }, "e"),
		bind("?", "this help", func() tea.Cmd { m.toggle(helpScreen); return nil }, "?").listedIf(false),
	}
}

func (m *model) timeKeys() []binding {
	pause, span := "pause, or back to live", zooms[zoomFor(100*m.interval())].span
	if m.options.Replay {
		pause = "pause or play"
	}
	if m.zoom != automatic {
		span = zooms[m.zoom].span
	}
	skip := func(by time.Duration) func(int) tea.Cmd {
		return func(sign int) tea.Cmd { return m.skip(time.Duration(sign) * by) }
	}
	return []binding{
		bind("space", pause, m.togglePlay, " "),
		bindPair("< >", "slower, faster", func(sign int) tea.Cmd { return m.changeSpeed(sign > 0) }, "<", ">").listedIf(m.options.Replay),
		bindPair("← →", "back, forward", skip(span/18), "left", "right", "h", "l"),
		bindPair("shift ← →", "by a whole chart", skip(span), "shift+left", "shift+right", "H", "L"),
		bindPair(", .", "by one sample", m.step, ",", "."),
		bindPair("[ ]", "previous, next finding", func(sign int) tea.Cmd { return m.seekFinding(sign > 0) }, "[", "]"),
		bindPair("g G", "start, end", m.seekEdge, "g", "G", "home", "end"),
		bind("t", "go to a time", m.askForTime, "t"),
		bindPair("+ -", "zoom the charts in, out", m.changeZoom, "+", "-", "=", "_"),
		bind("u", "UTC or local time", m.toggleZone, "u"),
	}
}

func (m *model) keepKeys() []binding {
	only := func(possible bool, run func() tea.Cmd, otherwise string) func() tea.Cmd {
		if possible {
			return run
		}
		return func() tea.Cmd { return m.say(otherwise) }
	}
	live, notes := !m.options.Replay, !m.options.Replay || m.options.NoteAt != nil
	return []binding{
		bind("y", "copy what to do next", m.copyCommand, "y"),
		bind("c", "copy the verdict", m.copyVerdict, "c"),
		bind("s", "save the history to a file", only(live, func() tea.Cmd { return m.save }, "Saving is for a live session. stormtop report FILE writes this one up."), "s").listedIf(live),
		bind("n", "add a note", only(notes, m.askForNote, "There is no file to keep a note beside."), "n").listedIf(notes),
		bind("T", "give the callers' timeout", only(live, m.askForHints, "For a file, give --client-timeout and --client-attempts."), "T").listedIf(live),
		bind("q", "quit, and print the verdict", func() tea.Cmd { return tea.Quit }, "q"),
	}
}

func (m *model) seekEdge(sign int) tea.Cmd {
	if sign > 0 {
		return m.seekEnd()
	}
	return m.seek(math.MinInt)
}

func (m *model) changeZoom(sign int) tea.Cmd {
	m.zoom = max(0, min(m.zoomLevel()+sign, len(zooms)-1))
	return nil
}

func (m *model) toggleZone() tea.Cmd {
	if m.zone == time.UTC {
		m.zone = time.Local
	} else {
		m.zone = time.UTC
	}
	return nil
}
