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
	longestLag = time.Minute
	// A longer silence is left as a gap, so that a sparse log of a year is soon read.
	longestSilence = 5 * time.Minute
)

func targetOf(path string) string {
	if path == "-" {
		return "log:stdin"
	}
	return "log:" + filepath.Base(path)
}

// A timeline replays past lines. Each fetch counts only those written by its time.
type timeline struct {
	tally *callers.Tally
	step  time.Duration
	emit  func(page.Fetch)

	due      time.Time        // of the next fetch; zero before the first line
	doubted  []accesslog.Line // far ahead, so they wait for a later line to agree
	misdated int
}

func (t *timeline) add(l accesslog.Line) {
	t.settle(func(doubted time.Time) bool { return l.Written().After(doubted.Add(-longestLag)) })
	switch at := l.Written(); {
	case at.Before(t.due.Add(-longestLag)):
		t.misdated++
	case at.After(t.due.Add(longestLag)):
		const mostDoubted = 4
		dropped := max(0, len(t.doubted)+1-mostDoubted)
		t.doubted, t.misdated = append(t.doubted[dropped:], l), t.misdated+dropped
	default:
		t.doubted, t.misdated = nil, t.misdated+len(t.doubted)
		t.count(&l)
	}
}

// settle counts the first doubted line that is believed, if any, and drops the others.
func (t *timeline) settle(believed func(doubted time.Time) bool) {
	if i := slices.IndexFunc(t.doubted, func(l accesslog.Line) bool { return believed(l.Written()) }); i >= 0 {
		t.count(&t.doubted[i])
		t.doubted, t.misdated = nil, t.misdated+len(t.doubted)-1
	}
}

// end settles the last lines, for which no other can vouch.
func (t *timeline) end() {
	t.settle(func(doubted time.Time) bool { return t.due.IsZero() || doubted.Sub(t.due) < time.Hour })
	t.misdated += len(t.doubted)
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
