package input

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stormtop/sources/internal/table"
	"stormtop/sources/internal/transcript"
	"stormtop/sources/page"
)

// A member is one of several files.
type member struct {
	savedFile
	start    time.Time          // of its first fetch
	turns    int                // counted up to 2; none unless it is a transcript
	pages    int                // in its first turn that has any
	dated    bool               // start is from the content or the name, not from the file system
	roster   *transcript.Roster // shared by the files of one target
	gathered bool               // it is a table, and is read with the others
	joined   bool               // it is a part of another's log
	size     int64
	overhung bool // it was said that a part of it is left out

	head page.Fetch
	last time.Time                 // of the fetches that it has given
	next func() (page.Fetch, bool) // nil unless it is being read
	stop func()
}

// fetches reports a failure as a warning, since the other files are still good.
func (m *member) fetches(yield func(page.Fetch) bool) {
	read := func(emit func(page.Fetch) error) error {
		return m.decode(emit, func(t *transcript.Turn) error {
			t.Time, t.Last = cmp.Or(t.Time, m.start), t.Last && m.turns > 1
			return m.roster.Add(t, emit)
		})
	}
	if err := m.stream(read, yield); err != nil {
		m.warn(err.Error())
	}
}

func (m *member) stream(read func(emit func(page.Fetch) error) error, yield func(page.Fetch) bool) error {
	err := inTimeOrder(read, func(f page.Fetch) error {
		if !yield(f) {
			return errStopped
		}
		return nil
	}, m.warn)
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// survey lists the input's files in the order in which they start. One that cannot be used is skipped.
func (in *Input) survey() (members []*member, err error) {
	in.size.Store(0)
	failure := func(m *member, err error) error {
		if len(in.named) > 1 {
			return fmt.Errorf("%s: %w", displayName(m.path), err)
		}
		return err
	}
	var files []*member
	for _, named := range in.named {
		m := &member{savedFile: in.file(named.path, nameAmong(named.path, in.named), named.modified), size: named.size}
		switch {
		case named.mode.IsDir():
			var found []*member
			found, err = in.listFolder(named.path, m.name)
			files = append(files, found...)
		case named.isArchive:
			var found []*member
			found, err = in.listArchive(&m.savedFile)
			files = append(files, found...)
		case named.mode.IsRegular():
			files = append(files, m)
		default:
			members, err = append(members, m), m.begin(m.readAlone)
		}
		if err != nil {
			return members, failure(m, err)
		}
	}
	for _, m := range files {
		sorted := m.quiet()
		if _, release, err := sorted.open(); err == nil { // peek tells of an error
			release()
		}
		m.form, m.proxy = sorted.form, sorted.proxy
		in.size.Add(m.size)
	}
	var tables table.Set
	for _, m := range joinLogs(files) {
		if err := m.peek(&tables); err == nil {
			members = append(members, m)
		} else {
			m.warn("skipped: " + err.Error())
			in.size.Add(-m.size)
		}
	}
	members = slices.DeleteFunc(members, func(m *member) bool { return m.gathered })
	if !tables.Empty() {
		joined := &member{savedFile: in.file("tables", "", time.Time{})}
		switch err := joined.begin(tables.Emit); {
		case err == nil:
			members = append(members, joined)
		case len(members) == 0:
			return nil, err
		default:
			joined.warn("skipped: " + err.Error())
		}
	}
	slices.SortStableFunc(members, byStart)
	return members, nil
}

// nameAmong is a path without the folders that all the named ones share. A folder that is alone has no name.
func nameAmong(path string, all []namedPath) string {
	if len(all) == 1 {
		return ""
	}
	shared := filepath.Dir(filepath.Clean(path))
	for filepath.Dir(shared) != shared && slices.ContainsFunc(all, func(n namedPath) bool {
		return n.path != "-" && !strings.HasPrefix(filepath.Clean(n.path), shared+"/")
	}) {
		shared = filepath.Dir(shared)
	}
	name, _ := filepath.Rel(shared, path)
	return name
}

// begin starts on what can be read only once, such as a pipe, to learn its first time.
func (m *member) begin(read func(emit func(page.Fetch) error) error) (err error) {
	m.next, m.stop = iter.Pull(func(yield func(page.Fetch) bool) {
		err = m.stream(read, yield)
		if err != nil && !m.start.IsZero() {
			m.warn(err.Error())
		}
	})
	var more bool
	if m.head, more = m.next(); !more {
		return cmp.Or(err, errNoSamples)
	}
	m.start = m.head.Time
	return nil
}

func (in *Input) listFolder(root, prefix string) (members []*member, err error) {
	folder := os.DirFS(root)
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() && strings.Count(name, "/") >= maxFolderDepth:
			in.file(filepath.Join(root, name), "", time.Time{}).warn("skipped: it lies more than two folders deep; name it to read it")
			return fs.SkipDir
		case entry.IsDir() || hidden || strings.HasSuffix(name, notesEnding):
			return nil
		}
		if info, err := fs.Stat(folder, name); err == nil && info.Mode().IsRegular() {
			members = append(members, &member{savedFile: in.file(filepath.Join(root, name), filepath.Join(prefix, name), info.ModTime()), size: info.Size()})
		}
		return nil
	})
	return members, err
}

func byStart(a, b *member) int { return a.start.Compare(b.start) }

// maxFolderDepth allows a subfolder for each target and one for each day.
// Limit: the depth of subfolders. They are not read.
const maxFolderDepth = 2

// peek reads just enough to know when the file starts and what it holds. A table is added to tables.
func (m *member) peek(tables *table.Set) error {
	quiet := m.quiet()
	quiet.gather = func(content *bufio.Reader) error { return tables.Add(content, m.asTable()) }
	err := quiet.decode(func(f page.Fetch) error {
		m.start = f.Time
		return errStopped
	}, func(t *transcript.Turn) error {
		if m.turns == 0 {
			m.start, m.turns = cmp.Or(t.Time, m.pageTime()), 1
			m.dated = !m.start.Equal(m.modified)
		}
		if !t.Last {
			m.turns = 2
		} else if t.HasRepeats() && t.Time.IsZero() {
			return errors.New("it holds several pages but no times")
		}
		if m.pages = t.PageCount(); m.pages == 0 && !t.Last { // the engine may have been down at first
			return nil
		}
		return errStopped
	})
	switch m.gathered = errors.Is(err, errGathered); {
	case m.gathered, errors.Is(err, errStopped):
		return nil
	case err == nil:
		return errNoSamples
	}
	return err
}

// checkDates refuses pages whose only times are those of being copied.
func checkDates(set []*member) error {
	const quickestLoop = 100 * time.Millisecond
	first, last := slices.MinFunc(set, byStart), slices.MaxFunc(set, byStart)
	if first.dated || last.start.Sub(first.start) >= time.Duration(len(set)-1)*quickestLoop {
		return nil
	}
	return fmt.Errorf("%s and the pages like it have no time in their names, and their files all have the same date; "+
		"copy them again with their dates (cp -p, scp -p, rsync -t or tar)", displayName(first.name))
}
