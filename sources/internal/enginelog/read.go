package enginelog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"stormtop/sources/internal/lines"
	"stormtop/sources/page"
	"stormtop/sources/stamp"
)

// Matches reports whether the start of a file is an engine's log. It may hold
// only start-up lines, or the health checks of an idle engine.
func Matches(head []byte) bool {
	if bytes.Contains(head, []byte("\n# TYPE ")) {
		return false
	}
	var h header
	served, timedCalls := false, false
	for line := range bytes.Lines(bytes.Clone(head)) {
		ours := bytes.Contains(line, []byte(".py:")) || bytes.Contains(line, []byte("server_args="))
		parsed := h.parse(bytes.TrimSpace(line), time.Time{})
		if t := turnOf(&h); t == boots || t == neverUp && bytes.Contains(line, []byte(": error: ")) || t == launched && bytes.Contains(line, []byte(`File "`)) {
			return true
		} else if !parsed || bytes.Contains(line, []byte("HTTP Request: ")) || bytes.Contains(line, []byte("Retrying request")) { // a client's
			continue
		}
		switch kind, _, _ := classify(h.message); {
		case ours || kind >= received:
			return true
		case kind != unknown:
			served, timedCalls = true, timedCalls || kind == answered && !h.time.IsZero()
		}
	}
	return served && !timedCalls // which are an access log
}

// HasStatistics reads up to the first line of an engine's statistics, and reports whether there is one.
func HasStatistics(r io.Reader) bool {
	var h header
	for scanner := lines.NewScanner(r, func(string) {}); scanner.Scan(); {
		line := scanner.Bytes()
		if (bytes.Contains(line, []byte("throughput")) || bytes.Contains(line, []byte(" tput")) || bytes.Contains(line, []byte("Prefill batch"))) && h.parse(line, time.Time{}) {
			if kind, _, _ := classify(h.message); kind >= vllmStats {
				return true
			}
		}
	}
	return false
}

// TimeOf is zero for a line that has no time.
func TimeOf(line []byte, near time.Time) time.Time {
	var h header
	h.parse(bytes.Clone(line), near)
	return h.time
}

// Span gives the times of a log's earliest and latest lines, or near for both if none has one.
func Span(r io.Reader, near time.Time) (first, last time.Time) {
	var h header
	for scanner := lines.NewScanner(r, func(string) {}); scanner.Scan(); {
		if h.parse(scanner.Bytes(), near) && stamp.Plausible(h.time) {
			if last = latest(last, h.time); first.IsZero() || h.time.Before(first) {
				first = h.time
			}
		}
	}
	return cmp.Or(first, near), cmp.Or(last, near)
}

// Read passes on the log's samples in order of time, once it has read them all:
// kubectl and Compose print one pod after another. near is the time of the file.
func Read(r io.Reader, name string, near time.Time, emit func(page.Fetch) error, warn func(string)) error {
	var overflow overflow
	defer overflow.close()
	l := &log{name: name, servers: map[string]*server{}, put: func(e *engine, s *sample) { e.spool.put(s, &overflow) }}
	var end time.Time
	scanner := lines.NewScanner(r, warn)
	for scanner.Scan() && overflow.err == nil {
		line := scanner.Bytes()
		if l.take(l.header.parse(line, near), near) && !l.header.time.IsZero() {
			t := l.header.time
			near, end = t.In(near.Location()), latest(end, t)
		}
	}
	if err := scanner.Finish(); err != nil {
		return err
	}
	for _, origin := range slices.Sorted(maps.Keys(l.servers)) {
		l.servers[origin].clock = cmp.Or(l.servers[origin].clock, near)
		l.conclude(l.servers[origin], true)
	}
	if !slices.ContainsFunc(l.engines, func(e *engine) bool { return !e.sampledAt.IsZero() }) {
		return errors.New(`it looks like an engine's log, but has no statistics: lines with a time and "Avg generation throughput" (vLLM) or "Decode batch" (SGLang). ` +
			"An engine prints none while it is idle, below level INFO or with --disable-log-stats")
	}
	if l.doubled > 0 {
		warn(fmt.Sprintf("%d lines of statistics have the time of the one before, but other numbers, and were skipped; "+
			"if they are another engine's, save each engine's log apart, or add --prefix to kubectl logs", l.doubled))
	}
	if l.zoneless {
		warn("its times have no zone, so this machine's is assumed; set TZ to the server's, or add --timestamps to docker logs or kubectl logs")
	}
	for _, s := range l.servers {
		s.finish(end)
	}
	if overflow.err != nil {
		return overflow.err
	}
	return merge(l.engines, emit)
}
