package dashboard

import (
	"fmt"
	"io"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

// advice numbers the commands, and then the other remedies. command lays one out.
func advice(width int, e recipes.Explanation, command func(style view.Style, text string) []view.Text) (lines []view.Text) {
	number := func(i int) view.Text { return accent.Text(fmt.Sprintf("%d. ", i+1)) }
	labelled := func(label, text string) []view.Text {
		if shown := command(view.Plain, text); shown != nil {
			return append([]view.Text{view.Faint.Text(label)}, shown...)
		}
		return nil
	}
	for i, a := range e.Actions {
		lines = slices.Concat(lines,
			view.Wrap(width, number(i), view.Bold, strings.ToUpper(a.Title[:1])+a.Title[1:]),
			command(accent, a.Command),
			view.Wrap(width, "   ", view.Plain, a.Effect+" Hurts: "+a.Hurts),
			labelled("   Undo:", a.Undo))
	}
	for line := range strings.Lines(e.Lines) {
		lines = append(lines, "   "+accent.Text(strings.TrimSuffix(line, "\n")))
	}
	for i, remedy := range e.Remedies {
		lines = append(lines, view.Wrap(width, number(len(e.Actions)+i), view.Plain, remedy)...)
	}
	for _, undo := range e.Undos {
		lines = slices.Concat(lines, labelled("The undo, for later:", undo))
	}
	return section("What to do", lines)
}

// ifItFits is for a panel with others beside it, where a command of several lines could not be selected.
func ifItFits(width int) func(view.Style, string) []view.Text {
	return func(style view.Style, command string) []view.Text {
		if len(command)+3 > width {
			return nil
		}
		return []view.Text{"   " + style.Text(command)}
	}
}

// continued breaks a long command as a shell allows, so that its lines paste as one.
func continued(width int) func(view.Style, string) []view.Text {
	return func(style view.Style, command string) (lines []view.Text) {
		if len(command)+3 <= width {
			return ifItFits(width)(style, command)
		}
		for _, line := range format.ShellLines(command, width) {
			lines = append(lines, view.Flush(style.Text(line)))
		}
		return lines
	}
}

// copyCommand sends no newline, so that pasting does not run it.
func (m *model) copyCommand() tea.Cmd {
	switch e := m.newFrame().headline; {
	case len(e.Actions) > 0:
		return m.copy(e.Actions[0].Command, "Copied the command to "+e.Actions[0].Title+". It is also printed on exit.")
	case e.Lines != "":
		return m.copy(e.Lines, "Copied the lines of configuration. They need a restart.")
	case len(e.Remedies) > 0:
		return m.copy("# "+format.Clean(e.Remedies[0]), "There is no command, so it copied the advice.")
	}
	return m.say("There is no command to run now.")
}

func (m *model) copy(text, notice string) tea.Cmd {
	return tea.Batch(m.say(notice), func() tea.Msg {
		_, _ = io.WriteString(m.terminal, ansi.SetSystemClipboard(text)) // a dead terminal ends the program anyway
		return nil
	})
}
