package callerlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/callers"
	"stormtop/sources/internal/lines"
	"stormtop/sources/page"
)

// ProxyOf names the product whose requests are at the start of a file, if any are.
func ProxyOf(head []byte, options accesslog.Options) string {
	parser, err := accesslog.NewParser(options)
	if err != nil {
		return ""
	}
	for text := range strings.Lines(string(head)) {
		if l, ok := parser.Parse(strings.TrimRight(text, "\r\n")); ok {
			return l.Product
		}
	}
	return ""
}

// A File is one saved log.
type File struct {
	Content io.Reader
	Warn    func(string)
}

// Read emits a fetch for each second of the log that has that name. Several files are its
// rotated parts, or those of a proxy's replicas, among which a resend may go to any. alone is whether it is all that there is.
func Read(name string, files []File, options accesslog.Options, alone bool, emit func(page.Fetch) error) (err error) {
	t := timeline{tally: callers.New(targetOf(name)), step: time.Second, emit: func(f page.Fetch) {
		if err == nil {
			err = emit(f)
		}
	}}
	t.tally.Alone = alone
	var open []*savedLog
	for _, file := range files {
		parser, err := accesslog.NewParser(options)
		if err != nil {
			return err
		}
		log := &savedLog{File: file, parser: parser, scanner: lines.NewScanner(file.Content, file.Warn)}
		if log.fill() {
			open = append(open, log)
		} else if log.err != nil {
			return log.err
		}
	}
	if open == nil {
		return errors.New("its requests have no times; save it with docker logs or kubectl logs --timestamps, or follow it with --log")
	}
	for len(open) > 0 && err == nil {
		first := slices.MinFunc(open, func(a, b *savedLog) int { return a.next[0].Written().Compare(b.next[0].Written()) })
		l := first.next[0]
		t.count(&l)
		// A line that is next in another file too is in a copy. To the second, it may be another request.
		open = slices.DeleteFunc(open, func(log *savedLog) bool {
			if log == first || !l.Coarse && log.next[0] == l {
				log.next = slices.Delete(log.next, 0, 1)
			}
			return !log.fill()
		})
	}
	t.advance(t.due.Add(1))
	return err
}

// A savedLog is read a line at a time.
type savedLog struct {
	File
	parser  *accesslog.Parser
	scanner *lines.Scanner
	sieve   sieve
	next    []accesslog.Line

	unread, firstUnread int
	zoneless, ended     bool
	err                 error
}

// fill reports whether there is a next line.
func (s *savedLog) fill() bool {
	keep := func(l *accesslog.Line) { s.next = append(s.next, *l) }
	for len(s.next) == 0 && !s.ended {
		if s.ended = !s.scanner.Scan(); s.ended {
			s.sieve.end(keep)
			s.finish()
			break
		}
		switch l, ok := s.parser.Parse(string(s.scanner.Bytes())); {
		case ok && !l.End.IsZero():
			if l.Zoneless && !s.zoneless {
				s.zoneless = true
				s.Warn("its times have no zone, so this machine's is assumed; set TZ to the proxy's")
			}
			s.sieve.add(l, keep)
		case len(s.scanner.Bytes()) > 0:
			s.unread, s.firstUnread = s.unread+1, cmp.Or(s.firstUnread, s.scanner.Number)
		}
	}
	return len(s.next) > 0
}

func (s *savedLog) finish() {
	s.err = s.scanner.Finish()
	if s.unread > 0 {
		s.Warn(fmt.Sprintf("lines that are not requests were skipped: %d, from line %d on", s.unread, s.firstUnread))
	}
	if s.sieve.misdated > 0 {
		s.Warn(fmt.Sprintf("lines dated over a minute out of order were skipped: %d; name each proxy's log as a file of its own", s.sieve.misdated))
	}
	if s.parser.LacksName() {
		s.Warn(lacksName)
	}
	if s.parser.LacksSize() {
		s.Warn(`its key "size" may be the answer's, so resends cannot be matched; log the request's as request_length or content_length`)
	}
}

const lacksName = "no line has the field that --caller names; add it to the proxy's log format"
