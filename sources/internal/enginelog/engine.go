package enginelog

import (
	"math"
	"time"

	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

const (
	// period is how often vLLM prints, and so how often a silence is sampled.
	period = 10 * time.Second
	// hole is the pause in a whole log beyond which lines may have been cut out.
	hole = time.Minute
	// longestSilence is as far as a silence is sampled; the rest is a gap.
	longestSilence = 12 * time.Hour
)

var itDied = metrics.Problem{Kind: metrics.Unreachable, Detail: "its log says that it died"}

// A sample is one engine at one time. It is of fixed size, for the spool.
type sample struct {
	Nanos  int64
	Dead   bool
	Values dialect.LogValues
}

// A silence is what it means if no statistics follow the latest.
type silence uint8

const (
	unexplained silence = iota
	noTokens            // vLLM stops printing once it has made no token for a period
	overdue             // it was working, so more lines are due
	dead
)

// An engine turns one scheduler's lines into samples.
type engine struct {
	target string
	layout *page.Layout
	put    func(*engine, *sample)
	spool  spool

	values   dialect.LogValues
	isSGLang bool
	silence  silence
	counting event   // the kind of line by which requests are counted
	unserved float64 // calls that came well into the silence

	statsAt, sampledAt, decodedAt, fellAt time.Time
	pace                                  time.Duration // between the latest lines that counted output
}

func newEngine(target string, isSGLang bool, put func(*engine, *sample)) *engine {
	e := &engine{target: target, isSGLang: isSGLang, put: put, layout: dialect.LogLayout(isSGLang)}
	for i := range e.values {
		e.values[i] = math.NaN()
	}
	return e
}

// add counts from zero at a counter's first event. Until then it is unknown, since its lines may be off.
func (e *engine) add(counter dialect.LogSeries, n float64) {
	if math.IsNaN(e.values[counter]) {
		e.values[counter] = 0
	}
	e.values[counter] += n
}

func (e *engine) sample(at time.Time, values dialect.LogValues) {
	// An access line comes as a stream starts, but as any other call succeeds. That is its arrival only if none waits.
	if e.counting == answered && !(values[dialect.LogWaiting] <= tuning.Strays) {
		values[dialect.LogRequests] = math.NaN()
	}
	e.sampledAt = at
	e.put(e, &sample{at.UnixNano(), e.silence == dead, values})
}

func (e *engine) fetch(s *sample) page.Fetch {
	f := page.Fetch{Target: e.target, Time: time.Unix(0, s.Nanos).UTC()}
	if s.Dead {
		f.Problem = itDied
	} else {
		values := s.Values
		f.Layout, f.Values = e.layout, values[:]
	}
	return f
}

func (e *engine) takeStats(kind event, s *stats, at time.Time) {
	v := &e.values
	if at.Before(e.statsAt) || e.statsAt.IsZero() {
		e.sampledAt, e.decodedAt = at.Add(-period), at
	}
	waiting := s.waiting + s.swapped
	fell, moved := waiting <= v[dialect.LogWaiting]-tuning.Strays, waiting != v[dialect.LogWaiting]
	filled := s.kv > v[dialect.LogKV]
	if fell {
		e.fellAt = at
	}
	v[dialect.LogRunning], v[dialect.LogWaiting], v[dialect.LogKV], v[dialect.LogDeferred] = s.running+s.joining, waiting, s.kv, s.deferred
	e.statsAt, e.silence, e.unserved = at, overdue, 0
	if s.preemptions > 0 {
		e.add(dialect.LogPreemptions, s.preemptions)
	}
	since := at.Sub(e.decodedAt)
	if kind != prefillStats {
		e.decodedAt, e.pace = at, min(since, hole)
	}
	if e.isSGLang {
		e.add(dialect.LogPromptTokens, s.prompted)
		if e.add(dialect.LogOutputTokens, 0); kind == decodeStats {
			e.add(dialect.LogOutputTokens, s.outputRate*since.Seconds())
		}
		if at.Sub(e.sampledAt) >= period/2 {
			e.sample(at, *v)
		}
		return
	}

	seconds := at.Sub(e.sampledAt).Seconds()
	e.add(dialect.LogPromptTokens, s.promptRate*seconds)
	e.add(dialect.LogOutputTokens, s.outputRate*seconds)
	shown := *v
	switch {
	case s.promptRate+s.outputRate > 0:
		if e.counting >= received { // then aborts are logged too, and whatever else left has finished
			v[dialect.LogFinished] = v[dialect.LogRequests] - v[dialect.LogAborted] - s.running - waiting
			shown = *v
		}
	case s.running+waiting > 0 && (fell || filled || moved && s.swapped == 0 && e.pace >= period && at.Sub(e.fellAt) <= hole):
		// The queue falls or the cache fills, so there are prefills that have reached no first token. The log does not count that work.
		e.silence, shown[dialect.LogOutputTokens] = unexplained, math.NaN()
	default:
		e.silence = noTokens
	}
	e.sample(at, shown)
}

// take enters a line of the server that the engine is behind. Requests count only if it has no other.
func (e *engine) take(kind event, message []byte, at time.Time, alone bool) {
	switch {
	case kind == died && e.silence != dead:
		e.silence = dead
		e.sample(latest(at, e.sampledAt.Add(time.Second)), e.values)
	case kind == stopping && e.silence != dead:
		e.silence = unexplained
	case kind == started:
		*e = engine{target: e.target, layout: e.layout, put: e.put, spool: e.spool, isSGLang: e.isSGLang, values: e.values}
		for i := range e.values {
			e.values[i] *= 0 // as a new process's counters
		}
		e.silence, e.statsAt, e.decodedAt, e.sampledAt = noTokens, at, at, at
	case kind == unhealthy:
		e.unserved += tuning.Strays
	case !alone:
	case kind == retracted:
		if n := parseStats(message).preemptions; n > 0 {
			e.add(dialect.LogPreemptions, n)
		}
	case kind == refused:
		e.add(dialect.LogRefused, 1)
	case kind == aborted && e.counting >= received:
		e.add(dialect.LogAborted, 1)
	case kind >= answered && kind >= e.counting:
		e.counting = kind
		if e.add(dialect.LogRequests, 1); kind >= received {
			e.add(dialect.LogAborted, 0)
		}
		if at.Sub(e.statsAt) > period {
			e.unserved++
		}
	}
}

// advance samples the silence until now. heard is whether the log has gone on meanwhile.
func (e *engine) advance(now time.Time, heard bool) {
	if now.Sub(e.sampledAt) < period*3/2 || e.silence == unexplained {
		return
	}
	v := e.values
	// SGLang prints every 40 steps, and nothing when its last few requests end.
	ended := e.isSGLang && v[dialect.LogWaiting] == 0 && e.unserved < tuning.Strays
	switch {
	case e.silence != overdue:
	case now.Sub(e.statsAt) < max(3*period, 3*e.pace):
		return
	case ended && v[dialect.LogRunning] <= tuning.Strays:
		v[dialect.LogRunning], v[dialect.LogKV] = 0, 0
	case !heard:
		e.silence = unexplained
		return
	case ended:
		v[dialect.LogRunning], v[dialect.LogKV] = math.NaN(), math.NaN()
	}
	if e.unserved >= tuning.Strays && v[dialect.LogRunning]+v[dialect.LogWaiting] == 0 {
		v[dialect.LogWaiting] = e.unserved
	}
	for now.Sub(e.sampledAt) >= period*3/2 {
		if e.sampledAt.Sub(e.statsAt) > longestSilence {
			e.silence = unexplained
			return
		}
		e.sample(e.sampledAt.Add(period), v)
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
