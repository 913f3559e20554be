package ui

import (
	"fmt"
	"io"
	"strings"

	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// WriteManualIndex lists the diagnoses, one a line.
func WriteManualIndex(w io.Writer, entries []recipes.Entry) error {
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&text, "%-20s %-26s %s\n", e.ID, e.Title, e.Severity)
	}
	text.WriteString("\nstormtop recipes ID explains one.\n")
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteManualEntry explains one diagnosis.
func WriteManualEntry(w io.Writer, e recipes.Entry) error {
	text := fmt.Sprintf("%s (%s): %s\n", e.Title, e.ID, e.Severity)
	for _, part := range [][2]string{{"When it fires", e.Fires}, {"What it needs", e.Needs}, {"What can fool it", e.FooledBy}, {"What to do", e.Do}} {
		text += "\n" + part[0] + "\n" + format.Wrap(part[1], "  ") + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// WriteFields lays out lines of keys and their meaning, with a tab between. Other lines are headings.
func WriteFields(w io.Writer, table string) error {
	var text strings.Builder
	for line := range strings.SplitSeq(strings.TrimSpace(table), "\n") {
		if keys, meaning, found := strings.Cut(line, "\t"); found {
			text.WriteString(format.Wrap(keys, "  ") + "\n" + format.Wrap(meaning, "      ") + "\n")
		} else {
			text.WriteString(format.Wrap(line, "") + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
