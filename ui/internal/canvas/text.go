package canvas

import (
	"slices"
	"strings"

	"stormtop/ui/internal/format"
)

// A Style is one of the terminal's own colours, or-ed with any attributes.
type Style uint8

// The colours, in ANSI order, and the attributes.
const (
	Plain Style = iota
	Red
	Green
	Yellow
	Blue
	Magenta
	Cyan

	Bold    Style = 1 << 3
	Faint   Style = 1 << 4
	Reverse Style = 1 << 5

	colourBits = Bold - 1
)

// A Line is styled text. Only [Style.Text] makes one, so none holds a control character.
type Line []span

type span struct {
	text  string
	style Style
}

// Text returns text in this style, made safe for a terminal.
func (s Style) Text(text string) Line {
	if text == "" {
		return nil
	}
	return Line{{format.Clean(text), s}}
}

// Add returns the line followed by text in a style.
func (l Line) Add(style Style, text string) Line { return slices.Concat(l, style.Text(text)) }

// Width is the number of cells that the line takes.
func (l Line) Width() (width int) {
	for _, s := range l {
		for _, r := range s.text {
			width += cellsFor(r)
		}
	}
	return width
}

func (l Line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// Join joins the parts that are not empty with a faint separator.
func Join(separator string, parts ...Line) (line Line) {
	for _, part := range parts {
		if len(line) > 0 && len(part) > 0 {
			line = append(line, span{separator, Faint})
		}
		line = append(line, part...)
	}
	return line
}

// Fit joins as many leading parts as fit in width, and always the first.
func Fit(width int, separator string, parts ...Line) Line {
	for ; ; parts = parts[:len(parts)-1] {
		if line := Join(separator, parts...); len(parts) <= 1 || line.Width() <= width {
			return line
		}
	}
}

// Wrap breaks text at spaces into lines of at most width cells. The first line
// starts with lead, and the others are indented to match.
func Wrap(width int, lead Line, style Style, text string) (lines []Line) {
	if text == "" {
		return nil
	}
	indent := lead.Width()
	for _, row := range format.Lines(text, width-indent) {
		lines = append(lines, lead.Add(style, row))
		lead = Plain.Text(strings.Repeat(" ", indent))
	}
	return lines
}
