package record

import (
	"strings"
	"unicode"
)

const maxTextLength = 240

// Clean makes text from a server or a file one short line with no control characters.
func Clean(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxTextLength {
		return string(line[:maxTextLength-3]) + "..."
	}
	return string(line)
}
