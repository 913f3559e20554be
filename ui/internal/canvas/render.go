package canvas

import (
	"strings"
	"unicode/utf8"
)

// A Look is what a terminal can show.
type Look struct {
	Colour  bool
	Unicode bool
}

// Render returns the box as terminal output. A style is sent only where it
// changes what is seen, since the link may be slow.
func (b Box) Render(look Look) string {
	var out strings.Builder
	out.Grow(2 * b.W * b.H)
	for y := range b.H {
		if y > 0 {
			out.WriteByte('\n')
		}
		renderRow(&out, b.row(y), look)
	}
	return out.String()
}

func renderRow(out *strings.Builder, row []cell, look Look) {
	for len(row) > 0 && row[len(row)-1].blank() {
		row = row[:len(row)-1]
	}
	pen := Plain
	for _, c := range row {
		if !look.Colour {
			c.style &^= colourBits
		}
		if c.style != pen && (!c.blank() || pen&Reverse != 0) {
			switchStyle(out, pen, c.style)
			pen = c.style
		}
		switch {
		case c.char == 0:
			out.WriteByte(' ')
		case !look.Unicode:
			out.WriteRune(toASCII(c.char))
		case c.char != covered:
			out.WriteRune(c.char)
		}
	}
	if pen != Plain {
		switchStyle(out, pen, Plain)
	}
}

func (c cell) blank() bool { return (c.char == 0 || c.char == ' ') && c.style&Reverse == 0 }

// switchStyle writes the SGR sequence that leads from one style to another.
func switchStyle(out *strings.Builder, from, to Style) {
	codes := make([]string, 0, 5)
	if from&^to&^colourBits != 0 || from&colourBits != 0 && to&colourBits == 0 {
		codes, from = append(codes, "0"), Plain
	}
	for _, attribute := range attributeCodes {
		if to&^from&attribute.style != 0 {
			codes = append(codes, attribute.code)
		}
	}
	if colour := to & colourBits; colour != from&colourBits {
		codes = append(codes, colourCodes[colour])
	}
	out.WriteString("\x1b[")
	out.WriteString(strings.Join(codes, ";"))
	out.WriteByte('m')
}

var (
	colourCodes    = [...]string{Red: "31", Green: "32", Yellow: "33", Blue: "34", Magenta: "35", Cyan: "36"}
	attributeCodes = [...]struct {
		style Style
		code  string
	}{{Bold, "1"}, {Faint, "2"}, {Reverse, "7"}}
)

var asciiFor = map[rune]rune{
	'─': '-', '│': '|', '┃': '|', '┤': '+', '└': '+', '·': '-', '•': '*', '●': '*', '…': '~', '×': 'x', '°': ' ',
	'▶': '>', '▸': '>', '←': '<', '→': '>', '↑': '^', '↓': 'v', '░': '.', '═': '~', '━': '=', '■': '#',
	'▁': '_', '▂': '_', '▃': '.', '▄': '-', '▅': '=', '▆': '+', '▇': '*', '█': '#',
}

func toASCII(r rune) rune {
	if r > 0 && r < utf8.RuneSelf {
		return r
	}
	if plain, ok := asciiFor[r]; ok {
		return plain
	}
	return '?'
}

// ASCII rewrites text for a terminal that has no Unicode.
func ASCII(text string) string { return strings.Map(toASCII, text) }
