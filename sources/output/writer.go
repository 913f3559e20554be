// Package output saves fetches: to a file, to a folder of files, or in memory until they are wanted.
package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"stormtop/sources/internal/recording"
	"stormtop/sources/internal/scrapelog"
	"stormtop/sources/page"
)

// A Writer saves fetches to a new file. Any goroutine may use it.
type Writer struct {
	mu      sync.Mutex
	file    *os.File
	format  fileFormat
	timer   *time.Timer // set while something waits to be flushed
	sampled bool
	err     error // the first, after which nothing more is written
}

// A fileFormat holds back what it encodes until a flush.
type fileFormat interface {
	Encode(page.Fetch) error
	Flush() error
	Finish() error
}

// flushDelay bounds what a killed process loses when samples are too far apart to end a block.
const flushDelay = recording.BlockSpan - 100*time.Millisecond

// Create starts a recording at path, or a scrape log if path ends in .jsonl,
// .jsonl.gz or .jsonl.zst. It never replaces a file.
func Create(path string) (*Writer, error) {
	file, err := createFile(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file}
	if scrapelog.MatchesName(path) {
		w.format, err = scrapelog.NewEncoder(file, path)
	} else {
		w.format = recording.NewEncoder(file, nil)
		_, err = io.WriteString(file, recording.Header)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func createFile(path string) (*os.File, error) {
	if path == "-" {
		return nil, errors.New("samples are written to a file, not to standard output")
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("%s already exists; stormtop never overwrites a file", path)
	case err != nil:
		return nil, fmt.Errorf("cannot create %s: %w", path, errors.Unwrap(err))
	}
	// A rotation may once have had a file of this name, which has been moved away since.
	_ = os.Remove(filepath.Join(filepath.Dir(path), ownFolder, filepath.Base(path)))
	return file, nil
}

// Write saves a fetch. It reaches the file within 5 s, whether or not more follow.
func (w *Writer) Write(f page.Fetch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	w.sampled = w.sampled || f.Target != ""
	if w.timer == nil {
		w.timer = time.AfterFunc(flushDelay, func() { _ = w.Flush() }) // the next Write returns its error
	}
	w.err = w.format.Encode(f)
	return w.err
}

// Flush writes what is held back.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if w.err == nil {
		w.err = w.format.Flush()
	}
	return w.err
}

// Close saves what is left, and returns the first error of any write. It removes
// a file that got no sample, so that the name can be used again.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if errors.Is(w.err, os.ErrClosed) {
		return nil
	}
	if w.timer != nil {
		w.timer.Stop()
	}
	err := w.err
	w.err = os.ErrClosed
	if !w.sampled {
		return cmp.Or(w.file.Close(), os.Remove(w.file.Name()))
	}
	if err == nil {
		err = w.format.Finish()
	}
	return cmp.Or(err, w.file.Sync(), w.file.Close())
}
