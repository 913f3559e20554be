package follow

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	firstLookBack = 256 << 10
	markSize      = 256
	// A retired file is let go after this silence, which is beyond the SDKs' ten minutes of patience.
	// To hold it longer would keep its space from being freed.
	// Limit: the silence of a rotated log. It is no longer followed.
	longestRequest = 15 * time.Minute
)

// A File follows a path through rotation and truncation. It does I/O only when asked.
type File struct {
	path string
	*reader
	retired []*reader // renamed away, but still written to by workers that are finishing their requests
	buffer  []byte
}

// A reader is a place in one open file.
type reader struct {
	file   *os.File
	offset int64
	mark   []byte // what came just before offset
	lines  splitter
	grewAt time.Time
}

// Open starts at the beginning of a regular file.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{path: path, reader: &reader{file: file}, buffer: make([]byte, LongestLine)}, nil
}

// Close releases the files.
func (f *File) Close() error {
	for _, old := range f.retired {
		old.file.Close()
	}
	return f.file.Close()
}

// SkipOld moves to a little before the lines written since from, but to no more than
// most bytes from the end. timeOf gives zero for a line with no time.
func (f *File) SkipOld(from time.Time, most int64, timeOf func(line string) time.Time) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	for back := min(firstLookBack, most); back < info.Size(); back = min(2*back, most) {
		// One line may have a wrong date, so most of a stretch must be old.
		balance := 0
		stretch := splitter{dropping: true, each: func(line string) {
			if at := timeOf(line); !at.IsZero() {
				balance += from.Compare(at)
			}
		}}
		if _, err := io.CopyBuffer(&stretch, io.NewSectionReader(f.file, info.Size()-back, LongestLine), f.buffer); err != nil {
			return err
		}
		if balance >= 0 || back == most {
			f.offset, f.lines.dropping = info.Size()-back, true
			break
		}
	}
	return nil
}

// Drain passes on the whole lines that have been written since the last call.
func (f *File) Drain(now time.Time, each func(line string)) error {
	f.retired = slices.DeleteFunc(f.retired, func(old *reader) bool {
		done := old.readOn(now, each, f.buffer) != nil || now.Sub(old.grewAt) > longestRequest
		if done {
			old.file.Close()
		}
		return done
	})
	if !f.continues(f.file, f.buffer) {
		f.finishInCopy(now, each)
		f.reader = &reader{file: f.file}
	}
	if err := f.readOn(now, each, f.buffer); err != nil {
		return err
	}
	named, _ := os.Stat(f.path) // between a rename and a new file, there is none
	if held, _ := f.file.Stat(); named == nil || !named.Mode().IsRegular() || named.Size() == 0 || os.SameFile(named, held) {
		return nil
	}
	next, err := os.Open(f.path)
	if err != nil {
		return err
	}
	f.grewAt = now
	f.retired, f.reader = append(f.retired, f.reader), &reader{file: next}
	return f.readOn(now, each, f.buffer)
}

// finishInCopy reads what a truncated file had gained since the last call, from the copy that logrotate made first.
func (f *File) finishInCopy(now time.Time, each func(line string)) {
	folder, name := filepath.Split(f.path)
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // without it, only those lines are lost
	for _, entry := range entries {
		if !entry.Type().IsRegular() || entry.Name() == name || !strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, filepath.Ext(name))) {
			continue
		}
		if file, err := os.Open(folder + entry.Name()); err == nil {
			copied, isCopy := *f.reader, f.continues(file, f.buffer)
			if copied.file = file; isCopy {
				_ = copied.readOn(now, each, f.buffer)
			}
			if file.Close(); isCopy {
				return
			}
		}
	}
}

// continues reports whether a file holds what was last read. One that was truncated may already have grown past the offset again.
func (r *reader) continues(file *os.File, buffer []byte) bool {
	n, _ := file.ReadAt(buffer[:len(r.mark)], r.offset-int64(len(r.mark))) // a short read is a mismatch
	return bytes.Equal(buffer[:n], r.mark)
}

func (r *reader) readOn(now time.Time, each func(line string), buffer []byte) error {
	info, err := r.file.Stat()
	if err != nil || info.Size() <= r.offset {
		return err
	}
	r.lines.each = each
	n, err := io.CopyBuffer(&r.lines, io.NewSectionReader(r.file, r.offset, info.Size()-r.offset), buffer)
	r.offset, r.grewAt = r.offset+n, now
	size := min(markSize, r.offset)
	_, _ = r.file.ReadAt(buffer[:size], r.offset-size) // after a short read, the next look finds it truncated
	r.mark = append(r.mark[:0], buffer[:size]...)
	return err
}
