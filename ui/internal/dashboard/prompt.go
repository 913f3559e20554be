package dashboard

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
)

// A prompt asks for one line of text in the footer.
type prompt struct {
	label, hint string
	text        []rune
	submit      func(text string) tea.Cmd
}

const longestAnswer = 500

func (m *model) edit(key tea.KeyMsg) tea.Cmd {
	p := m.prompt
	switch key.Type {
	case tea.KeyRunes, tea.KeySpace:
		p.text = append(p.text, key.Runes...)
		p.text = p.text[:min(len(p.text), longestAnswer)]
	case tea.KeyBackspace, tea.KeyCtrlH:
		p.text = p.text[:max(0, len(p.text)-1)]
	case tea.KeyCtrlU:
		p.text = nil
	case tea.KeyEsc:
		m.prompt = nil
	case tea.KeyEnter:
		m.prompt = nil
		if text := strings.TrimSpace(format.Clean(string(p.text))); text != "" {
			return p.submit(text)
		}
	}
	return nil
}

func (p *prompt) draw(box canvas.Box) {
	x := box.Put(0, 0, canvas.Bold.Text(p.label+": "))
	text := p.text
	for len(text) > 0 && x+canvas.Plain.Text(string(text)).Width() >= box.W {
		text = text[1:] // the end is what is being typed
	}
	line := canvas.Plain.Text(string(text)).Add(canvas.Reverse, " ")
	if len(p.text) == 0 {
		line = line.Add(canvas.Faint, " "+p.hint)
	}
	box.Put(x, 0, line)
}
