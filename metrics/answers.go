package metrics

import (
	"cmp"
	"math"
)

// Relative standard deviation assumed of an answer's length.
const lengthSpread = 0.5

func lengthOf(tokens, answers float64) estimate {
	return within(tokens, lengthSpread/countError(answers))
}

// An answerGauge follows the length of a complete answer, in tokens. While
// requests are abandoned the survivors are short, so they can prove that
// answers have grown but never that they have shrunk.
type answerGauge struct {
	shifted estimate // if this trouble's answers differ from the usual; else zero
}

func (g *answerGauge) measure(p *pool) estimate {
	usual := lengthOf(answerLength(&p.baseline.calm), p.baseline.calm[Finishes])
	if !p.baseline.learnt() {
		usual = p.lifetimeAnswer()
	}
	if !p.queue.Aftermath {
		g.shifted = estimate{}
		return usual
	}
	g.explainOnset(p, usual.value)

	// The longest span refines a shift, and the shorter ones notice it sooner.
	for i, seconds := range [...]float64{3 * p.scale.window, 1.5 * p.scale.window, p.scale.part(0.5)} {
		s := p.ledger.last(seconds)
		changes := s.changes()
		finishes := changes[Finishes]
		if !(finishes >= fewRequests/2) {
			continue
		}
		complete := !p.queue.Abandoned && !(changes[abandoned] > (firstKnown(p.baseline.abandonShare(), 0)+0.02)*finishes+1)
		length := changes.mean(OutputSize)
		if complete {
			length = answerLength(&changes)
		}
		current := cmp.Or(g.shifted, usual).value
		differs := math.Abs(math.Log(length/current)) > 3*lengthSpread/countError(finishes)
		refines := i == 0 && (g.shifted != estimate{} || !p.baseline.learnt() && finishes >= 2*fewRequests || !Known(current))
		if Known(length) && (complete && (differs || refines) || differs && length > current) {
			g.shifted = lengthOf(length, finishes)
		}
	}
	return cmp.Or(g.shifted, usual)
}

// explainOnset catches answers that grew just before callers began to cut them
// short. If a queue built up although the engine made enough tokens for every
// arrival at the usual length, then answers are no longer of the usual length.
func (g *answerGauge) explainOnset(p *pool, usual float64) {
	if p.ledger.now() != p.baseline.troubledAt || !p.baseline.learnt() {
		return
	}
	s := p.ledger.last(clamp(p.queue.Standing.Seconds(), 2*p.scale.service, p.scale.window))
	departed := s.count(Finishes) + firstKnown(s.count(abandoned), 0)
	if length := ratio(s.count(OutputTokens), departed); s.count(offered)*usual < s.count(OutputTokens) && length > usual {
		g.shifted = lengthOf(length, departed)
	}
}

// lifetimeAnswer is for a late start, when the engine's totals already hold the incident.
func (p *pool) lifetimeAnswer() estimate {
	tokens := firstKnown(p.lifetime[sumOf(OutputSize)], p.lifetime[OutputTokens])
	answers := firstKnown(p.lifetime[countOf(OutputSize)], p.lifetime[Finishes])
	if !(p.lifetime[Finishes] >= fewRequests/2) {
		return within(Unknown(), 0)
	}
	const mixMayDiffer = 0.05
	e := within(ratio(tokens, answers), math.Hypot(mixMayDiffer, lengthSpread/countError(answers)))

	longest := e.value
	if p.quirks&AbortsInHistograms != 0 {
		// Cut answers drag the mean down. At most, every token belongs to a complete one.
		longest = ratio(tokens, p.lifetime[Finishes])
	} else if seen := p.ledger.last(p.scale.horizon); p.queue.Aftermath && seen.count(abandoned) > 0 {
		// Take out the short survivors, supposing that earlier abandonment left as many as today's.
		survivors := (p.lifetime[Responses] - p.lifetime[FinishedCalls]) * seen.per(Finishes, abandoned)
		// Survivors under half the mean show that lengths vary widely. Timeouts then
		// cut off the long tail even while calm, so allow for twice the bias.
		if seen.mean(OutputSize) < e.value/2 {
			survivors *= 2
		}
		survivors = min(survivors, 0.75*answers)
		longest = most(longest, ratio(tokens-survivors*seen.mean(OutputSize), answers-survivors))
	}
	e.high = most(e.high, longest*(1+mixMayDiffer))
	if longest > 1.25*e.value {
		e.value = Unknown()
	}
	return e
}
