package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/recording"
	"stormtop/sources/page"
)

// A Rotation records into a folder, a file at a time, and deletes the files that have grown too old.
type Rotation struct {
	folder string
	keep   time.Duration
	writer *Writer   // nil while it fails
	began  time.Time // the open file, or the latest try
	hints  metrics.Hints
	err    error
}

// ownFolder holds an empty file for each recording that a Rotation began. A name
// proves nothing, since record, import and the dashboard save under like ones.
const ownFolder = ".rolling"

// Rotate starts a Rotation that keeps at least the last keep of samples. It
// makes the folder if need be.
func Rotate(folder string, keep time.Duration) (*Rotation, error) {
	r := &Rotation{folder: folder, keep: keep}
	return r, r.makeFolders()
}

func (r *Rotation) makeFolders() error {
	if err := os.MkdirAll(filepath.Join(r.folder, ownFolder), 0o777); err != nil {
		return fmt.Errorf("cannot use %s as a folder: %w", r.folder, errors.Unwrap(err))
	}
	return nil
}

// span is how much time one file covers, and so how much more than keep may be kept.
func (r *Rotation) span() time.Duration { return min(max(r.keep/8, recording.BlockSpan), time.Hour) }

// Write saves a fetch, in a new file if one is due. After a failure it tries a
// new file each minute, and returns an error until a sample has reached one.
func (r *Rotation) Write(f page.Fetch) error {
	if page.Hinted(f.Hints) {
		r.hints = f.Hints
	}
	now := f.Time.Round(0)
	switch age := now.Sub(r.began).Abs(); {
	case r.err != nil && (f.Target == "" || age < min(time.Minute, r.span())):
		return r.err
	case r.writer == nil, f.Target != "" && r.writer.sampled && age >= r.span():
		r.err = r.turn(now, f)
	default:
		r.err = r.writer.Write(f)
	}
	if r.err != nil {
		_ = r.Close() // the same error again
	}
	return r.err
}

func (r *Rotation) turn(now time.Time, first page.Fetch) (err error) {
	r.began = now
	if err := cmp.Or(r.Close(), r.makeFolders(), r.prune(now.Add(-r.keep))); err != nil {
		return err
	}
	// After a quick restart or a step of the clock, the name can be taken.
	named := now
	for exists(filepath.Join(r.folder, RecordingName(named))) {
		named = named.Add(time.Second)
	}
	if r.writer, err = Create(filepath.Join(r.folder, RecordingName(named))); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(r.folder, ownFolder, RecordingName(named)), nil, 0o666); err != nil {
		return err
	}
	return cmp.Or(r.writer.Write(page.Fetch{Time: now, Hints: r.hints}), r.writer.Write(first), r.writer.Flush())
}

// prune deletes each of its own files whose successor began by the cutoff, and which therefore holds nothing later.
func (r *Rotation) prune(cutoff time.Time) error {
	entries, err := os.ReadDir(filepath.Join(r.folder, ownFolder))
	previous := ""
	for _, entry := range entries {
		if began, err := time.Parse(nameLayout, entry.Name()); err != nil || began.After(cutoff) {
			continue
		}
		if previous != "" {
			if err := os.Remove(filepath.Join(r.folder, previous)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			_ = os.Remove(filepath.Join(r.folder, ownFolder, previous)) // or else at the next turn
		}
		previous = entry.Name()
	}
	return err
}

// Close ends the open file.
func (r *Rotation) Close() error {
	if r.writer == nil {
		return nil
	}
	defer func() { r.writer = nil }()
	return r.writer.Close()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RecordingName is the usual file name of a recording that starts at t.
func RecordingName(t time.Time) string { return t.UTC().Format(nameLayout) }

const nameLayout = "stormtop-20060102T150405Z.storm"
