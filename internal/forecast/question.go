package forecast

import (
	"cmp"
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Question is what a user asks of a pool. Zero values are not given.
type Question struct {
	Change
	Growth      float64 // times today's calls, where no rate is given
	Surge       Surge
	SurgeGrowth float64 // times the rate, in place of the surge's own
	KeepReading bool

	Target
	Spare int // replicas that may be down while the target is met
}

// Asks reports whether there is anything to answer, besides a rate.
func (q Question) Asks() bool {
	q.KeepReading, q.Slots, q.Pause = false, 0, 0 // these also describe today's pool
	return q != Question{}
}

// An Answer is what a pool would do at one rate.
type Answer struct {
	Scenario
	Change   Change
	Capacity stats.Estimate // with the change
	Limit    Limit          // that would be reached first
	Result
	Latency

	Fixes []Fix // if the surge leaves a loop

	// If a target or a spare was given:
	Target                Target
	Spare                 int
	HighestRate, Replicas stats.Estimate // that meet it: with the spares down, and for Rate with the spares added
}

// A Limit is what bounds capacity. JSON uses these strings, which are those of the live diagnosis.
type Limit string

// Ask answers a question about a pool whose calls now come at the rate seen, which may be unknown.
func Ask(profile *Profile, q Question, seen, rate float64, callers Callers) *Answer {
	p := NewPool(profile, q.Change)
	a := &Answer{Change: q.Change, Capacity: p.Capacity(), Limit: p.likeliest.limit(), Latency: p.Steady(rate, callers)}
	a.Scenario = Scenario{Before: rate, Rate: rate, Surge: q.Surge, Callers: callers}
	a.Surge.Rate = cmp.Or(a.Surge.Rate, q.SurgeGrowth*rate)
	if q.Surge.Seconds == 0 { // it starts out as busy as it is today
		a.Before = a.Capacity.Value * stats.Or(seen/NewPool(profile, Change{Slots: q.Slots}).likeliest.capacity(), 0)
	}
	if stats.Known(callers.Timeout) || profile.Sessions.Fit > 0 {
		a.Result = p.Try(a.Scenario)
	} else {
		a.Result = p.patiently(rate)
	}
	if a.Outcome == Loops && q.Surge.Seconds > 0 {
		a.Fixes = p.Quick().Fixes(a.Scenario, Heals)
	}
	a.HighestRate, a.Replicas = stats.Absent(), stats.Absent()
	if q.FirstToken > 0 || q.Whole > 0 || q.Spare > 0 {
		a.size(p, q, cmp.Or(float64(q.Replicas), profile.Engines))
	}
	return a
}

// patiently is for callers who never give up: none fails, unless the queue grows without end.
func (p *Pool) patiently(rate float64) Result {
	fits := share(p.guesses, func(m model) bool { return rate < m.capacity() })
	if rate >= p.likeliest.capacity() {
		return Result{Outcome: Overloaded, RecoveryChance: fits, Seconds: Watched, FailedShare: stats.Absent(), LongestWait: stats.Absent()}
	}
	return Result{Outcome: Fine, RecoveryChance: fits, Seconds: Watched, LongestWait: stats.Absent()}
}

// size plans each replica alone, since they seldom share a queue.
func (a *Answer) size(p *Pool, q Question, replicas float64) {
	a.Target, a.Spare = cmp.Or(q.Target, Target{Wait: 1}), q.Spare
	one := p.HighestRate(a.Target).Scale(1 / replicas)
	needed := func(each float64) float64 { return math.Ceil(a.Rate/each) + float64(q.Spare) }
	a.HighestRate = one.Scale(max(0, replicas-float64(q.Spare)))
	a.Replicas = stats.Estimate{Value: needed(one.Value), Low: needed(one.High), High: needed(one.Low)}
}

// Rerun plays an incident again and, if that goes as it did, finds what would have prevented it.
func Rerun(profile *Profile, s Scenario, looped bool) *Answer {
	p := NewPool(profile, Change{}).Quick()
	a := &Answer{Scenario: s, Result: p.Try(s)}
	switch {
	case a.Outcome == Loops:
		a.Fixes = p.Fixes(s, Heals)
	case a.Outcome == Heals && !looped:
		a.Fixes = p.Fixes(s, Fine)
	}
	return a
}

// limit names the slots or the KV cache if lifting it would add much, and otherwise what takes the time.
func (m *model) limit() Limit {
	lifted := *m
	lifted.slots, lifted.kv = math.Inf(1), math.Inf(1)
	switch binds := m.capacity() < tuning.Busy*lifted.capacity(); {
	case binds && m.batch() == m.slots:
		return "slots"
	case binds:
		return "KV cache"
	case m.prompt*m.prefill*m.capacity()*m.share > 0.5:
		return "prefill"
	}
	return "the GPU's time"
}

// Assume fills in what is not known of callers: the SDKs' attempts, and a timeout
// that one answer in a hundred would outlast on an idle engine, doubled.
// Sessions are taken to wait, as agents do for minutes.
func (p *Pool) Assume(callers Callers) Callers {
	m := &p.likeliest
	if m.turns > 0 {
		return Patient
	}
	if !stats.Known(callers.Timeout) {
		callers.Timeout = roundUp(2*m.service()*m.answers.quantile(0.99), 1)
	}
	callers.Attempts = cmp.Or(callers.Attempts, tuning.Attempts)
	return callers
}
