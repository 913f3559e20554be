package scrapelog

import (
	"bufio"
	"encoding/json"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"stormtop/sources/page"
)

// flushSpan is the most sample time that is held back.
const flushSpan = 5 * time.Second

// An Encoder writes fetches as a scrape log.
type Encoder struct {
	lines  *json.Encoder
	out    flusher
	closer io.Closer // ends a compressed stream
	began  time.Time // the oldest line that is not flushed
	page   []byte    // scratch
}

type flusher interface {
	io.Writer
	Flush() error
}

// NewEncoder compresses as the end of path says.
func NewEncoder(file io.Writer, path string) (*Encoder, error) {
	e := new(Encoder)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		z := gzip.NewWriter(file)
		e.out, e.closer = z, z
	case ".zst":
		z, err := zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		if err != nil {
			return nil, err
		}
		e.out, e.closer = z, z
	default:
		e.out = bufio.NewWriter(file)
	}
	e.lines = json.NewEncoder(e.out)
	e.lines.SetEscapeHTML(false)
	return e, nil
}

// Encode adds a fetch's line.
func (e *Encoder) Encode(f page.Fetch) error {
	if f.Time.Sub(e.began).Abs() >= flushSpan {
		if err := e.Flush(); err != nil {
			return err
		}
		e.began = f.Time
	}
	line := entry{
		Time: looseText(f.Time.UTC().Format(time.RFC3339Nano)), URL: f.Target,
		Error: f.Problem.Detail, Problem: f.Problem.Kind, Note: f.Note,
	}
	if page.Hinted(f.Hints) {
		line.Hints = page.SavedHintsOf(f.Hints)
	}
	switch {
	case f.Target != "":
		line.Seconds = looseText(strconv.FormatFloat(f.Took.Seconds(), 'f', -1, 64))
	case f.Note == "" && line.Hints == nil:
		return nil
	}
	if f.Target != "" && f.Problem.Kind == "" {
		e.page = page.Append(e.page[:0], f)
		line.Status, line.Body = "200", new(string(e.page))
	}
	return e.lines.Encode(line)
}

// Flush writes the lines that are held back.
func (e *Encoder) Flush() error { return e.out.Flush() }

// Finish ends the log.
func (e *Encoder) Finish() error {
	if e.closer != nil {
		return e.closer.Close()
	}
	return e.Flush()
}
