package dashboard

import (
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

// A prompt asks for one line of text in the footer.
type prompt struct {
	label  view.Text
	input  textinput.Model
	submit func(text string) tea.Cmd
}

func (m *model) askForTime() tea.Cmd {
	return m.ask("Go to", m.clock(m.snapshot.Time)+", 90s from the start, or -5m from here", m.seekTyped)
}

func (m *model) askForNote() tea.Cmd {
	return m.ask("Note", "what you did or saw, such as: turned retries off", m.addNote)
}

func (m *model) askForHints() tea.Cmd {
	return m.ask("Callers' timeout and attempts", "as in 60s 3", func(text string) tea.Cmd {
		hints, ok := parseHints(text)
		if !ok {
			return m.say("Give a time, and the attempts if you know them, as in 60s 3.")
		}
		return tea.Batch(m.say("From now on, answers after "+format.Duration(hints.ClientTimeout)+" count as late."), func() tea.Msg {
			m.options.Hint(hints)
			return nil
		})
	})
}

func parseHints(text string) (hints metrics.Hints, ok bool) {
	timeout, tries, given := strings.Cut(strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " "), " ")
	if _, err := strconv.ParseFloat(timeout, 64); err == nil {
		timeout += "s"
	}
	hints.ClientTimeout, _ = time.ParseDuration(timeout) // zero if it is none
	hints.ClientAttempts, _ = strconv.Atoi(tries)
	return hints, hints.ClientTimeout > 0 && (!given || hints.ClientAttempts > 0)
}

func (m *model) ask(label, hint string, submit func(text string) tea.Cmd) tea.Cmd {
	const longestAnswer = 500
	input := textinput.New()
	input.Prompt, input.CharLimit = "", longestAnswer
	input.Placeholder, input.PlaceholderStyle = hint, view.Faint.Style
	input.KeyMap.Paste.Unbind()               // it would read the clipboard of the server, not the user's
	input.Cursor.SetMode(cursor.CursorStatic) // blinking would redraw
	m.prompt = &prompt{view.Bold.Text(label+":") + " ", input, submit}
	return m.prompt.input.Focus()
}

func (m *model) edit(key tea.KeyMsg) (cmd tea.Cmd) {
	p := m.prompt
	switch key.Type {
	case tea.KeyEsc:
		m.prompt = nil
	case tea.KeyEnter:
		m.prompt = nil
		if text := strings.TrimSpace(p.input.Value()); text != "" {
			return p.submit(text)
		}
	default:
		key.Runes = []rune(format.Clean(string(key.Runes))) // a paste is outside text
		p.input, cmd = p.input.Update(key)
	}
	return cmd
}

func (p *prompt) view(size view.Size) view.Text {
	p.input.Width = max(1, size.W-p.label.Width()-1) // the cursor may be past the end
	return p.label + view.Text(p.input.View())
}
