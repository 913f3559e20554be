package metrics

import "math"

// A load is what an engine's steps carried over some stretch, and how long they took.
type load struct {
	stepTime float64 // seconds
	batch    float64 // requests decoding
	prefill  float64 // prompt tokens computed in a step
	starts   float64 // requests started in a step
	kv       float64 // share of the cache in use
}

// loadOf reads a load from ledger changes. The token gaps of a stretch add up
// to its length times the batch, which is steadier than the gauge.
func loadOf(change *row, seconds float64) load {
	stepTime := change.mean(TokenGap)
	steps := ratio(seconds, stepTime)
	return load{
		stepTime: stepTime,
		batch:    ratio(change[sumOf(TokenGap)], seconds),
		prefill:  max(0, firstKnown(computedTokens(change)/steps, 0)),
		starts:   firstKnown(change[Starts]/steps, 0),
		kv:       firstKnown(change[kvArea]/seconds, 0),
	}
}

func computedTokens(r *row) float64 { return r[PromptTokens] - firstKnown(r[CachedTokens], 0) }

// A stepModel learns, from intervals in which the engine was busy throughout,
//
//	step time = usual × (1 + a × (batch/usual − 1) + b × (prefill/usual − 1))
//
// where a and b are the shares of a usual step that grow with the batch and
// with prefill. It is a Bayesian linear fit, so steady traffic or few scrapes
// give a wide answer rather than a wild one. It assumes that step time stays
// linear beyond the batches seen, which is optimistic once compute runs out.
type stepModel struct {
	weight, seconds        float64
	mean                   load
	bb, bp, pp, bt, pt, tt float64 // co-moments of batch, prefill and step time
	slowFor                float64
}

const (
	// Decoding is bound by memory, so most of a step is fixed. The spread puts
	// fully proportional cost at 2.5 standard deviations.
	priorBatchShare, priorPrefillShare, priorSpread = 0.25, 0.1, 0.3
	// Relative error of one interval's mean step time.
	stepNoise = 0.04
	// Steps this much longer than predicted are a fault, not a lesson.
	slowStep = 1.25
)

func (m *stepModel) observe(change *row, before *Values, seconds float64, sc scale) {
	l := loadOf(change, seconds)
	if before[Running] <= 0 || change[Running] <= 0 || !Known(l.stepTime+l.batch) || l.stepTime <= 0 {
		return
	}
	if l.stepTime > slowStep*m.longest(l, sc) {
		// Slower for a whole horizon with no queue: that is the new usual.
		if m.slowFor += seconds; change[Waiting] > 0 || m.slowFor < sc.horizon {
			return
		}
		*m = stepModel{}
	}
	m.slowFor = 0

	keep := math.Exp(-seconds / (3 * sc.horizon))
	m.weight, m.seconds = m.weight*keep+1, m.seconds+seconds
	b, p, t := l.batch-m.mean.batch, l.prefill-m.mean.prefill, l.stepTime-m.mean.stepTime
	m.mean.batch += b / m.weight
	m.mean.prefill += p / m.weight
	m.mean.stepTime += t / m.weight
	m.mean.starts += (l.starts - m.mean.starts) / m.weight
	m.mean.kv += (l.kv - m.mean.kv) / m.weight
	w := 1 - 1/m.weight
	m.bb, m.bp, m.pp = m.bb*keep+w*b*b, m.bp*keep+w*b*p, m.pp*keep+w*p*p
	m.bt, m.pt, m.tt = m.bt*keep+w*b*t, m.pt*keep+w*p*t, m.tt*keep+w*t*t
}

func (m *stepModel) trained(sc scale) bool { return m.seconds >= sc.window/2 && m.weight > 1.5 }

// predict gives the step time, and its standard error, when the batch and the
// prefill in a step are the given multiples of the usual ones.
func (m *stepModel) predict(batch, prefill float64) (seconds, stdErr float64) {
	perB, perP, perT := 1/m.mean.batch, firstKnown(ratio(1, m.mean.prefill), 0), 1/m.mean.stepTime
	bb, bp, pp := m.bb*perB*perB, m.bp*perB*perP, m.pp*perP*perP
	bt, pt, tt := m.bt*perB*perT, m.pt*perP*perT, m.tt*perT*perT

	const ridge = stepNoise * stepNoise / (priorSpread * priorSpread)
	rb, rp := bb+ridge, pp+ridge
	det := rb*rp - bp*bp
	a := (rp*(bt+ridge*priorBatchShare) - bp*(pt+ridge*priorPrefillShare)) / det
	b := (rb*(pt+ridge*priorPrefillShare) - bp*(bt+ridge*priorBatchShare)) / det
	residual := (tt - 2*(a*bt+b*pt) + a*a*bb + 2*a*b*bp + b*b*pp) / m.weight

	db, dp := batch-1, prefill-1
	variance := max(residual, stepNoise*stepNoise) * ((rp*db*db-2*bp*db*dp+rb*dp*dp)/det + 1/m.weight)
	return m.mean.stepTime * max(0.1, 1+clamp(a, 0, 1)*db+clamp(b, 0, 1)*dp), m.mean.stepTime * math.Sqrt(variance)
}

// longest is the longest that a healthy step could take under a load. Longer
// contexts count as a larger batch, and cached prompts as prefill, since an
// engine may give each start a step of its own.
func (m *stepModel) longest(l load, sc scale) float64 {
	if !m.trained(sc) {
		return Unknown()
	}
	batch := most(1, most(ratio(l.batch, m.mean.batch), ratio(l.kv, m.mean.kv)))
	prefill := most(1, most(ratio(l.prefill, m.mean.prefill), ratio(l.starts, m.mean.starts)))
	seconds, stdErr := m.predict(batch, prefill)
	return min(seconds+2*stdErr, m.mean.stepTime*max(batch, prefill)*(1+2*stepNoise))
}

// slowdown is step time over the longest healthy one. It takes the lesser of
// two spans, so it ignores a brief spike and falls soon after a recovery.
func (m *stepModel) slowdown(l *ledger, sc scale) float64 {
	over := func(s span) float64 {
		changes := s.changes()
		now := loadOf(&changes, s.seconds)
		return ratio(now.stepTime, m.longest(now, sc))
	}
	return min(over(l.last(sc.part(0.25))), over(l.last(sc.part(0.6))))
}

// tokenRate predicts the output tokens a second with the given batch, and its relative error.
func (m *stepModel) tokenRate(batch float64) (rate, relativeErr float64) {
	// At a fixed mix of requests, prefill in a step is proportional to the batch.
	growth := batch / m.mean.batch
	seconds, stdErr := m.predict(growth, growth)
	return batch / seconds, stdErr / seconds
}

// speedup is how much faster steps would be with the given prompt tokens to
// compute for each output token, in place of what a load has.
func (m *stepModel) speedup(l load, promptPerToken float64) float64 {
	batch := l.batch / m.mean.batch
	now, _ := m.predict(batch, ratio(l.prefill, m.mean.prefill))
	then, _ := m.predict(batch, ratio(l.batch*promptPerToken, m.mean.prefill))
	return firstKnown(now/then, 1)
}
