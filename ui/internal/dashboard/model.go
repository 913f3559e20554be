package dashboard

import (
	"io"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"stormtop/ui/internal/canvas"
)

type (
	changedMsg struct{} // the feed has added something
	loadedMsg  struct{} // the feed has ended
	tickMsg    struct{ run int }
	expiredMsg struct{ notice int }
	savedMsg   struct {
		message string
		err     error
	}
)

type model struct {
	*Dashboard
	player
	look          canvas.Look
	terminal      io.Writer // for the clipboard
	width, height int
	zone          *time.Location
	zoom          int // an index of zooms; automatic until the user picks one

	steered bool // the user has chosen a screen, so a fleet that appears does not change it
	screen  screen
	trail   []screen // where esc leads back to
	lists   [screenCount]list
	focus   focus

	prompt  *prompt
	notice  string
	notices int
	saved   []string

	frame string
}

const automatic = -1

func newModel(d *Dashboard, look canvas.Look, terminal io.Writer) *model {
	m := &model{Dashboard: d, look: look, terminal: terminal, zone: time.UTC, zoom: automatic, screen: overviewScreen}
	m.playing = !d.options.Replay
	if d.options.Local {
		m.zone = time.Local
	}
	return m
}

func (m *model) Init() tea.Cmd { return m.awaitChange }

func (m *model) awaitChange() tea.Msg {
	<-m.changed
	if m.options.Replay {
		time.Sleep(time.Second / framesPerSecond) // loading changes far faster than it can be shown
	}
	return changedMsg{}
}

// Update draws the frame too, since that needs the same lock as the change itself.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cmd := m.handle(msg)
	if !m.steered && m.snapshot != nil && isFleet(m.snapshot) {
		m.screen = fleetScreen
	}
	m.frame = m.draw().Render(m.look)
	return m, cmd
}

func (m *model) View() string { return m.frame }

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.width == 0 || m.height == 0 { // a serial line, or a container started without a size
			m.width, m.height = 80, 24
		}
	case tea.KeyMsg:
		return m.pressAll(msg)
	case changedMsg:
		if m.live() {
			m.snapshot, m.sample = m.history.Latest(), m.history.Last()
		}
		return m.awaitChange
	case loadedMsg:
		return m.beginReplay()
	case tickMsg:
		return m.tick(msg)
	case savedMsg:
		if msg.err != nil {
			return m.say("Not saved: " + msg.err.Error())
		}
		m.saved = append(m.saved, msg.message)
		return m.say(msg.message)
	case expiredMsg:
		if msg.notice == m.notices {
			m.notice = ""
		}
	}
	return nil
}

// say shows a notice in the footer, until the next key or for a few seconds.
func (m *model) say(text string) tea.Cmd {
	m.notice = text
	m.notices++
	expired := expiredMsg{m.notices}
	return tea.Tick(6*time.Second, func(time.Time) tea.Msg { return expired })
}
