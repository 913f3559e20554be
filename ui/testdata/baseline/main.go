// Baseline is the least that a Bubble Tea program can do at the dashboard's
// frame rate: show a clock. The footprint benchmark runs it beside stormtop,
// since absolute figures drift between machines.
package main

import (
	"log"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"stormtop/ui/internal/noquery"
)

type clock time.Time

func (c clock) Init() tea.Cmd {
	return tea.Tick(time.Second, func(now time.Time) tea.Msg { return clock(now) })
}

func (c clock) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case clock:
		return msg, msg.Init()
	case tea.KeyMsg:
		return c, tea.Quit
	}
	return c, nil
}

func (c clock) View() string { return "baseline " + time.Time(c).Format(time.TimeOnly) }

func main() {
	noquery.Restore()
	if _, err := tea.NewProgram(clock(time.Now()), tea.WithAltScreen(), tea.WithFPS(15)).Run(); err != nil {
		log.Fatal(err)
	}
}
