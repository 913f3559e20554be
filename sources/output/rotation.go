package output

import (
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

// A Rotation records into a folder, a file at a time, and deletes the files that
// have grown too old. It touches only names that [RecordingName] gives.
type Rotation struct {
	folder string
	keep   time.Duration
	writer *Writer
	began  time.Time // the open file
	hints  metrics.Hints
}

// Rotate starts a Rotation that keeps at least the last keep of samples. It
// makes the folder if need be.
func Rotate(folder string, keep time.Duration) (*Rotation, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, fmt.Errorf("cannot use %s as a folder: %w", folder, errors.Unwrap(err))
	}
	return &Rotation{folder: folder, keep: keep}, nil
}

// span is how much time one file covers, and so how much more than keep may be kept.
func (r *Rotation) span() time.Duration { return min(max(r.keep/8, recording.BlockSpan), time.Hour) }

// Write saves a fetch, in a new file if one is due.
func (r *Rotation) Write(f page.Fetch) error {
	if r.writer == nil || f.Target != "" && r.writer.sampled && f.Time.Round(0).Sub(r.began).Abs() >= r.span() {
		if err := r.turn(f.Time.Round(0)); err != nil {
			return err
		}
	}
	if page.Hinted(f.Hints) {
		r.hints = f.Hints
	}
	return r.writer.Write(f)
}

func (r *Rotation) turn(now time.Time) (err error) {
	if err := r.Close(); err != nil {
		return err
	}
	if err := r.prune(now.Add(-r.keep)); err != nil {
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
	r.began = now
	return r.writer.Write(page.Fetch{Time: now, Hints: r.hints})
}

// prune deletes each file whose successor began by the cutoff, and which
// therefore holds nothing later.
func (r *Rotation) prune(cutoff time.Time) error {
	entries, err := os.ReadDir(r.folder)
	if err != nil {
		return err
	}
	previous := ""
	for _, entry := range entries {
		began, err := time.Parse(nameLayout, entry.Name())
		if err != nil || !entry.Type().IsRegular() || began.After(cutoff) {
			continue
		}
		if previous != "" {
			if err := os.Remove(previous); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		previous = filepath.Join(r.folder, entry.Name())
	}
	return nil
}

// Close ends the open file.
func (r *Rotation) Close() error {
	if r.writer == nil {
		return nil
	}
	return r.writer.Close()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// RecordingName is the usual file name of a recording that starts at t.
func RecordingName(t time.Time) string { return t.UTC().Format(nameLayout) }

const nameLayout = "stormtop-20060102T150405Z.storm"
