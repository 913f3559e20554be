package metrics

import "math"

// An estimate is a value with a range that should hold the truth 95% of the time.
type estimate struct{ value, low, high float64 }

func within(value, relativeErr float64) estimate {
	spread := 1 + 2*relativeErr
	return estimate{value, value / spread, value * spread}
}

// fullTokenRate is the output tokens a second of one engine when full, with
// its relative error and whether that was ever seen.
func (s *server) fullTokenRate(slots float64, sc scale) (rate, relativeErr float64, observed bool) {
	const measuringErr = 0.02
	if w := s.ledger.last(sc.window); w.count(fullSeconds) >= max(w.seconds/2, sc.service) && w.count(fullTokens) > 0 {
		s.fullRate = w.per(fullTokens, fullSeconds)
		return s.fullRate, measuringErr, true
	}
	if batch := least(slots, s.kvBatch()); Known(slots) && s.steps.trained(sc) {
		rate, relativeErr = s.steps.tokenRate(batch)
		if slowdown := s.steps.slowdown(&s.ledger, sc); slowdown > slowStep {
			rate /= slowdown
		}
		// With speculative decoding a step yields more than one token.
		rate *= max(1, firstKnown(ratio(s.lifetime[OutputTokens]-s.lifetime[Starts], s.lifetime[countOf(TokenGap)]), 1))
		// Steps stop being linear at some batch that we have not seen.
		curvature := 0.05 * max(0, math.Log2(batch/s.slots.peak))
		return rate, math.Hypot(relativeErr, measuringErr) + curvature, Known(s.fullRate)
	}
	return s.fullRate, 2 * measuringErr, Known(s.fullRate)
}

// kvBatch is how many requests of the usual size the KV cache holds.
func (s *server) kvBatch() float64 { return ratio(0.95*s.steps.mean.batch, s.steps.mean.kv) }

// setCapacity estimates the calls a second that the pool can complete:
//
//	capacity = output tokens a second when full / (n × tokens in a complete answer)
//
// Starts a second will not do: in a loop, requests start four times faster than
// they could finish. Their prefill slows the tokens, and resent prompts are
// cheap, so the rate is corrected to one first try's prefill for each answer.
func (p *pool) setCapacity(out *Pool) {
	s := &out.Signals
	sharedSlots := Unknown() // replicas that have never been full are taken to match those that have
	for i := range out.Engines {
		sharedSlots = most(sharedSlots, out.Engines[i].Signals[Slots])
	}
	length := p.answers.measure(p)
	perCall := s[SamplesPerCall]

	var tokens, tokensErr, slots, kvBatch float64
	out.Saturated = true
	for i, server := range p.servers {
		if !server.usable() {
			continue
		}
		engine := &out.Engines[i].Signals
		limit := firstKnown(engine[Slots], sharedSlots)
		rate, relativeErr, observed := server.fullTokenRate(limit, p.scale)
		if observed && server.steps.trained(p.scale) && (p.queue.Abandoned || p.retries.Source != 0) {
			w := server.ledger.last(p.scale.window)
			changes := w.changes()
			rate *= server.steps.speedup(loadOf(&changes, w.seconds), p.promptCost(&changes)/length.value)
		}
		engine[Capacity] = firstKnown(ratio(rate, perCall*length.value))
		tokens, tokensErr = tokens+rate, tokensErr+rate*relativeErr
		slots, kvBatch = slots+limit, kvBatch+server.kvBatch()
		out.Saturated = out.Saturated && observed
	}
	if out.Limit == ProxyLimit && out.Queue.Standing.Seconds() >= p.scale.part(0.5) {
		tokens, out.Saturated = p.ledger.last(min(p.scale.window, out.Queue.Standing.Seconds())).rate(OutputTokens), true
		tokensErr = 0.02 * tokens
	}

	rate := within(tokens, ratio(tokensErr, tokens))
	s[Slots], s[KVBatch], s[AnswerLength] = slots, kvBatch, length.value
	s[Capacity] = ratio(rate.value, perCall*length.value)
	// The two errors are independent, so their logarithms add in quadrature.
	middle := firstKnown(length.value, math.Sqrt(length.low*length.high))
	s[CapacityLow] = rate.value / (perCall * middle) / math.Exp(math.Hypot(math.Log(rate.value/rate.low), math.Log(length.high/middle)))
	s[CapacityHigh] = rate.value / (perCall * middle) * math.Exp(math.Hypot(math.Log(rate.high/rate.value), math.Log(middle/length.low)))
}

// promptCost is the prompt tokens that one first try computes.
func (p *pool) promptCost(recent *row) float64 {
	if p.retries.Source != 0 {
		return p.cache().firstTry().computed
	}
	return costOf(recent).computed
}
