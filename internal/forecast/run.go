package forecast

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Scenario is the calls that come to a pool. Rates are calls a second, and arrivals are independent.
type Scenario struct {
	Before, Rate float64 // until time zero, and from then on
	Surge        Surge   // at time zero
	Callers
	Guard
}

// A Surge is a passing trouble.
type Surge struct {
	Rate     float64 // in place of the scenario's; zero is no change
	Seconds  float64
	Slowdown float64 // of every step; zero is none, and +Inf is a stall
}

// Callers are how a pool's clients behave.
type Callers struct {
	Timeout     float64 // seconds for a whole answer; +Inf if they never give up
	Attempts    int
	KeepReading bool // an attempt that timed out runs on, for nobody
}

// A Guard is the limits of a proxy. Zero values are none.
type Guard struct {
	Cap    float64 // calls in flight, over the pool; the rest are refused, and may be retried
	Budget float64 // the share of attempts in flight that may be retries, as Envoy counts it

	NewestFirst bool // calls beyond the cap wait, and the last to come is the next let in
}

// backoff is the seconds before a retry: the first of the OpenAI SDKs'. It moves the results little.
const backoff = 0.5

// life is the seconds from a call's first try to the end of its last.
func (c Callers) life() float64 { return float64(c.Attempts) * (c.Timeout + backoff) }

type call struct {
	start, prompt, answer float64
	cached, evictedFrom   float64 // tokens of its prompt, and the scheduler's taken at which they begin to go
}

// A span counts the calls that start between two times.
type span struct {
	from, to                   float64
	calls, firstTries, answers float64
	lost                       float64 // calls that have used up their attempts
	finishes, evicted          float64 // calls that end between the times, and those of them that computed most of their prompt
	longestWait                float64 // from a call's first try until the one that was answered started
}

func (s *span) holds(t float64) bool { return s.from <= t && t < s.to }

func (s *span) failedShare() float64 { return 1 - stats.Or(stats.Ratio(s.answers, s.calls), 1) }

// well reports whether most calls were answered at the first try.
func (s *span) well() bool { return s.firstTries >= tuning.Most*s.calls }

// latencies are seconds, of the attempts that were answered.
type latencies struct{ waits, firstTokens, answers []float64 }

// A run plays a scenario once.
type run struct {
	Scenario
	engine scheduler
	random *rand.Rand
	spans  []span
	timed  *latencies // for the first span, if they are wanted

	nextCall      float64
	sent, resends []*request // in order of their deadlines, and of when they are due
	held          []*request // by the proxy
	open, retries float64    // attempts in flight, and those of them that are retries
	usual         float64    // the most that were open before time zero
}

// play runs a scenario until end, by when the calls in the spans must have ended,
// or until those of the first span have and all is calm again.
func (m *model) play(s Scenario, seed int, end float64, timed *latencies, spans ...span) (counted []span, calm bool) {
	r := &run{Scenario: s, engine: scheduler{model: m}, random: rand.New(rand.NewPCG(uint64(seed), 1)), spans: spans, timed: timed}
	r.engine.done = r.finish
	now := -m.warmUp()
	if m.turns > 0 {
		r.Scenario = m.openings(s)
		for range int(math.Round(stats.Or(s.Before*m.share*m.cycle(), 0))) { // those that are open already
			r.nextTurn(r.newCall(now), now)
		}
	}
	r.nextCall = r.callAfter(now)
	for now < end && (m.turns > 0 || !r.calmAgain(now)) {
		until, slowdown := min(r.catchUp(now), end), 1.0
		if s.Surge.Slowdown > 0 && now < 0 {
			until = min(until, 0)
		} else if s.Surge.Slowdown > 0 && now < s.Surge.Seconds {
			until, slowdown = min(until, s.Surge.Seconds), s.Surge.Slowdown
		}
		if math.IsInf(slowdown, 1) {
			now = until
		} else {
			now = r.engine.advance(now, until, slowdown)
		}
	}
	return r.spans, now < end
}

// calmAgain reports whether the engine holds about what it did before time zero, and serves first tries.
func (r *run) calmAgain(now float64) bool {
	first := &r.spans[0]
	if now < 0 {
		r.usual = max(r.usual, r.open)
	}
	return now > first.to && first.answers+first.lost == first.calls &&
		r.open <= r.usual && r.retries <= tuning.Noticeable*r.open && r.spans[min(1, len(r.spans)-1)].well()
}

// warmUp is the seconds in which an empty engine forgets that it was.
func (m *model) warmUp() float64 { return max(30, tuning.Settling*m.service()) }

// callAfter draws the next arrival. Waits have no memory, so one that crosses a change of rate starts again there.
func (r *run) callAfter(t float64) float64 {
	rate, until := r.Rate, math.Inf(1)
	if t < 0 {
		rate, until = r.Before, 0
	} else if t < r.Surge.Seconds && r.Surge.Rate > 0 {
		rate, until = r.Surge.Rate, r.Surge.Seconds
	}
	if next := t + r.random.ExpFloat64()/(rate*r.engine.share); !(next > until) {
		return next
	}
	return r.callAfter(until)
}

// catchUp plays the callers up to now, and returns when they next do something.
func (r *run) catchUp(now float64) float64 {
	for {
		for len(r.sent) > 0 && r.sent[0].answered {
			pop(&r.sent)
		}
		deadline, resend := math.Inf(1), math.Inf(1)
		if len(r.sent) > 0 {
			deadline = r.sent[0].sent + r.Timeout
		}
		if len(r.resends) > 0 {
			resend = r.resends[0].sent
		}
		switch next := min(deadline, resend, r.nextCall); {
		case next > now:
			return next
		case next == deadline:
			r.giveUp(pop(&r.sent), next)
		case next == resend:
			r.arrive(pop(&r.resends))
		default:
			r.arrive(&request{sent: next, try: 1, call: r.newCall(next)})
			r.nextCall = r.callAfter(next)
		}
	}
}

func (r *run) newCall(t float64) *call {
	m := r.engine.model
	return &call{start: t, prompt: m.prompts.draw(r.random, cmp.Or(m.own, m.prompt)), answer: m.answers.draw(r.random, m.answer)}
}

func (r *run) arrive(attempt *request) {
	for i := range r.spans {
		if attempt.try == 1 && r.spans[i].holds(attempt.sent) {
			r.spans[i].calls++
		}
	}
	r.send(attempt)
}

func (r *run) send(attempt *request) {
	switch {
	case r.Budget > 0 && attempt.try > 1 && r.retries >= max(1, r.Budget*r.open):
		r.lose(attempt.call)
	case r.NewestFirst && r.open >= r.Cap*r.engine.share:
		r.held = append(r.held, attempt)
	case r.Cap > 0 && r.open >= r.Cap*r.engine.share:
		r.retry(attempt, attempt.sent)
	default:
		attempt.open, r.open, r.retries = true, r.open+1, r.retries+float64(min(1, attempt.try-1))
		r.sent, r.engine.queue = append(r.sent, attempt), append(r.engine.queue, attempt)
	}
}

func (r *run) close(attempt *request) {
	attempt.open, r.open, r.retries = false, r.open-1, r.retries-float64(min(1, attempt.try-1))
}

func (r *run) giveUp(attempt *request, t float64) {
	if attempt.open && !r.KeepReading {
		r.engine.drop(attempt)
		r.close(attempt)
	}
	r.retry(attempt, t)
}

func (r *run) retry(failed *request, t float64) {
	if failed.try >= r.Attempts {
		r.lose(failed.call)
		return
	}
	c := failed.call
	if hits := r.engine.cacheHits; hits < 1 && r.random.Float64() >= hits {
		c = &call{start: c.start, prompt: c.prompt, answer: c.answer}
	}
	r.resends = append(r.resends, &request{call: c, sent: t + backoff, try: failed.try + 1})
}

func (r *run) lose(c *call) {
	if r.spans[0].holds(c.start) {
		r.spans[0].lost++
	}
}

func (r *run) finish(attempt *request, t float64) {
	r.close(attempt)
	if last := len(r.held) - 1; last >= 0 {
		newest := r.held[last]
		r.held = r.held[:last]
		r.send(newest)
	}
	if r.engine.turns > 0 {
		r.nextTurn(attempt.call, t)
	}
	if attempt.answered = t <= attempt.sent+r.Timeout; !attempt.answered {
		return
	}
	for i := range r.spans {
		s := &r.spans[i]
		if s.holds(t) {
			if s.finishes++; attempt.computed > attempt.call.prompt/2 {
				s.evicted++
			}
		}
		if s.holds(attempt.call.start) {
			s.longestWait = max(s.longestWait, attempt.admitted-attempt.call.start)
			if s.answers++; attempt.try == 1 {
				s.firstTries++
			}
		}
	}
	if l := r.timed; l != nil && r.spans[0].holds(attempt.call.start) {
		l.waits, l.firstTokens = append(l.waits, attempt.admitted-attempt.sent), append(l.firstTokens, attempt.firstToken-attempt.sent)
		l.answers = append(l.answers, t-attempt.sent)
	}
}

// quantile sorts values, none of which may be NaN. It is unknown if there are none.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return values[min(len(values)-1, int(q*float64(len(values))))]
}
