package format

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks prose at spaces to fit 80 columns, and indents each line.
func Wrap(text, indent string) string {
	// Hidden from the wrapper, which would break a flag's name at a hyphen.
	const hyphen = "\u2011"
	wrapped := ansi.Wordwrap(strings.ReplaceAll(text, "-", hyphen), 79-len(indent), "")
	return indent + strings.NewReplacer(hyphen, "-", "\n", "\n"+indent).Replace(wrapped)
}
