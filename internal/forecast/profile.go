// Package forecast answers what-if questions about a pool. It simulates the
// steps of one scheduler, at the prices that were fitted from its scrapes, under
// callers who time out and retry. Every answer is seeded, so it is repeatable.
package forecast

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Profile is what has been learnt of a pool and its traffic. It is immutable plain data.
type Profile struct {
	Capacity       float64 // calls a second
	Engines, Ranks float64 // an engine has Ranks schedulers
	Samples        float64 // requests in a call

	Prices     Terms // seconds for one of each
	Covariance [terms]Terms

	Slots, LargestBatch float64 // of one scheduler; Slots may be unknown
	Yield               float64 // tokens that a request gets from a step
	PrefillsAlone       bool
	CachesPrompts       bool

	Prompt, Answer           stats.Estimate // mean tokens to compute, and to generate
	PromptShape, AnswerShape Shape
	Context                  float64 // share of the KV cache that a running request holds; may be unknown

	Sessions Sessions
}

// Terms are the work in a step: the step itself, tokens decoded, tokens prefilled,
// and decoded tokens x the share of the KV cache that each one's request holds.
type Terms = [terms]float64

const terms = 4

// A model is one guess at the truth behind a Profile, for one scheduler.
// Answers are counted in steps.
type model struct {
	step, sequence, prefill, context float64 // seconds; the last two are for a token
	slots, kv                        float64 // requests and tokens; +Inf if there is no limit
	yield                            float64
	prefillsAlone                    bool
	cacheHits                        float64 // the chance that a resend goes where its prompt is cached

	prompt, answer   float64 // means
	prompts, answers *lengths
	held             float64 // mean tokens of a running request
	share            float64 // requests at this scheduler for each call to the pool

	own, turns, pause float64 // a session's mean tokens, turns and seconds between them; zero for lone calls
}

// chunk is the most tokens in a step. No page tells it, and halving or doubling it moves the results little.
const chunk = 4096

// capacity is the pool's calls a second, by the formula of the live estimate.
func (m *model) capacity() float64 {
	steps := m.answer / m.batch()
	if m.prefillsAlone {
		steps++
	}
	return 1 / (m.share * (steps*m.step + m.answer*(m.sequence+m.context*m.held) + m.prompt*m.prefill))
}

// batch is the most requests that run at once.
func (m *model) batch() float64 { return max(1, min(m.slots, tuning.UsableKV*m.kv/m.held, chunk)) }

// service is the seconds of a mean call on an engine that is otherwise idle.
func (m *model) service() float64 {
	return m.prompt*m.prefill + m.answer*(m.step+m.sequence+m.context*m.held)
}

// A Change is how a pool would differ from the one that was seen. Zero values are no change.
type Change struct {
	Prompt, Answer  float64 // times today's lengths
	KV              float64 // times today's cache
	Slots, Replicas int
	Pause           float64 // seconds between a session's turns
}

// A Pool is a Profile, ready to be simulated.
type Pool struct {
	likeliest model
	guesses   []model // from the least capacity to the most
	effort    float64 // attempts that one result may simulate
}

// NewPool applies a change to a profile.
func NewPool(p *Profile, change Change) *Pool {
	const guesses = 200
	pool := &Pool{effort: fullEffort}
	prompts, answers := p.PromptShape.lengths(), p.AnswerShape.lengths()
	elapsed, random := answers.elapsed(), rand.New(rand.NewPCG(0, 0))
	guess := func(normal func() float64) model {
		prices := p.drawPrices(normal)
		prompt, answer := draw(p.Prompt, normal()), draw(p.Answer, normal())
		// The cache's size is taken from how full it was, which allows for shared prefixes.
		kv := orEndless((stats.Or(p.Prompt.Value, 0) + p.Answer.Value*elapsed) / p.Context)
		prompt, answer = stats.Or(prompt, 0)*cmp.Or(change.Prompt, 1), answer*cmp.Or(change.Answer, 1)
		schedulers := cmp.Or(float64(change.Replicas), p.Engines) * p.Ranks
		m := model{
			step: prices[0], sequence: prices[1] * p.Yield, prefill: prices[2], context: prices[3] * p.Yield / kv,
			slots: cmp.Or(float64(change.Slots), orEndless(p.Slots)), kv: kv * cmp.Or(change.KV, 1), yield: p.Yield, prefillsAlone: p.PrefillsAlone,
			prompt: prompt, answer: answer / p.Yield, prompts: prompts, answers: answers,
			held: prompt + answer*elapsed, share: p.Samples / schedulers,
		}
		if p.CachesPrompts {
			m.cacheHits = 1 / schedulers
		}
		if p.Sessions.Fit > 0 {
			m.seat(p, change, normal())
		}
		return m
	}
	pool.likeliest = guess(func() float64 { return 0 })
	for i := range guesses {
		m := guess(random.NormFloat64)
		// An unknown limit is most often the engine's default, which is never reached.
		if seen := max(1, p.LargestBatch); !stats.Known(m.slots) && i%3 == 0 && seen < m.batch() {
			m.slots = math.Ceil(seen * math.Pow(m.batch()/seen, random.Float64()))
		}
		pool.guesses = append(pool.guesses, m)
	}
	slices.SortStableFunc(pool.guesses, func(a, b model) int { return cmp.Compare(a.capacity(), b.capacity()) })
	return pool
}

func orEndless(limit float64) float64 {
	if stats.Known(limit) {
		return limit
	}
	return math.Inf(1)
}

// draw is the value at z standard errors, on a log scale.
func draw(e stats.Estimate, z float64) float64 {
	return e.Value * stats.Or(math.Pow(e.High/e.Low, z/(2*tuning.Z)), 1)
}

// drawPrices follows the fit's errors, by Cholesky's factor of their covariance,
// and draws again while any price is negative. Real steps are not quite linear,
// so all but the fixed price share one more error.
func (p *Profile) drawPrices(normal func() float64) Terms {
	var factor [terms]Terms
	for i := range factor {
		for j := range i + 1 {
			rest := p.Covariance[i][j]
			for k := range j {
				rest -= factor[i][k] * factor[j][k]
			}
			if factor[i][j] = stats.Or(rest/factor[j][j], 0); j == i {
				factor[i][j] = math.Sqrt(max(0, rest))
			}
		}
	}
	for range 100 {
		prices, bend := p.Prices, math.Exp(tuning.ModelError*normal())
		for j := range prices {
			z := normal()
			for i := range prices {
				prices[i] += factor[i][j] * z
			}
		}
		if slices.Min(prices[:]) >= 0 {
			return Terms{prices[0], prices[1] * bend, prices[2] * bend, prices[3] * bend}
		}
	}
	return p.Prices
}

// Capacity is the calls a second that fill the pool's time.
func (p *Pool) Capacity() stats.Estimate {
	return stats.Estimate{Value: p.likeliest.capacity(), Low: p.guess(tail).capacity(), High: p.guess(1 - tail).capacity()}
}

// guess is the model whose capacity is above the given share of the others'.
func (p *Pool) guess(share float64) *model { return &p.guesses[int(share*float64(len(p.guesses)))] }
