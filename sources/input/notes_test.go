package input

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestNotesSurviveBeingEdited(t *testing.T) {
	const clean = "2026-12-25T12:00:20Z capped at 64\n2026-12-25T12:00:30Z told evals\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimSpace(clean))
	for name, edited := range map[string]string{
		"no last newline": strings.TrimSpace(clean),
		"a mark":          "\ufeff" + clean,
		"UTF-16":          wide,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"wrapped":         "Monday\n\n" + strings.Replace(clean, " at", "\n  at", 1),
		"retyped":         "- 2026-12-25 13:00:20 +01:00\tcapped at 64\n12:00:30: told evals\n",
	} {
		path := filepath.Join(t.TempDir(), "a.storm")
		for file, text := range map[string]string{path: "", path + notesEnding: edited} {
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		in, _ := Open(path)
		_, err := in.AddNote(time.Date(2026, 12, 25, 12, 0, 40, 0, time.UTC), "undid it")
		got := ""
		for _, note := range in.notes() {
			got += fmt.Sprintln(note.Time.Format(time.RFC3339), note.Note)
		}
		if err != nil || got != clean+"2026-12-25T12:00:40Z undid it\n" {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}
