package enginelog

import (
	"cmp"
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
	// slowestPrefill is in tokens a second. vLLM counts a prompt at its first token, so a silence that ends with as many was its prefill.
	slowestPrefill = 100
)

// A sample is one engine at one time.
type sample struct {
	Nanos  int64
	Spell  *spell // nil if a line showed it
	Values dialect.LogValues
}

// A spell is a stretch without statistics. What it was may show only in later lines.
type spell struct {
	problem    metrics.Problem // if the server had ended
	void       bool            // it had not, after all
	prefilling bool
}

// A silence is what it means if no statistics follow the latest.
type silence uint8

const (
	unexplained silence = iota
	noTokens            // vLLM stops printing once it has made no token for a period
	overdue             // it was working, so more lines are due
	ended
)

// An engine turns one scheduler's lines into samples.
type engine struct {
	target string
	layout *page.Layout
	put    func(*engine, *sample)
	spool  spool

	values        dialect.LogValues
	isSGLang      bool
	isFirst       bool // of its server, whose answers and errors it counts
	silence       silence
	spell         *spell
	counting      event // the kind of line by which requests are counted
	asked         bool  // calls have come well into the silence
	exact         bool  // its statistics count the requests that finished
	arrivalsShown bool
	timeouts      timeouts

	abortedBefore float64      // at the latest statistics
	abortsAt      [2]time.Time // the first and the last since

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
	if !e.arrivalsShown && values[dialect.LogArrivals] > 0 { // a counter's first value is no increase, and here each call matters
		e.arrivalsShown, values[dialect.LogArrivals] = true, 0
	}
	e.sampledAt = at
	if e.exact { // then arrivals follow from the rest, for every kind of call
		values[dialect.LogRequests] = math.NaN()
	}
	e.put(e, &sample{at.UnixNano(), e.spell, values})
}

func (e *engine) fetch(s *sample) page.Fetch {
	f := page.Fetch{Target: e.target, Time: time.Unix(0, s.Nanos).UTC()}
	values := s.Values
	if s.Spell != nil && s.Spell.prefilling { // the log does not count that work
		values[dialect.LogOutputTokens] = math.NaN()
	}
	if s.Spell != nil && s.Spell.problem.Kind != "" && !s.Spell.void {
		f.Problem = s.Spell.problem
	} else {
		f.Layout, f.Values = e.layout, values[:]
	}
	return f
}

func (e *engine) takeStats(kind event, s *stats, at time.Time) {
	v := &e.values
	if at.Before(e.statsAt) || e.statsAt.IsZero() {
		e.sampledAt, e.decodedAt = at.Add(-period), at
	}
	if isSGLang := kind != vllmStats; isSGLang != e.isSGLang { // it was guessed, at a start that failed
		e.isSGLang, e.layout = isSGLang, dialect.LogLayout(isSGLang)
	}
	if e.spell != nil {
		e.spell.prefilling = s.promptRate*period.Seconds() >= slowestPrefill*at.Sub(e.statsAt).Seconds()
	}
	waiting := s.waiting + s.swapped + s.aside
	fell, moved := waiting <= v[dialect.LogWaiting]-tuning.Strays, waiting != v[dialect.LogWaiting]
	// A client that is killed takes all its calls with it at once, and none of them has failed anyone.
	if aborts := v[dialect.LogAborted] - e.abortedBefore; s.running+waiting == 0 && aborts >= v[dialect.LogRunning]+v[dialect.LogWaiting] && e.abortsAt[1].Sub(e.abortsAt[0]) <= moment {
		v[dialect.LogAborted] -= aborts
	}
	e.abortedBefore, e.abortsAt = v[dialect.LogAborted], [2]time.Time{}
	filled := s.kv > v[dialect.LogKV]
	if fell {
		e.fellAt = at
	}
	v[dialect.LogRunning], v[dialect.LogWaiting], v[dialect.LogKV], v[dialect.LogDeferred] = s.running+s.joining, waiting, s.kv, s.deferred
	e.statsAt, e.silence, e.spell, e.asked, v[dialect.LogHitShare] = at, overdue, nil, false, s.hitShare
	if s.aside > 0 || v[dialect.LogAwaiting] > 0 {
		v[dialect.LogAwaiting], v[dialect.LogDeferred] = s.awaiting, s.awaiting
	}
	if s.preemptions > 0 {
		e.add(dialect.LogPreemptions, s.preemptions)
	}
	since := at.Sub(e.decodedAt)
	if kind != prefillStats {
		e.decodedAt, e.pace = at, min(since, hole)
	}
	if e.isSGLang {
		e.add(dialect.LogPromptTokens, s.prompted)
		e.add(dialect.LogCachedTokens, s.cached)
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
	if e.exact = !math.IsNaN(s.finished); e.exact {
		e.add(dialect.LogFinished, s.finished)
	}
	shown := *v
	switch {
	case s.promptRate+s.outputRate > 0:
		if e.counting >= received && !e.exact { // then aborts are logged too, and whatever else left has finished
			v[dialect.LogFinished] = v[dialect.LogRequests] - v[dialect.LogAborted] - s.running - waiting
			shown = *v
		}
	case s.running+waiting > 0 && (fell || filled || moved && s.swapped == 0 && e.pace >= period && at.Sub(e.fellAt) <= hole):
		// The queue falls or the cache fills, so there are prefills that have reached no first token. The log does not count that work.
		e.silence, shown[dialect.LogOutputTokens] = unexplained, math.NaN()
	default:
		e.silence, e.spell = noTokens, new(spell)
	}
	e.sample(at, shown)
}

// end begins a spell in which the server does not serve.
func (e *engine) end(s *spell, at time.Time) {
	if e.sampledAt.IsZero() { // a pool begins with a page
		e.sample(at.Add(-time.Second), e.values)
	}
	e.silence, e.spell = ended, s
	e.sample(latest(at, e.sampledAt.Add(time.Second)), e.values)
}

// restart counts from zero, as a new process does.
func (e *engine) restart(at time.Time) {
	*e = engine{target: e.target, layout: e.layout, put: e.put, spool: e.spool, isSGLang: e.isSGLang, isFirst: e.isFirst, values: e.values, sampledAt: latest(at, e.sampledAt)}
	for i := range e.values {
		e.values[i] *= 0
	}
	e.silence, e.statsAt, e.decodedAt = noTokens, e.sampledAt, e.sampledAt
}

// take enters a line of the server that the engine is behind. Requests count only if it has no other.
func (e *engine) take(kind event, message []byte, at time.Time, alone bool) {
	if kind == answered && e.isFirst {
		e.add(dialect.LogAnswered, 1)
		e.add(dialect.LogErrors, 0)
	}
	switch {
	case kind == unhealthy: // its own request got no answer
		e.add(dialect.LogArrivals, 1)
		e.asked = true
	case kind == failed && e.isFirst:
		e.add(dialect.LogErrors, 1)
	case !alone:
	case kind == retracted:
		if n := parseStats(message).preemptions; n > 0 {
			e.add(dialect.LogPreemptions, n)
		}
	case kind == refused:
		e.add(dialect.LogRefused, 1)
	case kind == aborted && e.counting >= received:
		e.add(dialect.LogAborted, 1)
		e.abortsAt = [2]time.Time{cmp.Or(e.abortsAt[0], at), at}
		e.add(dialect.LogErrors, e.timeouts.abort(message, at))
	case kind >= answered && kind >= e.counting:
		e.counting = kind
		if e.add(dialect.LogRequests, 1); kind >= received {
			e.add(dialect.LogAborted, 0)
			e.add(dialect.LogArrivals, 0)
			e.timeouts.arrive(message, at)
		}
		if e.asked = e.asked || at.Sub(e.statsAt) > period; kind == added { // one that is only received may yet be invalid
			e.add(dialect.LogArrivals, 1)
		}
	}
}

// advance samples the silence until now. heard is whether the server has been answering meanwhile.
func (e *engine) advance(now time.Time, heard bool) {
	if now.Sub(e.sampledAt) < period*3/2 || e.silence == unexplained {
		return
	}
	v := e.values
	// SGLang prints every 40 steps, and nothing when its last few requests end.
	drained := e.isSGLang && v[dialect.LogWaiting] == 0 && !e.asked
	switch {
	case e.silence != overdue:
	case now.Sub(e.statsAt) < max(3*period, 3*e.pace):
		return
	case drained && v[dialect.LogRunning] <= tuning.Strays:
		v[dialect.LogRunning], v[dialect.LogKV] = 0, 0
	case !heard:
		e.silence = unexplained
		return
	case drained:
		v[dialect.LogRunning], v[dialect.LogKV] = math.NaN(), math.NaN()
	}
	for now.Sub(e.sampledAt) >= period*3/2 {
		if e.sampledAt.Sub(e.statsAt) > longestSilence {
			e.silence = unexplained
			return
		}
		e.sample(e.sampledAt.Add(period), v)
	}
}

// close shows that the log went on, if the statistics had stopped with requests in flight.
func (e *engine) close(clock time.Time) {
	if v := e.values; e.silence == unexplained && clock.Sub(e.sampledAt) > hole && v[dialect.LogRunning] > 0 && !e.isSGLang {
		e.end(&spell{problem: metrics.Problem{Kind: metrics.Unreadable, Detail: "its statistics stop with requests in flight, and its log goes on"}}, clock)
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
