// Package input opens files and folders, tells their forms, and yields their fetches in time order.
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/table"
	"stormtop/sources/page"
)

// An Input is saved fetches, in any of the forms that people have: a recording,
// a scrape log, a saved page, the output of a date and curl loop, or a folder of
// those. The form is recognised from the content.
type Input struct {
	// Warn, if set, is told of each part that is damaged and skipped.
	Warn func(message string)

	// Columns says what tables hold under the headings that are its keys.
	Columns map[string]string
	// Log says how access logs are read, if not in the usual way.
	Log accesslog.Options

	named      []namedPath
	read, size atomic.Int64
	warnings   map[string]int // by how they begin
	start      time.Time
	spools     []*os.File
}

// A namedPath is a file, a folder or a pipe.
type namedPath struct {
	path      string
	modified  time.Time
	mode      fs.FileMode
	size      int64
	isArchive bool
}

// maxWarnings is for each kind, so that a flood of bad lines cannot hide a wrong zone.
const maxWarnings = 10

var warningKind = regexp.MustCompile(`[a-z]+ [a-z]+`)

// errStopped unwinds a decoder when no more fetches are wanted.
var errStopped = errors.New("stopped")

var errNoSamples = errors.New("there are no samples in it")

// Open finds the files and folders at paths; "-" is standard input.
// Nothing is held open outside a loop over [Input.Fetches].
func Open(paths ...string) (*Input, error) {
	in := &Input{warnings: map[string]int{}}
	for i, path := range paths {
		if beside, isNotes := strings.CutSuffix(path, notesEnding); slices.Contains(paths[:i], path) || isNotes && slices.Contains(paths, beside) {
			continue
		}
		if path == "-" {
			in.named = append(in.named, namedPath{path: path, modified: time.Now(), mode: fs.ModeNamedPipe})
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		named := namedPath{path: path, modified: info.ModTime(), mode: info.Mode(), size: info.Size()}
		if file := in.file(path, "", named.modified); named.mode.IsRegular() {
			file.look(func(content io.Reader) {
				head, _ := bufio.NewReader(content).Peek(512)
				named.isArchive = isArchive(head)
			})
		}
		in.named = append(in.named, named)
		in.size.Add(info.Size())
	}
	return in, nil
}

// Progress is the bytes read so far and in all; total is 0 for a pipe. Any
// goroutine may call it.
func (in *Input) Progress() (done, total int64) { return in.read.Load(), in.size.Load() }

// Fetches reads the input from its start. An error, such as that it holds no
// sample, is the last thing yielded.
func (in *Input) Fetches() iter.Seq2[page.Fetch, error] {
	return func(yield func(page.Fetch, error) bool) {
		if err := table.CheckColumns(in.Columns); err != nil {
			yield(page.Fetch{}, err)
			return
		}
		defer func() {
			for ; len(in.spools) > 0; in.spools = in.spools[1:] {
				in.spools[0].Close()
			}
		}()
		in.read.Store(0)
		clear(in.warnings)
		sampled := false
		read := in.readMerged
		if len(in.named) == 1 && !in.named[0].mode.IsDir() && !in.named[0].isArchive {
			file := in.file(in.named[0].path, filepath.Base(in.named[0].path), in.named[0].modified)
			file.alone = true
			read = func(emit func(page.Fetch) error) error { return inTimeOrder(file.readAlone, emit, file.warn) }
		}
		noted := func(emit func(page.Fetch) error) error { return withNotes(in.notes(), read, emit) }
		err := in.findingStart(noted, func(f page.Fetch) error {
			sampled = sampled || f.Target != ""
			if !yield(f, nil) {
				return errStopped
			}
			return nil
		})
		if err == nil && !sampled {
			err = errNoSamples
		}
		if err != nil && !errors.Is(err, errStopped) {
			if len(in.named) == 1 {
				err = fmt.Errorf("%s: %w", displayName(in.named[0].path), err)
			}
			yield(page.Fetch{}, err)
		}
	}
}

func (in *Input) file(path, name string, modified time.Time) savedFile {
	return savedFile{path: path, name: name, modified: modified, read: &in.read, columns: in.Columns, log: in.Log, warn: func(message string) {
		kind := warningKind.FindString(message)
		in.warnings[kind]++
		switch {
		case in.Warn == nil:
		case in.warnings[kind] <= maxWarnings:
			in.Warn(displayName(path) + ": " + message)
		case in.warnings[kind] == maxWarnings+1:
			in.Warn("further warnings like that are not shown")
		}
	}}
}

// displayName quotes a name that has anything unprintable in it.
func displayName(path string) string {
	switch {
	case path == "-":
		return "standard input"
	case !strconv.CanBackquote(path) || strings.ContainsFunc(path, unicode.IsControl):
		return strconv.Quote(path)
	}
	return path
}
