package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"stormtop/sources"
)

// A span is the part of a file between --from and --to.
type span struct{ from, to moment }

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
		return sources.ParseTime(string(m), first.UTC().Add(11*time.Hour))
	case offset < 0:
		return time.Time{}, errors.New("an offset counts from the first sample, so it cannot be negative")
	}
	return first.Add(offset), nil
}
