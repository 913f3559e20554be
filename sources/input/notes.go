package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stormtop/sources/page"
	"stormtop/sources/stamp"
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
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return "", err
	}
	saved, err := io.ReadAll(file)
	line := fmt.Sprintln(at.UTC().Format(time.RFC3339Nano), strings.Join(strings.Fields(text), " "))
	if before := decodeNotes(saved); before != "" && !strings.HasSuffix(before, "\n") {
		line = "\n" + line
	}
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(saved, []byte(mark)) && err == nil {
			line, err = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(line)
		}
	}
	if err == nil {
		_, err = file.WriteString(line)
	}
	return path, cmp.Or(err, file.Close())
}

// decodeNotes undoes what editors do to a file's encoding and line ends.
func decodeNotes(saved []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), saved) // it replaces what it cannot read
	return strings.Map(returnAsNewline, string(text))
}

// noteLine splits a line after its time of day and any zone.
var noteLine = regexp.MustCompile(`^[-*\s]*((?:\S+\s+){0,4}?\S*?\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?(?i:[ap]m)\b)?(?:\s?(?:[zZ]\b|[+-]\d\d:?\d\d\b|UTC\b|GMT\b|CES?T\b|[ECMP][SD]T\b))?)[-:;,\s]+(.*)`)

// parseNotes takes a line with no time for more of the note above. A time is in UTC unless it has a zone.
func parseNotes(text string, near time.Time, warn func(string)) (notes []page.Fetch) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if m := noteLine.FindStringSubmatch(line); m != nil {
			if at, err := stamp.Parse(m[1], near); err == nil && stamp.Plausible(at) {
				near = at.UTC()
				notes = append(notes, page.Fetch{Time: near, Note: m[2]})
				continue
			}
		}
		switch {
		case line == "":
		case notes != nil:
			notes[len(notes)-1].Note += " " + line
		default:
			warn("skipped a line that is not like: 2026-12-25T14:05:00Z capped Envoy")
		}
	}
	return notes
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
			notes = append(notes, parseNotes(decodeNotes(content), named.modified.UTC(), warn)...)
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
