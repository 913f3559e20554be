package metrics

// late counts a span's finishes that were past the callers' timeout, in a column that has them.
func (p *pool) late(s span, column Role) float64 {
	late := firstKnown(s.count(column), 0)
	if p.quirks&AbortsInHistograms != 0 {
		late -= s.count(abandoned)
	}
	return clamp(late, 0, s.count(Finishes))
}

// goodput is the calls a second that were answered in time over the latest
// seconds. With no timeout given it is an upper bound.
func (p *pool) goodput(seconds, n float64) float64 {
	s := p.ledger.last(seconds)
	goodput := ratio(s.count(Finishes)-p.late(s, lateFinishes), n*s.seconds)
	if p.front.covers() && p.queue.Aftermath {
		// Only in trouble: a proxy counts a stream's success at its start, which is noise otherwise.
		goodput = min(goodput, firstKnown(p.paired(seconds).proxyRate(Successes), goodput))
	}
	return goodput
}

// setOutcomes sets what became of calls and of the tokens spent on them.
func (p *pool) setOutcomes(out *Pool) {
	s, n := &out.Signals, out.Signals[SamplesPerCall]
	shown, paired := p.ledger.last(p.scale.shown), p.paired(p.scale.shown)
	clientsRetry := p.retries.Source == ClientRetries || p.retries.Source == HintedRetries

	s[Goodput] = p.goodput(p.scale.shown, n)
	if Known(shown.count(lateFinishes)) {
		s[LateShare] = ratio(p.late(shown, lateFinishes), shown.count(Finishes))
	}
	window := p.ledger.last(p.scale.window)
	out.LateFinishes = ratio(p.late(window, surelyLate), window.count(Finishes))
	if p.late(window, surelyLate) < 3 {
		out.LateFinishes = 0
	}

	s[WastedShare] = 1 - (1-p.abandonedTokenShare(shown))*(1-firstKnown(s[LateShare], 0))
	switch {
	case p.retries.Source != 0 && !p.queue.Abandoned && !Known(s[LateShare]):
		// Every execution finishes, and at most one for each call is read.
		s[WastedShare] = most(s[WastedShare], 1-ratio(s[CallRate]*n, s[ArrivalRate]))
		if p.retries.Failing && clientsRetry {
			s[Goodput], s[WastedShare] = Unknown(), Unknown()
		}
	case !Known(s[AbandonRate]):
		s[WastedShare] = Unknown()
	}
	s[FailedShare] = p.failedShare(s, paired, clientsRetry)

	out.ProxyRefusals = firstKnown(paired.proxyRate(Refusals), 0)
	if p.front.covers() {
		// Calls that the proxy failed without the engines ever seeing them were refused, whatever it calls them.
		unseen := min(paired.calls(n)-paired.engine.count(offered)/n, paired.proxy(Failures))
		out.ProxyRefusals = most(out.ProxyRefusals, ratio(unseen, paired.engine.seconds))
	}
	if out.ProxyRefusals > 0 {
		s[RefusalRate] = firstKnown(s[RefusalRate], 0) + out.ProxyRefusals
	}
}

// failedShare is the share of calls that end without an answer in time.
func (p *pool) failedShare(s *Signals, paired pairedSpan, clientsRetry bool) float64 {
	if clientsRetry {
		if !p.queue.Abandoned && !Known(s[LateShare]) {
			return Unknown()
		}
		return clamp(1-ratio(s[Goodput], s[CallRate]), 0, 1)
	}

	lost := firstKnown(s[RefusalRate], 0)*s[SamplesPerCall] + firstKnown(s[LateShare]*s[FinishRate], 0)
	ended := firstKnown(s[RefusalRate], 0)*s[SamplesPerCall] + firstKnown(s[AbandonRate], 0) + s[FinishRate]
	// Users who leave a node with room have not been failed.
	if shown := p.ledger.last(p.scale.shown); p.queue.Aftermath && shown.count(abandoned) > strayRequests/2 {
		lost += s[AbandonRate]
	}
	atEngine := ratio(lost, ended)
	if !p.front.covers() {
		return atEngine
	}
	atProxy := ratio(paired.proxy(Failures), paired.proxy(Failures)+paired.proxy(Successes))
	if p.retries.Source == ProxyRetries || paired.proxy(Attempts) > paired.proxy(Calls)+1 {
		return atProxy // an attempt that fails is not yet a call that fails
	}
	// A proxy counts a stream as a success at its headers, however it ends.
	return most(atProxy, atEngine)
}

// abandonedTokenShare is the share of a span's tokens that abandoned requests
// generated. Work in flight blurs the difference of totals, so it is capped by
// what the abandoners could have generated.
func (p *pool) abandonedTokenShare(s span) float64 {
	left, finished := s.count(abandoned), s.count(Finishes)
	switch {
	case !(s.count(OutputTokens) > 0):
		return Unknown()
	case left < 1.5:
		return 0
	case p.quirks&AbortsInHistograms == 0:
		return clamp(1-s.per(sumOf(OutputSize), OutputTokens), 0, ratio(left, left+finished))
	case p.queue.Aftermath:
		// The engine lumps all endings together. Under a timeout, finishers and
		// abandoners get about as long in the batch, so count requests.
		return ratio(left, left+finished)
	}
	return Unknown()
}

// inferTimeout updates the callers' timeout from how long abandoners stayed:
// (HTTP time − time of finished requests) / abandoned, in seconds. It needs a
// standing queue, since users who press stop are no timeouts, and no finisher
// may have stayed longer, as they do when a proxy hedges.
func (p *pool) inferTimeout(n float64) {
	if p.hints.ClientTimeout > 0 {
		p.timeout = p.hints.ClientTimeout.Seconds()
		return
	}
	s := p.ledger.last(p.scale.window)
	left := s.count(abandoned)
	if !p.queue.Abandoned || left < fewRequests/2 || n > 1.05 {
		return
	}
	stayed := ratio(s.count(ResponseSeconds)-s.count(sumOf(RequestTime)), left)
	if p.quirks&AbortsInHistograms != 0 && left > 3*s.count(Finishes) {
		stayed = s.mean(RequestTime)
	}
	if stayed > 0 && !(s.mean(RequestTime) > 1.1*stayed) {
		p.timeout = stayed
	} else if stayed > 0 {
		p.timeout = Unknown()
	}
}
