// Package enginelog reads what vLLM and SGLang print. Logs hold prompts, so
// only numbers leave it, and the names that wrappers give to pods and services.
package enginelog

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"stormtop/sources/dialect"
	"stormtop/sources/stamp"
)

// maxEngines is far more than anyone gathers in one log.
// Limit: the engines in a log. The others are not read.
const maxEngines = 1000

// A log follows the engines that write to one log.
type log struct {
	name    string
	put     func(*engine, *sample)
	header  header
	servers map[string]*server
	engines []*engine
	last    *server // that wrote a line

	doubled  int
	zoneless bool
}

// A server is one process tree, with an engine for each data-parallel rank.
type server struct {
	life
	name     string
	isSGLang bool
	ranks    []int
	engines  []*engine
	clock    time.Time // of its latest line that had a time
	askedAt  time.Time // the clock when it last answered or took a request

	// Lines without times still measure time, since health checks and scrapes come at a steady rate.
	began             time.Time
	polls, timedPolls float64
}

// take enters the line that was just parsed, and reports whether it was understood. near is its time, if no line has had one.
func (l *log) take(parsed bool, near time.Time) bool {
	h := &l.header
	kind, rank, message := unknown, []byte(nil), h.message
	if parsed {
		kind, rank, message = classify(h.message)
	} else {
		h.origin = h.origin[:h.owner]
	}
	t, timed := noTurn, !h.time.IsZero() && stamp.Plausible(h.time)
	if kind == unknown {
		t = turnOf(h)
	}
	s := l.servers[string(h.origin)]
	if s == nil && kind < vllmStats && (h.owner == 0 || bytes.HasSuffix(h.origin, []byte("systemd"))) {
		s = l.last
	}
	if s == nil && (kind >= received && timed || t >= launched && t <= ready || t >= lostChild && h.level != nil || t >= fatal) && len(l.servers) < maxEngines {
		s = l.enrol()
	}
	if s == nil {
		return kind != unknown
	}
	if l.last = s; timed {
		s.advance(h.time)
		l.zoneless = l.zoneless || !h.zoned && kind >= vllmStats
	}
	switch {
	case kind == unknown:
		s.isSGLang = s.isSGLang || len(s.engines) == 0 && (bytes.Contains(h.message, []byte("sglang/srt")) || bytes.HasPrefix(h.message, []byte("server_args=")))
		return l.hear(s, t, h, cmp.Or(s.clock, near))
	case kind >= vllmStats:
		if rank == nil {
			rank = h.rank
		}
		return h.isCopy || timed && l.takeStats(s, kind, max(0, whole(rank)), parseStats(message))
	case kind == polled:
		s.polls++
	case kind >= received && s.phase < serving: // these come before the first statistics
		s.serve(s.clock)
		l.engineOf(s, 0)
	}
	if s.askedAt, s.hasAPI = s.clock, s.hasAPI || kind == polled || kind == answered; s.phase == serving {
		for _, e := range s.engines {
			e.take(kind, message, s.clock, len(s.engines) == 1)
		}
	}
	return true
}

func (l *log) takeStats(s *server, kind event, rank int, numbers stats) bool {
	at := l.header.time
	if !numbers.sound(kind) {
		return false
	}
	if s.isSGLang = kind != vllmStats; !s.resume(numbers.outputRate > 0 || numbers.prompted > 0, at) {
		return true
	}
	s.hasAPI = s.hasAPI || bytes.Contains(l.header.process, []byte("Server"))
	switch e := l.engineOf(s, rank); {
	case e == nil:
		return false
	case kind != vllmStats || !at.Equal(e.statsAt):
		e.takeStats(kind, &numbers, at)
	case numbers.running != e.values[dialect.LogRunning] || numbers.waiting+numbers.swapped != e.values[dialect.LogWaiting]: // two handlers may print one line
		l.doubled++
	}
	return true
}

var showable = regexp.MustCompile(`^[\w./@-]{1,150}$`)

func (l *log) enrol() *server {
	h := &l.header
	s := &server{name: l.name}
	if h.named && showable.Match(h.origin) {
		s.name += "#" + string(h.origin)
	} else if len(l.engines) > 0 {
		s.name += fmt.Sprint("-", len(l.servers)+1)
	}
	l.servers[string(h.origin)] = s
	return s
}

// engineOf enrols a rank if it is new. It returns nil if there are too many.
func (l *log) engineOf(s *server, rank int) *engine {
	if at := slices.Index(s.ranks, rank); at >= 0 {
		return s.engines[at]
	} else if len(l.engines) == maxEngines {
		return nil
	}
	target := s.name
	if rank > 0 {
		target += fmt.Sprint("/", rank)
	}
	e := newEngine(target, s.isSGLang, l.put)
	e.isFirst = len(s.engines) == 0
	s.ranks, s.engines, l.engines = append(s.ranks, rank), append(s.engines, e), append(l.engines, e)
	return e
}

func (s *server) advance(now time.Time) {
	if !now.Equal(s.clock) {
		for _, e := range s.engines {
			e.advance(now, s.askedAt.After(e.statsAt) && now.Sub(s.askedAt) <= hole)
		}
	}
	if s.clock, s.timedPolls = now, s.polls; s.began.IsZero() {
		s.began, s.polls, s.timedPolls = now, 0, 0
	}
}

// finish samples the silence at the end of a log whose latest time is end.
func (s *server) finish(end time.Time) {
	const fewPolls = 3
	if late := s.polls - s.timedPolls - fewPolls; s.timedPolls >= fewPolls && late > 0 {
		end = latest(end, s.clock.Add(time.Duration(min(late/s.timedPolls*float64(s.clock.Sub(s.began)), float64(longestSilence)))))
	}
	for _, e := range s.engines {
		e.advance(end, false)
		e.close(s.clock)
	}
}
