package metrics

import (
	"math"
	"time"
)

// Retries is the evidence that calls run more than once.
type Retries struct {
	Source  RetrySource
	Counted bool    // by a proxy that sees the same traffic as the engines
	Ratio   float64 // executions per call; unknown if retries could not be seen
	Visible bool    // if clients retried, it would show

	Age time.Duration // of the cache's evidence, if that is too old to describe the present

	Demand   float64 // first tries a second
	Fits     bool    // first tries alone would fit, and have for longer than a call keeps retrying
	Exceeds  bool    // first tries alone are more than the pool can serve
	Failing  bool    // goodput is far below demand
	Draining bool    // attempts have fallen below capacity and the queue is going down
}

// A RetrySource is who is seen to retry. The zero value is nobody.
type RetrySource uint8

// The sources.
const (
	ProxyRetries  RetrySource = iota + 1
	ClientRetries             // seen in the prefix cache
	HintedRetries             // follow from the user's hints and the timeouts that are seen
)

const (
	// amplified is the executions per call above which retries drive the load.
	// The usual retry budgets, of 10% and 20%, stay under it.
	amplified = 1.25
	// Established retries are held down to this.
	stillAmplified = 1.15
	// So many requests may be counted on one page or series and not yet on another.
	strayRequests = 4
	// A ratio is cut off here, since it soars when the window holds few first tries.
	mostExecutions = 10
)

// A retryJudge holds the hysteresis behind Retries.
type retryJudge struct {
	Retries
	resends resendJudge
	hinted  float64 // executions per call, from the hints
}

// judge weighs the three kinds of evidence. Each is a lower bound and they may
// count the same retries, so it takes the largest and never their product.
func (j *retryJudge) judge(p *pool, out *Pool) {
	s, n := &out.Signals, out.Signals[SamplesPerCall]
	threshold := amplified
	if j.Source != 0 {
		threshold = stillAmplified
	}

	// After congestion, the window still holds its retries. With room to spare there is no hurry.
	seconds, shortest := p.scale.window, p.scale.service
	if !p.queue.Congested() {
		seconds, shortest = min(seconds, max(0, p.ledger.now()-p.queue.congestedAt-p.scale.interval)), p.scale.window/2
	}
	paired := p.paired(seconds)
	byProxy, extra := p.proxyRatio(paired, n)
	proxyRetries := byProxy >= threshold && extra > strayRequests && paired.engine.seconds >= shortest*0.99

	s[ResentShare] = j.resends.judge(p.cache())
	byCache := min(1/(1-s[ResentShare]), mostExecutions)
	// Clients may retry on top of the proxy. Compare the two on the same requests.
	proxyThen, _ := p.proxyRatio(p.pairedUntil(p.headArrival(), seconds), n)
	clientsToo := byCache > 1.5*most(byProxy, proxyThen)
	j.hinted = p.hintedRatio()

	j.Source, j.Counted, j.Ratio, j.Age = 0, false, most(byProxy, byCache), 0
	j.Visible = j.resends.visible || p.hints.ClientAttempts > 0 && p.hints.ClientTimeout > 0
	switch {
	case proxyRetries && (p.front.covers() || p.queue.Abandoned) && !clientsToo:
		j.Source, j.Counted, j.Ratio = ProxyRetries, p.front.covers(), byProxy
	case j.hinted >= threshold:
		j.Source, j.Ratio = HintedRetries, j.hinted
	case j.resends.seen:
		j.Source, j.Ratio = ClientRetries, byCache
		if age := p.ledger.now() - firstKnown(p.headArrival(), p.ledger.start()-p.scale.window); age > p.scale.window {
			j.Age = duration(most(age, s[QueueWait]))
		}
	}
	j.setCallRates(p, s)
}

// headArrival is when the request now leaving the queue arrived, under first
// come, first served. It is unknown if that was before the record begins.
func (p *pool) headArrival() float64 { return p.ledger.when(offered, p.ledger.level(served)) }

// proxyRatio is the executions per call that the proxy causes, and how many
// more executions than calls that makes. If the proxy also serves other
// engines, its own attempts per call stand in.
func (p *pool) proxyRatio(w pairedSpan, n float64) (perCall, extra float64) {
	executions, calls := w.engine.count(arrived)/n, w.calls(n)
	switch {
	case p.front.mismatch == proxySeesMore:
		executions, calls = w.proxy(Attempts), w.proxy(Calls)
	case !p.front.covers():
		return Unknown(), Unknown()
	}
	// Whatever exceeds the proxy's own attempts came from elsewhere.
	perCall = min(ratio(executions, calls), firstKnown(ratio(w.proxy(Attempts), w.proxy(Calls)), mostExecutions))
	return min(perCall, mostExecutions), executions - calls
}

// hintedRatio is 1 + f + … + f^(k−1), for k attempts of which a share f time
// out. Retries trail their timeouts, so f is the lesser of now and one call's life ago.
func (p *pool) hintedRatio() float64 {
	attempts, timeout := float64(p.hints.ClientAttempts), p.hints.ClientTimeout.Seconds()
	now := p.ledger.now()
	earlier := now - (attempts-1)*timeout
	if attempts < 2 || timeout == 0 || !p.queue.Congested() {
		return Unknown()
	}
	timedOut := func(end float64) float64 {
		s := p.ledger.between(end-p.scale.window, max(end, p.ledger.start()+p.scale.part(0.5)))
		left := firstKnown(s.count(abandoned), 0)
		return ratio(left+p.late(s, lateFinishes), left+s.count(Finishes))
	}
	f := clamp(min(timedOut(now), timedOut(earlier)), 0, 0.999)
	return (1 - math.Pow(f, attempts)) / (1 - f)
}

func (j *retryJudge) setCallRates(p *pool, s *Signals) {
	n := s[SamplesPerCall]
	shown := p.paired(p.scale.shown)
	executions := p.ledger.last(p.scale.shown).rate(offered)/n + firstKnown(s[RefusalRate], 0)

	s[AttemptsPerCall] = ratio(shown.proxy(Attempts), shown.proxy(Calls))
	if p.front.covers() {
		s[LostBeforeEngine] = max(0, n*shown.proxyRate(Attempts)-shown.engine.rate(arrived))
	}
	switch {
	case j.Source == ClientRetries || j.Source == HintedRetries:
		s[ExecutionsPerCall], s[CallRate] = j.Ratio, executions/j.Ratio
	case p.front.covers():
		s[ExecutionsPerCall] = ratio(shown.engine.count(arrived)/n, shown.calls(n))
		s[CallRate] = shown.proxyRate(Calls)
	case j.Source == ProxyRetries: // the ratio is withheld, since the proxy's calls are not this pool's
		s[CallRate] = executions / j.Ratio
	case len(p.front.routes) > 0:
		if j.Visible {
			s[CallRate] = executions
		}
	case j.resends.visible:
		s[ExecutionsPerCall], s[CallRate] = 1, executions
	case !p.queue.Aftermath || j.Visible:
		s[CallRate] = executions
	}
}
