package callerlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/callers"
	"stormtop/sources/internal/lines"
	"stormtop/sources/page"
)

// Matches reports whether the start of a file has a line about a request.
func Matches(head []byte, options accesslog.Options) bool {
	parser, err := accesslog.NewParser(options)
	if err != nil {
		return false
	}
	for text := range strings.Lines(string(head)) {
		if _, ok := parser.Parse(strings.TrimRight(text, "\r\n")); ok {
			return true
		}
	}
	return false
}

// Read emits a fetch for each second of the log that has that name.
func Read(name string, options accesslog.Options, content io.Reader, emit func(page.Fetch) error, warn func(string)) error {
	parser, err := accesslog.NewParser(options)
	if err != nil {
		return err
	}
	t := timeline{tally: callers.New(targetOf(name)), step: time.Second, emit: func(f page.Fetch) {
		if err == nil {
			err = emit(f)
		}
	}}
	scanner, unread, firstUnread := lines.NewScanner(content, warn), 0, 0
	for err == nil && scanner.Scan() {
		switch l, ok := parser.Parse(string(scanner.Bytes())); {
		case ok && !l.End.IsZero():
			t.add(l)
		case len(scanner.Bytes()) > 0:
			unread, firstUnread = unread+1, cmp.Or(firstUnread, scanner.Number)
		}
	}
	if err != nil {
		return err
	}
	if t.end(); t.due.IsZero() {
		return errors.New("its requests have no times; save it with docker logs or kubectl logs --timestamps, or follow it with --log")
	}
	if t.advance(t.due.Add(1)); err != nil {
		return err
	}
	if unread > 0 {
		warn(fmt.Sprintf("lines that are not requests were skipped: %d, from line %d on", unread, firstUnread))
	}
	if t.misdated > 0 {
		warn(fmt.Sprintf("lines dated over a minute out of order were skipped: %d; name each proxy's log as a file of its own", t.misdated))
	}
	if parser.LacksName() {
		warn(lacksName)
	}
	return scanner.Finish()
}

const lacksName = "no line has the field that --caller names; add it to the proxy's log format"
