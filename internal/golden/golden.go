// Package golden compares what a test made with a file in the repository.
// With UPDATE=1 in the environment, it rewrites the file.
package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// Want fails unless the file at path holds text.
func Want(t *testing.T, path, text string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || text != string(want) {
		t.Errorf("%s is out of date (%v); if this is right, run the test with UPDATE=1:\n%s", path, err, text)
	}
}

// Reference is Want for a page of docs/reference, which is made from a source.
func Reference(t *testing.T, name, source, title, body string) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	Want(t, filepath.Join(here, "../../../docs/reference", name), fmt.Sprintf("Generated from %s.\n\n# %s\n\n%s\n", source, title, strings.TrimSpace(body)))
}

var flags = regexp.MustCompile(`(^| )(--[a-z][a-z-]+)`)

// Prose marks the flags in a text as code.
func Prose(text string) string { return flags.ReplaceAllString(text, "$1`$2`") }

// Table is Markdown. The first row is its header.
func Table(rows [][]string) string {
	var text strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(Prose(cell), "|", `\|`) + " ")
		}
		if text.WriteString("|\n"); i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}
