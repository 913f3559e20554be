// Package callerlog turns an access log, saved or live, into fetches of its callers' counters.
package callerlog

import (
	"path/filepath"
	"slices"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

const (
	// Proxies buffer their lines, Envoy for 10 s. One that is further from its place than this has a wrong date.
	// Limit: how far an access line's time may be from its neighbours'. It is skipped.
	longestLag = time.Minute
	// A longer silence is left as a gap, so that a sparse log of a year is soon read.
	longestSilence = 5 * time.Minute
)

const logPrefix = "log:"

func targetOf(path string) string {
	if path == "-" {
		return logPrefix + "stdin"
	}
	return logPrefix + filepath.Base(path)
}

// A sieve drops the lines of one file whose dates are wrong.
type sieve struct {
	latest   time.Time        // of the lines that were kept
	doubted  []accesslog.Line // far ahead, so they wait for a later line to agree
	misdated int
}

func (s *sieve) add(l accesslog.Line, keep func(*accesslog.Line)) {
	s.settle(func(doubted time.Time) bool { return l.Written().After(doubted.Add(-longestLag)) }, keep)
	switch at := l.Written(); {
	case at.Before(s.latest.Add(-longestLag)):
		s.misdated++
	case at.After(s.latest.Add(longestLag)):
		const mostDoubted = 4
		dropped := max(0, len(s.doubted)+1-mostDoubted)
		s.doubted, s.misdated = append(s.doubted[dropped:], l), s.misdated+dropped
	default:
		if s.doubted, s.misdated = nil, s.misdated+len(s.doubted); at.After(s.latest) {
			s.latest = at
		}
		keep(&l)
	}
}

// settle keeps the first doubted line that is believed, if any, and drops the others.
func (s *sieve) settle(believed func(doubted time.Time) bool, keep func(*accesslog.Line)) {
	if i := slices.IndexFunc(s.doubted, func(l accesslog.Line) bool { return believed(l.Written()) }); i >= 0 {
		keep(&s.doubted[i])
		s.latest, s.doubted, s.misdated = s.doubted[i].Written(), nil, s.misdated+len(s.doubted)-1
	}
}

// end settles the last lines, for which no other can vouch.
func (s *sieve) end(keep func(*accesslog.Line)) {
	s.settle(func(doubted time.Time) bool { return s.latest.IsZero() || doubted.Sub(s.latest) < time.Hour }, keep)
	s.misdated += len(s.doubted)
}

// A timeline replays past lines. Each fetch counts only those written by its time.
type timeline struct {
	tally *callers.Tally
	step  time.Duration
	emit  func(page.Fetch)
	due   time.Time // of the next fetch; zero before the first line
}

func (t *timeline) count(l *accesslog.Line) {
	t.advance(l.Written())
	if l.Path != "" {
		t.tally.Add(l)
	}
}

// advance emits the fetches that are due before a time.
func (t *timeline) advance(to time.Time) {
	last := to.Add(-1).Truncate(t.step)
	if t.due.IsZero() {
		t.due = last
	}
	for gap := t.due.Add(longestSilence); t.due.Before(to); t.due = t.due.Add(t.step) {
		if t.due.After(gap) {
			t.due = last
		}
		t.emit(t.tally.Fetch(t.due))
	}
}
