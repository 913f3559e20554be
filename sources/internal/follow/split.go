// Package follow reads the lines of a log while they are being written.
package follow

import (
	"bytes"
	"io"
)

// LongestLine is more than proxies allow for all of a request's headers. Longer lines are dropped.
// Limit: a line of an access log. It is skipped.
const LongestLine = 64 << 10

// Stream passes on each line of r as it comes, until r ends.
func Stream(r io.Reader, each func(line string)) error {
	s := splitter{each: each}
	_, err := io.Copy(&s, r)
	s.end()
	return err
}

// A splitter is a Writer that holds back a line until its end has come.
type splitter struct {
	each     func(line string)
	partial  []byte
	dropping bool // the current line is too long, or its start was missed
}

func (s *splitter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if s.dropping = s.dropping || len(s.partial)+len(part) > LongestLine; !s.dropping {
			s.partial = append(s.partial, part...)
		}
		if part[len(part)-1] == '\n' {
			s.end()
		}
	}
	return len(p), nil
}

func (s *splitter) end() {
	if line := bytes.TrimRight(s.partial, "\r\n"); len(line) > 0 && !s.dropping {
		s.each(string(line))
	}
	s.partial, s.dropping = s.partial[:0], false
}
