// Package lines reads text that may have damaged or endless lines.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxBytes leaves room for a line of a scrape log, which holds a whole page.
// Limit: a line of a file. It is skipped, with a warning.
const MaxBytes = 32 << 20

// A Scanner numbers the lines of a text input, and skips those that are too long.
type Scanner struct {
	in     *bufio.Reader
	warn   func(string)
	Number int
	line   []byte
	err    error
}

// NewScanner tells warn of what it skips.
func NewScanner(r io.Reader, warn func(string)) *Scanner {
	return &Scanner{in: bufio.NewReaderSize(r, 64<<10), warn: warn}
}

// Bytes is the current line without its end. It is valid until the next scan.
func (s *Scanner) Bytes() []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(s.line, []byte("\n")), []byte("\r"))
}

// Scan moves to the next line, if there is one.
func (s *Scanner) Scan() bool {
	for s.err == nil {
		s.line, s.err = s.line[:0], bufio.ErrBufferFull
		for errors.Is(s.err, bufio.ErrBufferFull) {
			var part []byte
			if part, s.err = s.in.ReadSlice('\n'); len(s.line) <= MaxBytes {
				s.line = append(s.line, part...)
			}
		}
		if len(s.line) == 0 {
			break
		}
		if s.Number++; len(s.line) <= MaxBytes {
			return true
		}
		s.line = nil
		s.warn(fmt.Sprintf("line %d skipped: it is longer than %d MB", s.Number, MaxBytes>>20))
	}
	return false
}

// Finish explains why scanning stopped. What came before the damage in a
// compressed file is still good, so that is only a warning.
func (s *Scanner) Finish() error {
	switch {
	case errors.Is(s.err, io.EOF):
	case s.Number == 0:
		return s.err
	default:
		s.warn(fmt.Sprintf("nothing can be read after line %d: %v", s.Number, s.err))
	}
	return nil
}
