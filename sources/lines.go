package sources

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxLine leaves room for a line of a scrape log, which holds a whole page.
const maxLine = 32 << 20

// A lineScanner numbers the lines of a text input.
type lineScanner struct {
	*bufio.Scanner
	number   int
	searched int // bytes of the line that is being read
}

func newLineScanner(r io.Reader) *lineScanner {
	s := &lineScanner{Scanner: bufio.NewScanner(r)}
	s.Buffer(make([]byte, headSize), maxLine)
	s.Split(s.split)
	return s
}

// split spares bufio.ScanLines from searching a long line again after every small read from a pipe.
func (s *lineScanner) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if !atEOF && bytes.IndexByte(data[s.searched:], '\n') < 0 {
		s.searched = len(data)
		return 0, nil, nil
	}
	s.searched = 0
	return bufio.ScanLines(data, atEOF)
}

func (s *lineScanner) scan() bool {
	s.number++
	return s.Scan()
}

// finish explains why scanning stopped. What came before the damage in a
// compressed file is still good, so that is only a warning.
func (s *lineScanner) finish(warn func(string)) error {
	switch err := s.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d MB", s.number, maxLine>>20)
	case err != nil && s.number > 1:
		warn(fmt.Sprintf("nothing can be read after line %d: %v", s.number-1, err))
		return nil
	default:
		return err
	}
}
