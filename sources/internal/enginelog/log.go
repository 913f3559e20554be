// Package enginelog reads what vLLM and SGLang print. Logs hold prompts, so
// only numbers leave it, and the names that wrappers give to pods and services.
package enginelog

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"stormtop/sources/dialect"
	"stormtop/sources/stamp"
)

// maxEngines is far more than anyone gathers in one log.
const maxEngines = 1000

// A log follows the engines that write to one log.
type log struct {
	name    string
	put     func(*engine, *sample)
	header  header
	servers map[string]*server
	engines []*engine

	skipped, doubled int
	zoneless         bool
}

// A server is one process tree, with an engine for each data-parallel rank.
type server struct {
	name    string
	ranks   []string
	engines []*engine
	clock   time.Time // of its latest line that had a time

	// Lines without times still measure time, since health checks and scrapes come at a steady rate.
	began             time.Time
	polls, timedPolls float64
}

// take enters the line whose header was just parsed, and reports whether it was understood.
func (l *log) take() bool {
	h := &l.header
	kind, rank, message := classify(h.message)
	s, timed := l.servers[string(h.origin)], !h.time.IsZero() && stamp.Plausible(h.time)
	if s != nil && timed {
		s.advance(h.time)
	}
	switch {
	case kind == unknown:
		return false
	case kind >= vllmStats && !h.isCopy:
		numbers := parseStats(message)
		if !timed || !numbers.sound(kind) {
			return false
		}
		if rank == nil {
			rank = h.rank
		}
		e := l.engineOf(s, rank, kind != vllmStats)
		if e == nil {
			return false
		}
		l.zoneless = l.zoneless || !h.zoned
		if kind == vllmStats && h.time.Equal(e.statsAt) { // two handlers may print one line
			if numbers.running != e.values[dialect.LogRunning] || numbers.waiting+numbers.swapped != e.values[dialect.LogWaiting] {
				l.doubled++
			}
			break
		}
		e.takeStats(kind, &numbers, h.time)
	case s == nil || kind >= vllmStats:
	case kind == polled:
		s.polls++
	default:
		for _, e := range s.engines {
			e.take(kind, message, s.clock, len(s.engines) == 1)
		}
	}
	return true
}

var showable = regexp.MustCompile(`^[\w./@-]{1,150}$`)

// engineOf enrols the server if it is nil, and the rank if it is new. It returns nil if there are too many.
func (l *log) engineOf(s *server, rank []byte, isSGLang bool) *engine {
	if s != nil {
		if at := slices.Index(s.ranks, string(rank)); at >= 0 {
			return s.engines[at]
		}
	}
	if len(l.engines) == maxEngines {
		return nil
	}
	h := &l.header
	if s == nil {
		s = &server{name: l.name, clock: h.time, began: h.time}
		if h.named && showable.Match(h.origin) {
			s.name += "#" + string(h.origin)
		} else if len(l.servers) > 0 {
			s.name += fmt.Sprint("-", len(l.servers)+1)
		}
		l.servers[string(h.origin)] = s
	}
	target := s.name
	if n := whole(rank); n > 0 {
		target += fmt.Sprint("/", n)
	}
	e := newEngine(target, isSGLang, l.put)
	s.ranks, s.engines, l.engines = append(s.ranks, string(rank)), append(s.engines, e), append(l.engines, e)
	return e
}

func (s *server) advance(now time.Time) {
	if !now.Equal(s.clock) {
		for _, e := range s.engines {
			e.advance(now, now.Sub(s.clock) <= hole)
		}
	}
	s.clock, s.timedPolls = now, s.polls
}

// finish samples the silence at the end of a log whose latest time is end.
func (s *server) finish(end time.Time) {
	const fewPolls = 3
	if late := s.polls - s.timedPolls - fewPolls; s.timedPolls >= fewPolls && late > 0 {
		end = latest(end, s.clock.Add(time.Duration(min(late/s.timedPolls*float64(s.clock.Sub(s.began)), float64(longestSilence)))))
	}
	for _, e := range s.engines {
		e.advance(end, false)
	}
}
