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

// A resendJudge holds the hysteresis behind the cache's evidence.
type resendJudge struct {
	seen    bool    // resends are established
	since   float64 // when they were
	visible bool    // if there were resends, they would show
}

// A promptCost is what a first try costs the prefix cache.
type promptCost struct {
	computed, prompt float64 // mean tokens
	requests         float64 // that the means rest on
}

func costOf(r *row) promptCost {
	return promptCost{ratio(computedTokens(r), r[Starts]), ratio(r[PromptTokens], r[Starts]), r[Starts]}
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

// firstTry is what a first try costs. That is the usual cost, unless recent
// finishes that were no resends plainly cost more, as when failing
// conversations stop getting follow-ups. After a late start it is theirs or the
// lifetime's, whichever makes retries look fewer.
func (c cacheView) firstTry() promptCost {
	withoutResends := func(r *row) promptCost {
		resends := r[smallPrefills] / c.coverage()
		firsts := r[countOf(ComputedPromptSize)] - resends
		return promptCost{ratio(r[sumOf(ComputedPromptSize)]-resends*c.resendCost(), firsts), r.mean(PromptSize), firsts}
	}
	since := max(c.ledger.now()-4*c.scale.window, firstKnown(c.baseline.troubledAt+c.scale.window, 0))
	lately := c.ledger.between(min(since, c.ledger.now()), c.ledger.now()).changes()
	recent := withoutResends(&lately)
	enough := recent.requests >= fewRequests/2

	if c.baseline.learnt() {
		usual := costOf(&c.baseline.calm)
		// Popular prompts are among the usual first tries, but look like resends here.
		plain := withoutResends(&c.baseline.calm)
		if growth := recent.computed / plain.computed; enough && growth > 1+1/countError(recent.requests) {
			return promptCost{usual.computed * growth, recent.prompt, recent.requests}
		}
		return usual
	}
	if lifetime := withoutResends(&c.lifetime); !enough || lifetime.computed < recent.computed {
		return lifetime
	}
	return recent
}

// shareByCost is the share of a span's starts that were resends, with its standard error:
//
//	share = (usual − now) / (usual − a resend's)
//
// in tokens computed for each start, and again for each prompt token. Shorter
// prompts fool the first and longer conversations the second, so it takes the lesser.
// The error assumes that prompt costs vary by as much as their mean.
func (c cacheView) shareByCost(s span, usual promptCost) (share, stdErr float64) {
	changes := s.changes()
	now, resend := costOf(&changes), c.resendCost()
	if !Known(changes[CachedTokens]) || !(usual.computed > 2*resend) {
		return Unknown(), Unknown()
	}
	scaled := usual.computed * now.prompt / usual.prompt
	share = clamp(min(ratio(usual.computed-now.computed, usual.computed-resend), ratio(scaled-now.computed, scaled-resend)), 0, 1)
	firsts := max(1-share, 0.1)
	return share, math.Sqrt(firsts/now.requests + firsts*firsts/usual.requests)
}

// A fingerprint is what the smallest prefills say about a span.
type fingerprint struct {
	share    float64 // of finishes that were resends
	expected float64 // extra small prefills if all had been
	proves   bool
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
	beyondChance := extra >= max(4, 3*n*math.Sqrt(pooled*(1-pooled)*(1/n+1/usual[finishes])))

	// A few popular prompts, or short follow-ups, do not spread evenly over the block.
	tinyPart := min(1, tinyPrefill/min(c.block, smallPrefill))
	firsts := n * (1 - f.share)
	resent, resentTiny := small-firsts*usualSmall, tiny-firsts*usualTiny
	even := resentTiny > 0.5 && resent-resentTiny > 0.5 &&
		math.Abs(resentTiny-resent*tinyPart) <= 2.5*math.Sqrt(small*tinyPart*(1-tinyPart))

	f.proves = beyondChance && even && f.share >= amplifiedShare
	return f
}

// share is the best estimate of the share of resends among a span's starts.
func (c cacheView) share(s span) float64 {
	share, _ := c.shareByCost(s, c.firstTry())
	return firstKnown(share, c.fingerprint(s).share)
}

// judge decides whether the window's starts include resends, and returns their share.
func (j *resendJudge) judge(c cacheView) float64 {
	window := c.ledger.last(c.scale.window)
	share, stdErr := c.shareByCost(window, c.firstTry())
	mark := c.fingerprint(window)
	cacheWorks := c.lifetime[CachedTokens] > 0

	// Finishers are more often first tries, so expect only half as many resends among them.
	wouldShow := mark.expected * most(share, amplifiedShare) / 2

	if !j.seen {
		j.since = c.ledger.now() - c.scale.window/2
	}
	switch {
	case !cacheWorks:
		j.seen, j.visible = false, false
	case !c.queue.Aftermath: // callers do not time out on a node that keeps up
		j.seen, j.visible = false, true
	case j.seen:
		refuted := wouldShow >= 12 && mark.share < amplifiedShare/4
		j.seen = most(share, mark.share) >= amplifiedShare*0.75 && !refuted
	case mark.proves, !c.baseline.learnt() && c.fingerprint(c.ledger.last(3*c.scale.window)).proves:
		j.seen, j.visible = true, true
	case wouldShow >= 5:
		// After a late start, cached prompts that are not proven resends are not proven harmless.
		j.visible = c.baseline.learnt() || window.count(smallPrefills) < wouldShow
	default:
		// A new mix of prompts shows as soon as the load rises; resends come only a timeout later.
		sinceOnset, onsetErr := c.shareByCost(window, costOf(&c.baseline.onset))
		j.visible = Known(sinceOnset)
		j.seen = share >= max(amplifiedShare, 3*stdErr) && sinceOnset >= max(amplifiedShare, 3*onsetErr)
	}

	switch now := c.ledger.now(); {
	case j.seen:
		// Behind a long queue, one window of starts is a few seconds of arrivals,
		// whose mix of first tries and retries swings with the trigger's echoes.
		age := now - firstKnown(c.headArrival(), c.ledger.start())
		return c.share(c.ledger.last(max(c.scale.window, min(2*age, now-j.since))))
	case j.visible:
		return 0
	}
	return Unknown()
}
