package report

import (
	"slices"
	"strings"

	"stormtop/recipes"
)

// A step is one piece of advice. Its commands are never wrapped or escaped as prose is.
type step struct{ Text, Command, Undo string }

// advice is the commands and then the other remedies.
func advice(e recipes.Explanation) (all []step) {
	for _, a := range e.Actions {
		all = append(all, step{strings.ToUpper(a.Title[:1]) + a.Title[1:] + ". " + a.Effect + " Hurts: " + a.Hurts, a.Command, a.Undo})
	}
	for _, remedy := range e.Remedies {
		all = append(all, step{Text: remedy})
	}
	return all
}

// line is the step where it must be one string.
func (s step) line() string {
	if s.Command == "" {
		return s.Text
	}
	return s.Text + " Run: `" + s.Command + "` Undo: `" + s.Undo + "`"
}

// evidence includes the undos, for formats that never break a line.
func evidence(e *recipes.Explanation) []string {
	return append(slices.Clip(e.Evidence), mapped(e.Undos, func(undo string) string { return "The undo, for later: " + undo })...)
}

func appendAction(b []byte, a *recipes.Action) []byte {
	b = appendString(append(b, `{"title":`...), a.Title)
	b = appendString(append(b, `,"command":`...), a.Command)
	b = appendString(append(b, `,"effect":`...), a.Effect)
	b = appendString(append(b, `,"hurts":`...), a.Hurts)
	b = appendString(append(b, `,"undo":`...), a.Undo)
	return append(b, '}')
}
