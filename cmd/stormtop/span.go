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

// A window is a span within one input.
type window struct {
	start    time.Time // of the input, from which offsets count
	from, to time.Time // to is zero if it was not given
}

// within gives the span's ends in an input that starts at start.
func (s span) within(start time.Time) (w window, err error) {
	from, fromErr := s.from.resolve(start)
	to, toErr := s.to.resolve(start)
	if err = cmp.Or(fromErr, toErr); err == nil && !to.IsZero() && to.Before(from) {
		err = errors.New("--to is earlier than --from")
	}
	return window{start, cmp.Or(from, start), to}, err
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
