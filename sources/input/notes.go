package input

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stormtop/sources/page"
)

// Notes that are added afterwards lie beside the samples, which are never opened for writing.
const notesEnding = ".notes"

func (n namedPath) notesPath() string {
	if n.mode.IsDir() {
		return filepath.Join(n.path, "stormtop"+notesEnding)
	}
	return n.path + notesEnding
}

// AddNote saves a note beside the input's first file, or in its first folder, and says where.
func (in *Input) AddNote(at time.Time, text string) (path string, err error) {
	if len(in.named) == 0 || !in.named[0].mode.IsDir() && !in.named[0].mode.IsRegular() {
		return "", errors.New("a note needs a file to lie beside; save the input first")
	}
	path = in.named[0].notesPath()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintln(file, at.UTC().Format(time.RFC3339Nano), strings.Join(strings.Fields(text), " "))
	return path, cmp.Or(err, file.Close())
}

// notes reads those of the named files and folders, in order of time.
func (in *Input) notes() (notes []page.Fetch) {
	for _, named := range in.named {
		paths := []string{named.notesPath()}
		if named.mode.IsDir() {
			paths, _ = fs.Glob(os.DirFS(named.path), "*"+notesEnding)
			for i := range paths {
				paths[i] = filepath.Join(named.path, paths[i])
			}
		}
		for _, path := range paths {
			warn := in.file(path, "", time.Time{}).warn
			content, err := os.ReadFile(path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) && (named.mode.IsDir() || named.mode.IsRegular()) {
				warn(errors.Unwrap(err).Error())
			}
			for line := range strings.Lines(string(content)) {
				when, text, _ := strings.Cut(strings.TrimSpace(line), " ")
				if at, err := time.Parse(time.RFC3339, when); err == nil && text != "" {
					notes = append(notes, page.Fetch{Time: at.UTC(), Note: text})
				} else if when != "" {
					warn("skipped a line that is not like: 2026-12-25T14:05:00Z capped Envoy")
				}
			}
		}
	}
	slices.SortStableFunc(notes, func(a, b page.Fetch) int { return a.Time.Compare(b.Time) })
	return notes
}

// withNotes puts each note before the first sample that is not earlier, or else at the end.
func withNotes(notes []page.Fetch, read func(emit func(page.Fetch) error) error, emit func(page.Fetch) error) error {
	until := func(due func(page.Fetch) bool) (err error) {
		for ; err == nil && len(notes) > 0 && due(notes[0]); notes = notes[1:] {
			err = emit(notes[0])
		}
		return err
	}
	if err := read(func(f page.Fetch) error {
		if err := until(func(note page.Fetch) bool { return f.Target != "" && !note.Time.After(f.Time) }); err != nil {
			return err
		}
		return emit(f)
	}); err != nil {
		return err
	}
	return until(func(page.Fetch) bool { return true })
}
