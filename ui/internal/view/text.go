package view

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"stormtop/ui/internal/format"
)

// A Text is a styled line, or a block of them. It is a type of its own so that
// a string from outside cannot reach the screen without passing [Style.Text].
type Text string

// Width is the number of cells in the longest line.
func (t Text) Width() int { return lipgloss.Width(string(t)) }

// Join joins the parts that are not empty with a faint separator.
func Join(separator string, parts ...Text) (line Text) {
	between := Text(separator)
	if strings.TrimSpace(separator) != "" {
		between = Faint.Text(separator)
	}
	for _, part := range parts {
		if line != "" && part != "" {
			line += between
		}
		line += part
	}
	return line
}

// Fit joins as many leading parts as fit in width, and always the first.
func Fit(width int, separator string, parts ...Text) (line Text) {
	for _, part := range parts {
		longer := Join(separator, line, part)
		if line != "" && longer.Width() > width {
			break
		}
		line = longer
	}
	return line
}

// Wrap breaks text at spaces into lines of at most width cells. The first line
// starts with lead, and the others are indented to match.
func Wrap(width int, lead Text, style Style, text string) (lines []Text) {
	if text == "" {
		return nil
	}
	indent := lead.Width()
	for _, line := range format.Lines(text, width-indent) {
		lines = append(lines, lead+style.Text(line))
		lead = Text(strings.Repeat(" ", indent))
	}
	return lines
}

// Stack puts texts one under another.
func Stack(texts ...Text) Text {
	blocks := make([]string, len(texts))
	for i, text := range texts {
		blocks[i] = string(text)
	}
	return Text(strings.Join(blocks, "\n"))
}

// Clip returns exactly size.H lines. One that is cut to size.W ends in an ellipsis.
func (t Text) Clip(size Size) Text {
	lines := t.lines(size.H)
	for i, line := range lines {
		if line = strings.TrimRight(line, " "); len(line) > size.W {
			line = ansi.Truncate(line, size.W, "…")
		}
		lines[i] = line
	}
	return Text(strings.Join(lines, "\n"))
}

func (t Text) lines(n int) []string {
	lines := make([]string, max(n, 0))
	copy(lines, strings.Split(string(t), "\n"))
	return lines
}

// Left is the [View] of a text against the left edge.
func (t Text) Left(Size) Text { return t }

// Right is the [View] of a line against the right edge.
func (t Text) Right(size Size) Text {
	return Text(lipgloss.PlaceHorizontal(size.W, lipgloss.Right, string(t)))
}
