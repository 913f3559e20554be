package forecast

import (
	"cmp"
	"math"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// Sessions describe calls that extend earlier ones, as an agent's do. The zero value is none.
type Sessions struct {
	Fit        float64 // in the pool's KV caches
	Own, Fresh float64 // mean tokens of a prompt that no other session shares, and that no cache could have had
	Rate       float64 // calls a second that the cache has kept up with
}

// usualPause is the median seconds that coding agents take between turns, in public traces. No page shows it.
const usualPause = 9

// Half of the fresh tokens are taken to be first turns, and half to be what later turns add.
// That puts a session's turns midway between one that never grows and one that starts from nothing.
func (s Sessions) turns() float64 { return max(1, 2*s.Own/s.Fresh) }

// seat turns a model of lone calls into one of sessions, each of which keeps its size and its replica.
// The pause is a guess, z standard errors from the usual one, but short enough that today's sessions fit.
func (m *model) seat(p *Profile, change Change, z float64) {
	s, longer := p.Sessions, cmp.Or(change.Prompt, 1)
	kv := s.Fit * s.Own / (p.Engines * p.Ranks)
	m.context = stats.Or(m.context*m.kv/cmp.Or(change.KV, 1)/kv, 0)
	m.kv, m.held = kv*cmp.Or(change.KV, 1), m.held-m.prompt+s.Own*longer
	m.prompt, m.own, m.turns = s.Fresh*longer, s.Own*longer, s.turns()
	longest := orEndless(max(0, tuning.Busy*s.Fit/s.Rate-m.service()))
	m.pause = cmp.Or(change.Pause, min(longest, min(usualPause, longest/tuning.Mismatch)*math.Pow(2, z)))
}

// cycle is the seconds from one turn to the next, on an engine with room.
func (m *model) cycle() float64 { return m.pause + m.service() }

// Pause is the seconds that sessions are supposed to take between turns.
func (p *Pool) Pause() float64 { return p.likeliest.pause }

// nextTurn brings a session back after its pause, unless this was its last turn.
func (r *run) nextTurn(c *call, t float64) {
	if m := r.engine.model; r.random.Float64()*m.turns >= 1 {
		next := *c
		next.start, next.answer = t+m.pause*r.random.ExpFloat64(), m.answers.draw(r.random, m.answer)
		next.cached = c.prompt * (1 - m.prompt/2/m.own)
		at, _ := slices.BinarySearchFunc(r.resends, next.start, func(q *request, t float64) int { return cmp.Compare(q.sent, t) })
		r.resends = slices.Insert(r.resends, at, &request{call: &next, sent: next.start, try: 1})
	}
}

// openings turns a scenario's calls a second into new sessions a second. A surge opens as many more as would
// make its calls, and they stay until they end by themselves.
func (m *model) openings(s Scenario) Scenario {
	if s.Surge.Rate > 0 {
		s.Surge.Rate = s.Rate/m.turns + max(0, s.Surge.Rate-s.Rate)*m.cycle()/s.Surge.Seconds
	}
	s.Before, s.Rate, s.Callers = s.Before/m.turns, s.Rate/m.turns, Patient
	return s
}

// settling is the seconds after which few of a surge's own sessions are left.
func (m *model) settling() float64 { return max(Watched, 3*m.turns*m.cycle()) }

// trySessions calls it a collapse if most turns are computed again long after the surge, and the pool cannot then keep up.
func (m *model) trySessions(s Scenario, seed int) ending {
	settled := s.Surge.Seconds + m.settling()
	spans, _ := m.play(s, seed, settled, nil, span{to: s.watched()}, span{from: settled - m.settling()/3, to: settled})
	e := ending{outcome: Fine, longestWait: spans[0].longestWait, healed: !(spans[1].evicted > spans[1].finishes/2)}
	cold := *m
	cold.prompt = m.own
	switch {
	case s.Rate >= m.capacity():
		e.outcome = Overloaded
	case !e.healed && s.Rate >= cold.capacity():
		e.outcome = Collapses
	case !e.healed || spans[0].evicted > spans[0].finishes/2 || e.longestWait >= tuning.LongWait:
		e.outcome = Heals
	}
	return e
}

// Seats is the calls in flight, newest first, under which a collapsed pool that holds so many calls answers the most.
// Of caps that do about as well it takes the middle one, which leaves room for error on both sides.
func (p *Pool) Seats(rate, held, fit float64) float64 {
	m := &p.likeliest
	const burst = Watched / 5
	s := Scenario{Before: rate, Rate: rate, Surge: Surge{Rate: rate + max(held, fit)/m.cycle(), Seconds: burst}, Guard: Guard{NewestFirst: true}}
	var caps, served []float64
	for s.Cap = math.Ceil(fit / 10); s.Cap <= fit; s.Cap = math.Ceil(s.Cap * 1.15) {
		runs := each(p, m.attempts(s), func(m *model, seed int) float64 {
			spans, _ := m.play(s, seed, 2*burst+Watched, nil, span{from: 2 * burst, to: 2*burst + Watched})
			return spans[0].finishes
		})
		caps, served = append(caps, s.Cap), append(served, spread(runs, itself).Value)
	}
	var good []float64
	for i, n := range served {
		if n >= (1-tuning.Noticeable)*slices.Max(served) {
			good = append(good, caps[i])
		}
	}
	return quantile(good, 0.5)
}
