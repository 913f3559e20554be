package format

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Lines breaks text into lines of at most width cells, at spaces where it can.
func Lines(text string, width int) []string {
	// Hyphens are hidden from the wrapper, which would break a --flag at them.
	const hyphen = "\u2011"
	wrapped := ansi.Wrap(strings.ReplaceAll(Clean(text), "-", hyphen), max(1, width), "")
	return strings.Split(strings.ReplaceAll(wrapped, hyphen, "-"), "\n")
}

// Wrap fits prose to 80 columns, and indents each line.
func Wrap(text, indent string) string {
	return indent + strings.Join(Lines(text, 79-len(indent)), "\n"+indent)
}
