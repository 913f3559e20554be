package input

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/enginelog"
)

// largestBackward is in bytes. Loki and Kibana export some thousands of lines.
// Limit: a log that is saved newest first. It is refused.
const largestBackward = 128 << 20

// forward turns a log round if it was saved newest first.
func (f *savedFile) forward(content *bufio.Reader) (io.Reader, error) {
	head, _ := content.Peek(headSize)
	timeOf := func(line []byte) time.Time { return enginelog.TimeOf(line, f.modified) }
	if parser, err := accesslog.NewParser(f.log); err == nil && f.form == accessLogForm {
		timeOf = func(line []byte) time.Time {
			l, _ := parser.Parse(string(bytes.TrimSpace(line)))
			return l.End
		}
	}
	var later, earlier int
	var last time.Time
	for line := range bytes.Lines(head) {
		switch at := timeOf(line); {
		case at.IsZero() || at.Equal(last):
		case at.Before(last):
			earlier, last = earlier+1, at
		default:
			later, last = later+1, at
		}
	}
	if earlier <= later {
		return content, nil
	}
	text, err := io.ReadAll(io.LimitReader(content, largestBackward+1))
	if len(text) > largestBackward {
		return nil, fmt.Errorf("it is newest first, and over %d MB; turn it round with tac", largestBackward>>20)
	} else if err != nil {
		f.warn("its oldest lines cannot be read: " + err.Error())
	}
	text = append(bytes.TrimSuffix(text, []byte("\n")), '\n')
	for line := range bytes.Lines(text) {
		slices.Reverse(line)
	}
	slices.Reverse(text)
	return bytes.NewReader(text), nil
}
