package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"stormtop/sources/stamp"
)

// A span is the part of a file between --from and --to.
type span struct{ from, to moment }

func (s *span) Type() string { return "FROM..TO" }

func (s *span) String() string {
	if *s == (span{}) {
		return ""
	}
	return string(s.from + ".." + s.to)
}

func (s *span) Set(text string) error {
	from, to, found := strings.Cut(text, "..")
	if !found {
		return errors.New("write a period as FROM..TO, such as 14:00..14:07")
	}
	return cmp.Or(s.from.Set(from), s.to.Set(to))
}

// cutMark starts the note with which a cut begins, and is followed by a time. A
// note is what format 1 has room for, and it makes sense to an older release too.
const cutMark = "Earlier samples are only a lead-in; this cut begins at "

// A window is a span within one input.
type window struct {
	span     span
	origin   time.Time // from which offsets count: the first sample, or the start of a cut
	from, to time.Time // known from the first sample on
	leadIn   time.Duration
	begun    bool
}

// see takes each fetch in turn, and reports whether it is the mark of a cut.
func (w *window) see(target, note string, at time.Time) (isMark bool, err error) {
	if text, found := strings.CutPrefix(note, cutMark); found {
		if start, err := time.Parse(time.RFC3339, text); err == nil && !w.begun {
			w.origin = start
		}
		return true, nil
	}
	if target == "" || w.begun {
		return false, nil
	}
	w.begun, w.leadIn = true, max(0, w.origin.Sub(at))
	w.origin = at.Add(w.leadIn)
	if w.from, w.to, err = w.span.resolve(w.origin); w.leadIn > 0 && w.from.IsZero() {
		w.from = w.origin
	}
	return false, err
}

// resolve gives the span's ends in a file that starts at first. An end that
// was not given is the zero time.
func (s span) resolve(first time.Time) (from, to time.Time, err error) {
	if from, err = s.from.resolve(first); err != nil {
		return from, to, err
	}
	if to, err = s.to.resolve(first); err != nil {
		return from, to, err
	}
	if !to.IsZero() && to.Before(from) {
		err = errors.New("--to is earlier than --from")
	}
	return from, to, err
}

// A moment is a flag that holds a time, or an offset from a file's first sample.
type moment string

func (m *moment) String() string { return string(*m) }
func (m *moment) Type() string   { return "time" }

func (m *moment) Set(text string) error {
	*m = moment(strings.TrimSpace(text))
	_, err := m.resolve(time.Now())
	return err
}

func (m moment) resolve(first time.Time) (time.Time, error) {
	if m == "" {
		return time.Time{}, nil
	}
	text := strings.ToLower(string(m))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds < 1e9 { // more is a Unix time
		text += "s"
	}
	offset, err := time.ParseDuration(text)
	switch {
	case err != nil:
		// A bare time of day is within the 24 hours from an hour before the first sample.
		return stamp.Parse(string(m), first.UTC().Add(11*time.Hour))
	case offset < 0:
		return time.Time{}, errors.New("an offset counts from the first sample, so it cannot be negative")
	}
	return first.Add(offset), nil
}
