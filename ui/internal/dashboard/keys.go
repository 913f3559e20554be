package dashboard

import (
	"io"
	"math"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
)

// pressAll handles keys that arrived together, as they do over a slow link, one by one.
func (m *model) pressAll(key tea.KeyMsg) tea.Cmd {
	if key.Type != tea.KeyRunes || key.Paste || key.Alt {
		return m.press(key)
	}
	var cmds []tea.Cmd
	for _, r := range key.Runes {
		cmds = append(cmds, m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
	}
	return tea.Batch(cmds...)
}

func (m *model) press(key tea.KeyMsg) tea.Cmd {
	m.notice = ""
	name := key.String()
	switch {
	case name == "ctrl+c" || name == "q" && m.prompt == nil:
		return tea.Quit
	case name == "ctrl+z":
		return m.suspend()
	case name == "ctrl+l":
		return tea.ClearScreen
	case m.prompt != nil:
		return m.edit(key)
	case m.snapshot == nil:
		return nil
	}
	before := m.screen
	cmd := tea.Batch(m.navigate(name), m.travel(name), m.act(name))
	m.steered = m.steered || m.screen != before
	return cmd
}

// suspend needs a shell with job control. Without one, as in `ssh -t host
// stormtop`, nothing would stop or resume the program, and it would seem dead.
func (m *model) suspend() tea.Cmd {
	if session, err := unix.Getsid(0); err != nil || session == unix.Getpgrp() {
		return m.say("There is no shell to return to. q quits.")
	}
	return tea.Suspend
}

// navigate handles the keys that move between screens and within one.
func (m *model) navigate(key string) tea.Cmd {
	list := &m.lists[m.screen]
	switch key {
	case "0", "1", "2", "3", "4", "5", "6", "7":
		m.switchTo(screen(key[0] - '0'))
	case "tab":
		m.cycle(1)
	case "shift+tab":
		m.cycle(-1)
	case "?":
		m.toggle(helpScreen)
	case "e":
		m.explain(noEngine)
	case "d":
		m.toggle(detailsScreen)
	case "enter":
		return m.open()
	case "esc", "backspace":
		m.back()
	case "up", "k":
		list.move(-1)
	case "down", "j":
		list.move(1)
	case "pgup":
		list.move(-list.page)
	case "pgdown":
		list.move(list.page)
	}
	return nil
}

// travel handles the keys that move in time.
func (m *model) travel(key string) tea.Cmd {
	span := zooms[zoomFor(100*m.interval())].span
	if m.zoom != automatic {
		span = zooms[m.zoom].span
	}
	switch key {
	case " ":
		return m.togglePlay()
	case "left", "h":
		return m.skip(-span / 18)
	case "right", "l":
		return m.skip(span / 18)
	case "shift+left", "H":
		return m.skip(-span)
	case "shift+right", "L":
		return m.skip(span)
	case ",":
		return m.step(-1)
	case ".":
		return m.step(1)
	case "[":
		return m.seekFinding(false)
	case "]":
		return m.seekFinding(true)
	case "home", "g":
		return m.seek(math.MinInt)
	case "end", "G":
		return m.seekEnd()
	case "<":
		return m.changeSpeed(false)
	case ">":
		return m.changeSpeed(true)
	case "t":
		m.prompt = &prompt{label: "Go to", hint: m.clock(m.snapshot.Time) + ", 90s from the start, or -5m from here", submit: m.seekTyped}
	case "+", "=":
		m.zoom = max(0, m.zoomLevel()-1)
	case "-", "_":
		m.zoom = min(len(zooms)-1, m.zoomLevel()+1)
	case "u":
		if m.zone == time.UTC {
			m.zone = time.Local
		} else {
			m.zone = time.UTC
		}
	}
	return nil
}

// act handles the keys that take something out of the dashboard.
func (m *model) act(key string) tea.Cmd {
	switch {
	case key == "c":
		text := m.summary()
		return tea.Batch(m.say("Sent the verdict to the terminal's clipboard. It is also printed on exit."), func() tea.Msg {
			_, _ = io.WriteString(m.terminal, ansi.SetSystemClipboard(text)) // a dead terminal ends the program anyway
			return nil
		})
	case (key == "s" || key == "n") && m.options.Replay:
		return m.say("Saving and notes are for a live session. stormtop report FILE writes this one up.")
	case key == "s":
		return func() tea.Msg {
			message, err := m.options.Save()
			return savedMsg{message, err}
		}
	case key == "n":
		m.prompt = &prompt{label: "Note", hint: "what you did or saw, such as: turned retries off", submit: m.addNote}
	}
	return nil
}

func (m *model) addNote(text string) tea.Cmd {
	notice := "Noted. Press s to save it with the history."
	if m.recording {
		notice = "Noted in the recording."
	}
	return tea.Batch(m.say(notice), func() tea.Msg {
		m.options.Note(text)
		return nil
	})
}
