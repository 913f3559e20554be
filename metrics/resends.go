package metrics

import "math"

// An SDK's retry looks like a new call to every proxy and engine, but it sends
// the same prompt again, and the prefix cache shows that in two ways.
//
// The fingerprint is specific. A resent prompt computes only its last, partial
// block: 1 to block-size tokens, evenly spread. A prompt with anything new in it
// seldom computes smallPrefill or fewer. But it covers only requests that finish.
//
// The tokens computed for each start cover every request, but shared prefixes
// and multi-turn chat lower them too. They give the size of the share; the
// fingerprint, or else the timing, says whether it is real.
const (
	tinyPrefill  = 5
	smallPrefill = 20

	// The share of resends at which executions per call reach amplified.
	amplifiedShare = 1 - 1/amplified
)

// A promptCost is what a first try costs the prefix cache.
type promptCost struct {
	computed, prompt float64 // mean tokens
	requests         float64 // that the means rest on
}

func costOf(r *row) promptCost {
	return promptCost{ratio(computedTokens(r), r[Starts]), ratio(r[PromptTokens], r[Starts]), r[Starts]}
}

// whateverTheLength drops the comparison for each prompt token.
func (c promptCost) whateverTheLength() promptCost {
	c.prompt = Unknown()
	return c
}

// A cacheView reads a pool's ledger for resends.
type cacheView struct {
	*pool
	block float64
}

func (p *pool) cache() cacheView { return cacheView{p, firstKnown(p.blockSize, 16)} }

// resendCost is the mean tokens that a resend computes.
func (c cacheView) resendCost() float64 { return (c.block + 1) / 2 }

// coverage is the part of resends that compute at most smallPrefill tokens.
func (c cacheView) coverage() float64 { return min(1, smallPrefill/c.block) }

// withoutResends is the cost of finished requests, less the resends among them.
func (c cacheView) withoutResends(r *row) promptCost {
	resends := r[smallPrefills] / c.coverage()
	firsts := r[countOf(ComputedPromptSize)] - resends
	return promptCost{ratio(r[sumOf(ComputedPromptSize)]-resends*c.resendCost(), firsts), r.mean(PromptSize), firsts}
}

// plainFinishers is the cost of first tries that finished lately, but no
// sooner than the given seconds into the trouble.
func (c cacheView) plainFinishers(after float64) promptCost {
	now := c.ledger.now()
	if !c.baseline.learnt() {
		after = 0
	}
	lately := c.ledger.between(clamp(firstKnown(c.baseline.troubledAt+after, now), now-4*c.scale.window, now), now).changes()
	return c.withoutResends(&lately)
}

// firstTry is what a first try costs. That is the usual cost, unless recent
// ones plainly cost more, as when failing conversations stop getting follow-ups.
// After a late start it is theirs or the lifetime's, whichever makes retries look fewer.
func (c cacheView) firstTry() promptCost {
	recent := c.plainFinishers(c.scale.window)
	enough := recent.requests >= fewRequests/2
	if !c.baseline.learnt() {
		if lifetime := c.withoutResends(&c.lifetime); !enough || lifetime.computed < recent.computed {
			return lifetime
		}
		return recent
	}
	// Popular prompts are among the usual first tries but look like resends, so compare without them.
	usual, growth := costOf(&c.baseline.calm), recent.computed/c.withoutResends(&c.baseline.calm).computed
	if enough && growth > 1+1/countError(recent.requests) {
		return promptCost{usual.computed * growth, recent.prompt, recent.requests}
	}
	return usual
}

// shareByCost is the share of a span's starts that were resends, with its standard error:
//
//	share = (usual − now) / (usual − a resend's)
//
// in tokens computed for each start, and again for each prompt token. Shorter
// prompts fool the first and longer conversations the second, so it takes the lesser.
// Costs vary most when prompts are either cached whole or not at all: their
// relative variance is then hits / misses, and varying lengths add half again.
func (c cacheView) shareByCost(s span, usual promptCost) (share, stdErr float64) {
	changes := s.changes()
	now, resend := costOf(&changes), c.resendCost()
	if !Known(changes[CachedTokens]) || !(usual.computed > 2*resend) {
		return Unknown(), Unknown()
	}
	scaled := usual.computed * now.prompt / usual.prompt
	share = clamp(least(ratio(usual.computed-now.computed, usual.computed-resend), ratio(scaled-now.computed, scaled-resend)), 0, 1)
	firsts := max(1-share, 0.1)
	variance := clamp(1.5*(usual.prompt/usual.computed-1), 1, 4)
	return share, math.Sqrt(variance * (firsts/now.requests + firsts*firsts/usual.requests))
}

// A fingerprint is what the smallest prefills say about a span.
type fingerprint struct {
	share    float64 // of finishes that were resends
	expected float64 // extra small prefills if all had been
	unusual  bool    // more small prefills than chance allows
	even     bool    // spread over the block as resends are
}

func (c cacheView) fingerprint(s span) fingerprint {
	usual := &c.baseline.calm
	if !c.baseline.learnt() {
		// An upper bound, since it holds the incident so far.
		usual = &c.firstSeen
	}
	const finishes = firstCount + Role(ComputedPromptSize)
	n, small, tiny := s.count(finishes), s.count(smallPrefills), s.count(tinyPrefills)
	usualSmall, usualTiny := ratio(usual[smallPrefills], usual[finishes]), ratio(usual[tinyPrefills], usual[finishes])
	extra := small - n*usualSmall
	f := fingerprint{expected: n * (c.coverage() - usualSmall)}
	f.share = clamp(ratio(extra, f.expected), 0, 1)

	pooled := ratio(small+usual[smallPrefills], n+usual[finishes])
	f.unusual = extra >= max(4, 3*n*math.Sqrt(pooled*(1-pooled)*(1/n+1/usual[finishes])))

	// A few popular prompts, or short follow-ups, do not spread evenly over the block.
	tinyPart := min(1, tinyPrefill/min(c.block, smallPrefill))
	firsts := n * (1 - f.share)
	resent, resentTiny := small-firsts*usualSmall, tiny-firsts*usualTiny
	f.even = resentTiny > 0.5 && resent-resentTiny > 0.5 &&
		math.Abs(resentTiny-resent*tinyPart) <= 2.5*math.Sqrt(small*tinyPart*(1-tinyPart))
	return f
}

func (f fingerprint) proves() bool { return f.unusual && f.even && f.share >= amplifiedShare }

// share is the best estimate of the share of resends among a span's starts,
// once they are established. Shorter prompts would have shown at the onset, so
// the cheaper of the onset and the usual is a safe cost whatever the length.
func (c cacheView) share(s span) float64 {
	usual := c.firstTry()
	share, _ := c.shareByCost(s, usual)
	if onset := costOf(&c.baseline.onset); onset.requests >= fewRequests/2 {
		onset.computed = min(onset.computed, usual.computed)
		byOnset, _ := c.shareByCost(s, onset.whateverTheLength())
		share = most(share, byOnset)
	}
	return firstKnown(share, c.fingerprint(s).share)
}
