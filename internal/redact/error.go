package redact

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	wrapped = regexp.MustCompile(`^(\w+)\(['"](.*?)(?:['"]\))?$`) // as Python's repr writes an exception
	// Where a prompt or a secret could be: a quoted phrase, a structure, a flag's or a setting's value, a long code, an address.
	private     = regexp.MustCompile(`\B'[^']*\s[^']*(?:'\B|$)|"[^"]*\s[^"]*(?:"|$)|\{.*|\[[^\]]{30}.*|[\w+/=-]*[A-Za-z0-9]{20}[\w+/=-]*|\b(?:sk|hf|ghp)[-_][\w-]+|\b\d{1,3}(?:\.\d{1,3}){3}\b|\S+@\S+`)
	valued      = regexp.MustCompile(`(?i)((?:key|token|password|secret|bearer|prompt|content)["']?\s*[=:]\s*|bearer\s+|--[\w-]*(?:key|token|password|secret)\s+)\S.*`)
	lettersOnly = regexp.MustCompile(`^[A-Z][a-z]+(?:[A-Z]+[a-z]+)*$`)
)

// Error is what may be shown and saved of an engine's own error: one short line, with … for anything that may be private.
func Error(text string) string {
	const longest = 300
	text = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
	text, _, _ = strings.Cut(wrapped.ReplaceAllString(text, "$1: $2"), `\n`)
	if before, arguments, found := strings.Cut(text, "unrecognized arguments: "); found {
		text = before + "unrecognized arguments:"
		for argument := range strings.FieldsSeq(arguments) {
			if flag, _, _ := strings.Cut(argument, "="); strings.HasPrefix(flag, "--") {
				text += " " + flag
			}
		}
	} else {
		text = valued.ReplaceAllString(URLs(text), "$1…")
	}
	text = private.ReplaceAllStringFunc(text, func(part string) string {
		if lettersOnly.MatchString(part) { // a class's name
			return part
		}
		return "…"
	})
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
