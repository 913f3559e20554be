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

// ShellLines breaks a command into lines of at most width that a shell reads as one, if nothing is put before them.
// A backslash means nothing inside single quotes, so those are closed at a break and opened again.
func ShellLines(command string, width int) (lines []string) {
	line, quoted := "", false
	for i, c := range []byte(command) {
		if len(line) >= max(4, width-2) && i < len(command)-2 {
			reopen := ""
			if quoted {
				reopen = "'"
			}
			lines, line = append(lines, line+reopen+`\`), reopen
		}
		line, quoted = line+string(c), quoted != (c == '\'')
	}
	return append(lines, line)
}
