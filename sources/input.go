package sources

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Input is saved fetches, in any of the forms that people have. The form is
// recognised from the content.
type Input struct {
	// Warn, if set, is told of each part that is damaged and skipped.
	Warn func(message string)

	path     string
	size     int64
	read     atomic.Int64
	warnings int
}

const (
	headSize      = 64 << 10 // how much of a file is looked at to tell its form
	maxZstdWindow = 128 << 20
	maxWarnings   = 10
)

// errStopped unwinds a decoder when the loop over its fetches ends early.
var errStopped = errors.New("stopped")

// Open finds the file or folder at path, or standard input if path is "-".
// Nothing is held open outside a loop over [Input.Fetches].
func Open(path string) (*Input, error) {
	in := &Input{path: path}
	if path == "-" {
		return in, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	in.size = info.Size()
	return in, nil
}

// Progress is the bytes read so far and in all; total is 0 for a pipe. Any
// goroutine may call it.
func (in *Input) Progress() (done, total int64) { return in.read.Load(), in.size }

// Fetches reads the input from its start. An error, such as that it holds no
// sample, is the last thing yielded.
func (in *Input) Fetches() iter.Seq2[Fetch, error] {
	return func(yield func(Fetch, error) bool) {
		in.read.Store(0)
		sampled := false
		err := in.readFile(in.path, func(f Fetch) error {
			sampled = sampled || f.Target != ""
			if !yield(f, nil) {
				return errStopped
			}
			return nil
		})
		if err == nil && !sampled {
			err = errors.New("there are no samples in it")
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Fetch{}, fmt.Errorf("%s: %w", displayName(in.path), err))
		}
	}
}

func (in *Input) readFile(path string, emit func(Fetch) error) error {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
	}
	content, release, err := unpack(countingReader{file, &in.read})
	if err != nil {
		return err
	}
	defer release()
	warn := func(message string) { in.warn(displayName(path) + ": " + message) }
	if head, _ := content.Peek(headSize); isRecording(head) {
		return readRecording(content, emit, warn)
	}
	return readLog(content, emit, warn)
}

func (in *Input) warn(message string) {
	in.warnings++
	switch {
	case in.Warn == nil:
	case in.warnings <= maxWarnings:
		in.Warn(message)
	case in.warnings == maxWarnings+1:
		in.Warn("further warnings are not shown")
	}
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// unpack undoes compression and the encodings that Windows saves text in.
func unpack(r io.Reader) (content *bufio.Reader, release func(), err error) {
	content, release = bufio.NewReaderSize(r, headSize), func() {}
	switch {
	case startsWith(content, "\x28\xb5\x2f\xfd"):
		z, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, err
		}
		content, release = bufio.NewReaderSize(z, headSize), z.Close
	case startsWith(content, "\x1f\x8b"):
		z, err := gzip.NewReader(content)
		if err != nil {
			return nil, nil, err
		}
		content = bufio.NewReaderSize(z, headSize)
	}
	if startsWith(content, "\xef\xbb\xbf") || startsWith(content, "\xff\xfe") || startsWith(content, "\xfe\xff") {
		content = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), headSize)
	}
	return content, release, nil
}

func startsWith(r *bufio.Reader, prefix string) bool {
	head, _ := r.Peek(len(prefix))
	return bytes.Equal(head, []byte(prefix))
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}
