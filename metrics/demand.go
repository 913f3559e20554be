package metrics

import "math"

// A demand is a count of first tries, in calls, that arrived over some seconds.
type demand struct {
	calls, seconds float64
	noise          float64 // its standard error over that of an exact count
}

func (d demand) rate() float64 { return ratio(d.calls, d.seconds) }

// stdErr is the standard error of the rate, were it exactly the capacity.
func (d demand) stdErr(capacity float64) float64 {
	return d.noise * countError(capacity*d.seconds) / d.seconds
}

// oneSided95 is the standard errors by which demand must be under capacity.
const oneSided95 = 1.645

// usualAttempts is the tries a call that the OpenAI SDKs and most gateways make.
const usualAttempts = 3

// judgeDemand separates a loop from a storm: whether first tries alone would
// fit, and whether callers still get nothing.
func (j *retryJudge) judgeDemand(p *pool, out *Pool) {
	s, sc := &out.Signals, p.scale
	n, low := s[SamplesPerCall], s[CapacityLow]
	capacity := firstKnown(s[Capacity], low)
	fitted, failed := j.Fits, j.Failing
	j.Fits, j.Exceeds, j.Failing, j.Demand = false, false, false, s[CallRate]

	attempts := p.ledger.last(sc.part(0.5)).rate(offered) / n
	j.Draining = p.queue.Trend == Draining && attempts < capacity
	if j.Source == 0 || !p.queue.Congested() {
		return
	}

	// Evidence from the cache is about the requests that start now, which arrived a queue ago.
	now := p.ledger.now()
	end := now
	if j.Source == ClientRetries {
		end = p.headArrival()
	}
	// Calls must have fitted for so long that the trigger's own retries are over.
	half := sc.part(0.5)
	settling := p.retryHorizon() + half
	shortest := max(half, settling-(now-end))
	tries := func(end, seconds float64) demand { return j.firstTries(p, end, seconds, n) }

	recent, latest := tries(end, sc.window), tries(end, half)
	j.Demand = recent.rate()
	j.Exceeds = latest.rate() > capacity && recent.rate()-2*recent.stdErr(capacity) > s[CapacityHigh]
	if j.Source == ClientRetries {
		// The cache can miss retries, which would make first tries look too many.
		j.Exceeds = j.Exceeds && j.Age == 0 && attempts/usualAttempts > capacity
	}

	// Longer spans have less noise, but none may reach back into the calm before.
	for _, stretch := range [...]float64{1, 1.25, 1.6, 2.25, 3.5} {
		if !(end-shortest*stretch >= max(p.ledger.start(), p.baseline.troubledAt)) {
			break
		}
		d := tries(end, shortest*stretch)
		margin := oneSided95 * math.Hypot(d.stdErr(capacity), (capacity-low)/2)
		if d.rate()+margin < capacity || fitted && d.rate() < capacity {
			j.Fits, j.Demand = true, d.rate()
			break
		}
	}

	newSurge := latest.rate() > capacity+3*latest.stdErr(capacity) || p.attemptsRoseSince(end)
	j.Fits = j.Fits && !newSurge && !j.Exceeds
	if !fitted {
		// The surge's tail, or a slow spell, must not hide inside the span's average.
		// A storm lowers the token rate too, but that is the loop itself and no trigger.
		slowest := capacity
		if now-p.slowAt < settling {
			slowest *= min(1, p.slowestTokenRate(settling)/p.ledger.last(half).rate(OutputTokens))
		}
		triggerOver := tries(end-shortest+half/2, half/2).rate() < capacity && j.Demand < slowest
		// Attempts near capacity mean that it is healing, or that a cap upstream hides the demand.
		overloads := min(attempts, p.ledger.last(sc.window).rate(offered)/n) > capacity*stillAmplified
		j.Fits = j.Fits && triggerOver && overloads
	}
	j.Failing = j.callersFail(p, n, failed)
}

// firstTries counts the first tries among the calls that arrived in the seconds before end.
func (j *retryJudge) firstTries(p *pool, end, seconds, n float64) demand {
	arrivals := p.ledger.between(end-seconds, end)
	attempts := arrivals.count(offered) / n
	switch {
	case j.Source == ClientRetries:
		// First come, first served: find when these arrivals left the queue.
		starts := p.ledger.between(p.ledger.when(served, arrivals.from.value(offered)), p.ledger.when(served, arrivals.to.value(offered)))
		return demand{attempts * (1 - p.cache().share(starts)), arrivals.seconds, 1.25}
	case j.Source == HintedRetries:
		return demand{attempts / j.hinted, arrivals.seconds, 1}
	case j.Counted:
		w := p.pairedUntil(end, seconds)
		return demand{w.calls(n) - firstKnown(w.proxy(Refusals), 0), w.engine.seconds, 1}
	}
	perCall, _ := p.proxyRatio(p.pairedUntil(end, seconds), n)
	return demand{attempts / perCall, arrivals.seconds, 1.25}
}

// retryHorizon is how long one call keeps retrying, in seconds. With no known
// timeout it is a window, which is two to three typical timeouts.
func (p *pool) retryHorizon() float64 {
	attempts := float64(p.hints.ClientAttempts)
	if attempts == 0 {
		attempts = clamp(math.Round(firstKnown(p.retries.Ratio, 0)), usualAttempts, 5)
	}
	return firstKnown(attempts*p.timeout, p.scale.window)
}

// slowestTokenRate is the lowest output rate of any half window in the latest seconds.
func (p *pool) slowestTokenRate(seconds float64) float64 {
	now, step := p.ledger.now(), p.scale.part(0.5)
	slowest, seconds := Unknown(), min(seconds, now-p.ledger.start())
	for back := 0.0; back == 0 || back+step <= seconds*1.01; back += step / 2 {
		slowest = least(slowest, p.ledger.between(now-back-step, now-back).rate(OutputTokens))
	}
	return slowest
}

// attemptsRoseSince reports whether attempts are well above their lowest since
// a time, in which case what was learnt about first tries then is out of date.
func (p *pool) attemptsRoseSince(since float64) bool {
	window := p.scale.window
	now := p.ledger.last(window).count(offered)
	for end := p.ledger.now() - window; end >= since; end -= window / 2 {
		then := p.ledger.between(end-window, end).count(offered)
		// A call's attempts come together, which triples the variance.
		if now-then > 2.5*countError(3*(now+then)) {
			return true
		}
	}
	return false
}

// callersFail reports whether goodput is far below demand.
func (j *retryJudge) callersFail(p *pool, n float64, already bool) bool {
	if j.Source == ClientRetries && !p.queue.Abandoned && p.hints.ClientTimeout == 0 {
		// Nobody closes, so every request finishes. But the resends show that
		// callers gave up on a shorter wait than today's.
		return p.queue.Trend == Growing || already && p.queue.Trend != Draining
	}
	window, lately := p.goodput(p.scale.window, n), p.goodput(p.scale.part(0.5), n)
	if already {
		return window < 0.75*j.Demand
	}
	return max(window, lately) < j.Demand/2
}
