package metrics

// A resendJudge holds the hysteresis behind the cache's evidence.
type resendJudge struct {
	seen    bool    // resends are established
	since   float64 // when they were
	visible bool    // if there were resends, they would show
}

// judge decides whether the window's starts include resends, and returns their share.
func (j *resendJudge) judge(c cacheView) float64 {
	now := c.ledger.now()
	if !j.seen {
		j.since = now - c.scale.window/2
	}
	switch {
	case !(c.lifetime[CachedTokens] > 0):
		j.seen, j.visible = false, false
	case !c.queue.Aftermath: // callers do not time out on a node that keeps up
		j.seen, j.visible = false, true
	case j.seen:
		j.seen = c.resendsContinue()
	default:
		j.seen, j.visible = c.resendsBegan()
	}

	switch {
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

// resendsBegan reports whether there are resends, and whether any would have shown.
func (c cacheView) resendsBegan() (seen, visible bool) {
	window := c.ledger.last(c.scale.window)
	mark := c.fingerprint(window)
	late := !c.baseline.learnt()
	if mark.proves() || late && c.fingerprint(c.ledger.last(3*c.scale.window)).proves() {
		return true, true
	}
	// If every request finishes, the fingerprint has the last word. If not, the
	// calls that are retried are the long ones, which may never finish.
	if decisive := mark.expected*amplifiedShare >= 3; decisive && !c.queue.Abandoned {
		// After a late start, cached prompts that are not proven resends are not proven harmless.
		return false, !late || window.per(smallPrefills, countOf(ComputedPromptSize)) < amplifiedShare*c.coverage()/2
	}
	if late || mark.unusual && !mark.even {
		return false, false
	}

	// Prompts must be cheaper than in every group that holds no retries. A new
	// mix of prompts shows at the onset and among finishers; resends do not.
	const enoughStarts = 50
	starts := c.ledger.last(c.scale.window * clamp(firstKnown(ratio(enoughStarts, window.count(Starts)), 1), 1, 3))
	cheaperThan := func(cost promptCost) bool {
		share, stdErr := c.shareByCost(starts, cost)
		return share >= max(amplifiedShare, 3*stdErr)
	}
	onset, finishers := costOf(&c.baseline.onset), c.plainFinishers(0)
	seen = cheaperThan(c.firstTry()) && cheaperThan(onset) && (!(finishers.requests >= fewRequests/4) || cheaperThan(finishers))
	return seen, onset.computed > 2*c.resendCost()
}

// resendsContinue holds established resends on weaker evidence.
func (c cacheView) resendsContinue() bool {
	const held = 0.75 * amplifiedShare
	window := c.ledger.last(c.scale.window)
	mark := c.fingerprint(window)
	if mark.share >= held && mark.unusual {
		return true
	}
	share := c.share(window)
	if finishers := c.plainFinishers(0); finishers.requests >= fewRequests {
		againstFinishers, _ := c.shareByCost(window, finishers.whateverTheLength())
		share = least(share, againstFinishers)
	}
	refuted := !c.queue.Abandoned && mark.expected*share >= fewRequests && mark.share < held/3
	return share >= held && !refuted
}
