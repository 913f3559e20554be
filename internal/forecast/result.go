package forecast

import (
	"runtime"
	"sync"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

const (
	// Watched is the seconds from a change over which failures are counted. Healing is told from the last fifth.
	Watched = 100
	// tail is the share of runs beyond each end of a range, which thus holds the truth four times in five.
	tail = 0.1
	// fullEffort is the attempts that one result may simulate, about a tenth of a second.
	fullEffort = 500_000
	// A result needs three runs, so a scenario of more attempts than this gets none.
	// Limit: the attempts in one simulation. It is refused.
	largestRun = 500_000
)

// Quick returns the pool with rougher results that take a tenth of the time.
func (p *Pool) Quick() *Pool {
	quick := *p
	quick.effort /= 10
	return &quick
}

// each runs a trial on models from the least to the most capable, as many as the
// effort allows for one of so many attempts. A busy pool gets few, but chance matters less to it.
func each[T any](p *Pool, attempts float64, trial func(m *model, seed int) T) []T {
	if !(attempts <= largestRun) {
		return nil
	}
	const fewest, most = 3, 41
	results := make([]T, int(stats.Clamp(p.effort/attempts, fewest, most))|1)
	var all sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), 2) // the node has better uses for its cores
	for first := range workers {
		all.Go(func() {
			for i := first; i < len(results); i += workers {
				m := &p.likeliest
				if edge := min(tail, 0.5/float64(len(results))); i != len(results)/2 {
					m = p.guess(edge + (1-2*edge)*float64(i)/float64(len(results)-1))
				}
				results[i] = trial(m, i)
			}
		})
	}
	all.Wait()
	return results
}

// spread gives the median of something about each result, and the range of four in five.
func spread[T any](results []T, of func(T) float64) stats.Estimate {
	values := make([]float64, len(results))
	for i, result := range results {
		values[i] = of(result)
	}
	return stats.Estimate{Value: quantile(values, 0.5), Low: quantile(values, tail), High: quantile(values, 1-tail)}
}

func share[T any](results []T, holds func(T) bool) float64 {
	count := 0.0
	for _, result := range results {
		if holds(result) {
			count++
		}
	}
	return stats.Ratio(count, float64(len(results)))
}

// An Outcome is how a scenario ends. Greater is worse.
type Outcome uint8

// The outcomes.
const (
	Untold     Outcome = iota // the scenario is too large to simulate
	Fine                      // few calls fail, and none waits long
	Heals                     // many fail or some wait long, and then it is well again
	Fails                     // many go on failing, though retries are not the cause
	Loops                     // first tries alone would fit, but retries keep it down
	Collapses                 // sessions would fit, but evict one another for good
	Overloaded                // first tries alone do not fit
)

func (o Outcome) String() string {
	return [...]string{"unknown", "fine", "heals", "fails", "loops", "collapses", "overloaded"}[o]
}

// A Result is what a scenario comes to.
type Result struct {
	Outcome        Outcome // in the end; the median of the runs
	LoopChance     float64
	RecoveryChance float64        // that it is well in the end
	Seconds        float64        // Watched, or more for a long surge
	FailedShare    stats.Estimate // of the calls that start in those seconds, however late they fail
	LongestWait    stats.Estimate // seconds before one of them that was answered started
	HealChance     float64        // that most calls in the last 20 of them succeed at the first try
}

// Try plays a scenario, whose callers must have a timeout.
func (p *Pool) Try(s Scenario) Result {
	runs := each(p, p.likeliest.attempts(s), func(m *model, seed int) ending { return m.try(s, seed) })
	return Result{
		Outcome:        Outcome(stats.Or(spread(runs, func(e ending) float64 { return float64(e.outcome) }).Value, 0)),
		LoopChance:     share(runs, func(e ending) bool { return e.outcome == Loops }),
		Seconds:        s.watched(),
		FailedShare:    spread(runs, func(e ending) float64 { return e.failedShare }),
		LongestWait:    spread(runs, func(e ending) float64 { return e.longestWait }),
		HealChance:     share(runs, func(e ending) bool { return e.healed }),
		RecoveryChance: share(runs, func(e ending) bool { return e.outcome <= Heals }),
	}
}

type ending struct {
	outcome                  Outcome
	failedShare, longestWait float64
	healed                   bool
}

func (s Scenario) watched() float64 {
	if calm := 0.8 * Watched; s.Surge.Seconds >= calm {
		return s.Surge.Seconds + calm
	}
	return Watched
}

// settled is when the retries of the surge's own calls, and of those that they delayed, have run out.
func (s Scenario) settled() float64 {
	return max(s.watched(), s.Surge.Seconds+2*s.life())
}

func (s Scenario) end() float64 { return max(s.watched()+s.life(), s.settled()+s.Timeout) }

// attempts bounds the work of one run.
func (m *model) attempts(s Scenario) float64 {
	if m.turns > 0 {
		return m.share * (s.Rate*(m.warmUp()+m.settling()) + s.Surge.Rate*m.cycle()*m.turns)
	}
	return m.share * (s.Before*m.warmUp() + float64(s.Attempts)*(s.Rate*s.end()+s.Surge.Rate*s.Surge.Seconds))
}

func (m *model) try(s Scenario, seed int) ending {
	if m.turns > 0 {
		return m.trySessions(s, seed)
	}
	const last = Watched / 5
	watched, settled := s.watched(), s.settled()
	// On a quiet pool it takes longer to see enough calls.
	final := min(max(last, 2*tuning.Few/(s.Rate*m.share)), (settled-s.Surge.Seconds)/2)
	spans, calm := m.play(s, seed, s.end(), nil,
		span{to: watched}, span{from: watched - last, to: watched}, span{from: settled - final, to: settled}, span{to: max(s.Surge.Seconds, last)})
	e := ending{outcome: Heals, failedShare: spans[0].failedShare(), longestWait: spans[0].longestWait, healed: spans[1].well()}
	// A timeout that cuts many answers on an idle engine fails calls with no help from a surge.
	patient := m.service()*m.answers.quantile(tuning.Most) < s.Timeout
	switch capacity, well := m.capacity(), calm || spans[2].well(); {
	case s.Rate >= capacity:
		e.outcome = Overloaded
	case well && max(e.failedShare, spans[3].failedShare()) < tuning.Failing && e.longestWait < tuning.LongWait:
		e.outcome = Fine
	case well:
	case patient && s.Rate*float64(s.Attempts) >= capacity && s.Attempts > 1:
		e.outcome = Loops
	case patient && s.KeepReading && s.Surge.Seconds > 0: // every attempt fits, so the backlog is draining
	default:
		e.outcome = Fails
	}
	return e
}

// A Latency is the seconds within which 95% of the answered calls start, get a first token, and end.
type Latency struct{ Wait, FirstToken, Answer stats.Estimate }

// Steady is the latency at a lasting rate. It is unknown at capacity and above, where it only grows.
func (p *Pool) Steady(rate float64, callers Callers) Latency {
	var runs []p95s
	if rate < p.likeliest.capacity() {
		runs = each(p, p.likeliest.steadyAttempts(rate), func(m *model, seed int) p95s { return m.steady(rate, callers, seed) })
	}
	return Latency{
		Wait:       spread(runs, func(l p95s) float64 { return l.wait }),
		FirstToken: spread(runs, func(l p95s) float64 { return l.firstToken }),
		Answer:     spread(runs, func(l p95s) float64 { return l.answer }),
	}
}

type p95s struct{ wait, firstToken, answer float64 }

// steadySeconds is long enough for a queue to show, and for 50 calls beyond the p95.
func (m *model) steadySeconds(rate float64) float64 {
	return max(Watched, m.warmUp(), 1000/(rate*m.share))
}

func (m *model) steadyAttempts(rate float64) float64 {
	return rate * m.share * (m.steadySeconds(rate) + 3*m.warmUp())
}

func (m *model) steady(rate float64, callers Callers, seed int) p95s {
	var l latencies
	seconds := m.steadySeconds(rate)
	m.play(Scenario{Before: rate, Rate: rate, Callers: callers}, seed, seconds+2*m.warmUp(), &l, span{to: seconds})
	p95 := func(values []float64) float64 { return orEndless(quantile(values, 0.95)) }
	return p95s{p95(l.waits), p95(l.firstTokens), p95(l.answers)}
}
