package facts

import (
	"math"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/congestion"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
	"stormtop/metrics/model"
)

// assess runs the estimators on the latest entry. Each builds on those before it.
func (p *pool) assess() {
	b, sc := &p.Books, p.Books.Scale
	recent, window := p.Paired(sc.Half()), p.Paired(sc.Window)

	p.queue.Update(b, p.sum(func(s *engine) float64 { return s.model.Knee() }))
	p.callers.Update(b, &recent, &window, congestion.Signs{
		Backlog: p.queue.Backlog.On,
		Full:    p.queue.Backlog.On || recent.Engine.Rate(ledger.WaitingArea) >= max(1, tuning.Failing*recent.Engine.Rate(ledger.RunningArea)),
		Overrun: p.attempts().Exceeds(p.capacity),
		AtAge:   p.Histograms[books.Stays].ShareNear(congestion.Stay(&window.Engine), tuning.SameAge, &p.Histograms[metrics.RequestTime]),
	})
	if p.congested() {
		p.congestedAt = b.Now()
	}
	p.followPair()
	if p.slow() {
		p.slowAt = b.Now()
	}
	b.Observe(p.aftermath() || p.callers.TimingOut.On || p.Side == metrics.PrefillSide && p.Other != nil && p.partner.aftermath())

	p.weighWitnesses()
	in := &p.live[0].Latest
	spreads := model.Spreads{Answer: in.Histograms[metrics.OutputSize].Spread(), Prompt: in.Histograms[metrics.PromptSize].Spread()}
	p.mix.Update(b, spreads, b.Troubled() && window.Engine.Any(ledger.Abandoned) > tuning.Strays, b.Troubled() && !p.retries.Visible)
	p.sharedSlots = p.most(func(s *engine) float64 { return s.model.Ceiling() })
	p.capacity = p.totalCapacity()

	if p.retries.Source == 0 || !p.congested() {
		p.loop = retry.Loop{}
		return
	}
	var past retry.Past
	if p.retries.Source == retry.Log && p.Log != nil {
		past = p.Log.Past(b)
	}
	p.loop.Update(b, &p.retries.Witness, retry.Facts{
		Past:     past,
		Capacity: p.capacity, InTime: p.inTime(&window),
		Timeout: stats.Or(p.timeout(), sc.Half()), CallLife: p.callLife(), SlowAt: p.slowAt,
	})
}

func (p *pool) congested() bool { return p.queue.Backlog.On || p.callers.Crowded }

// aftermath reports whether the window still shows congestion.
func (p *pool) aftermath() bool {
	return p.Books.Now()-p.congestedAt <= (1+tuning.Hold)*p.Books.Scale.Window
}

func (p *pool) slow() bool {
	return slices.ContainsFunc(p.live, func(s *engine) bool { return s.model.Slow.On })
}

// attempts is the calls a second that have lately been offered, retries included.
func (p *pool) attempts() stats.Estimate {
	recent := p.Books.Last(p.Books.Scale.Half())
	return stats.Count(recent.Count(ledger.Offered) / p.Books.Samples).Scale(stats.Ratio(1, recent[ledger.Seconds]))
}

// worstCaller is the one that repeats most, while the log is the witness. Otherwise it is zero.
func (p *pool) worstCaller() metrics.Caller {
	if p.retries.Source != retry.Log || len(p.byCaller) == 0 {
		return metrics.Caller{}
	}
	return p.byCaller[0]
}

// timeout is the callers', in seconds.
func (p *pool) timeout() float64 {
	for _, seconds := range [...]float64{p.Hints.ClientTimeout.Seconds(), p.worstCaller().Timeout, p.callers.Timeout} {
		if seconds > 0 {
			return seconds
		}
	}
	return metrics.Unknown()
}

// callLife is the seconds from a call's first try to the end of its last. A
// window is two to three typical timeouts.
func (p *pool) callLife() float64 {
	attempts := float64(p.Hints.ClientAttempts)
	if attempts == 0 && p.retries.Source == retry.Log {
		attempts = stats.Most(2, p.worstCaller().Tries)
	} else if attempts == 0 {
		attempts = stats.Most(tuning.Attempts, math.Round(retry.Executions(p.retries.Share.Low)))
	}
	return attempts * stats.Or(p.timeout(), p.Books.Scale.Half())
}

// weighWitnesses asks every witness of retries. Callers do not time out on a
// pool that keeps up, so only the proxy is heard then.
func (p *pool) weighWitnesses() {
	b, seconds := &p.Books, p.Books.Scale.Window
	if !p.congested() { // the window may still hold a storm's retries
		seconds = min(seconds, max(0, b.Now()-p.congestedAt-b.Scale.Interval))
	}
	proxy := retry.ByProxy(b.Now(), seconds, p.executionsAndCalls)
	if !b.Troubled() {
		p.retries.Combine(b.Clock(), 3*b.Scale.Window, proxy)
		p.retries.Visible, p.resent = p.prefiller().Books.Lifetime[ledger.CachedTokens] > 0, metrics.Unknown()
		if p.retries.Visible {
			p.resent = 0
		}
		return
	}
	cache := p.prefiller().cacheWitness(p.timeout())
	if p.callers.Refused.On { // it sees only the attempts that are let in
		cache = retry.Witness{Share: stats.Absent()}
	}
	log := retry.Witness{Share: stats.Absent()}
	if p.byCaller != nil {
		log = p.Log.Witness(b, p.logSeesAll)
	}
	p.retries.Combine(b.Clock(), 3*b.Scale.Window, proxy, log, retry.ByHints(b, p.Hints.ClientTimeout.Seconds(), float64(p.Hints.ClientAttempts)), cache)
	p.resent = cache.Share.Value
}

func (p *pool) cacheWitness(timeout float64) retry.Witness {
	return retry.PrefixCache{
		Books: &p.Books, Replicas: p.schedulers(),
		Block: stats.Or(p.most(func(s *engine) float64 { return s.Latest.Values[metrics.BlockSize] }), usualBlock),
		Room: -p.most(func(s *engine) float64 {
			return s.Latest.Values[metrics.KVCapacity] * (s.Latest.Values[metrics.KVUsage] - 1)
		}),
		Censored: p.callers.TimingOut.On, Timeout: timeout,
	}.Witness()
}

// usualBlock is the tokens in a prefix-cache block, for a page that does not say.
const usualBlock = 16

// executionsAndCalls counts both between two times. If the proxy also serves
// other engines, its own attempts per call stand in.
func (p *pool) executionsAndCalls(from, to float64) (executions, calls float64) {
	if len(p.Front.Routes) == 0 {
		return metrics.Unknown(), metrics.Unknown()
	}
	from, to = p.Overlap(from, to)
	executions, calls = max(0, p.Books.Change(ledger.Offered, from, to))/p.Books.Samples, p.UncountedCalls(from, to)+p.Released(from, to)
	attempts := 0.0
	for _, r := range p.Front.Routes {
		calls, attempts = calls+r.Ledger.Change(ledger.Calls, from, to), attempts+r.Ledger.Change(ledger.Attempts, from, to)
	}
	calls = max(0, calls)
	byAttempts := executions * stats.Ratio(calls, attempts)
	switch {
	case p.Front.Covers(): // whatever exceeds the proxy's own attempts came from elsewhere
		return executions, stats.Most(calls, byAttempts)
	case p.Front.Mismatch == books.ProxySeesMore && p.callers.Crowded:
		return executions, byAttempts
	}
	return metrics.Unknown(), metrics.Unknown()
}

// unheard reports whether callers resend without hanging up, so that answers
// finish for nobody and no series tells which.
func (p *pool) unheard() bool {
	byClients := p.retries.Source == retry.Cache || p.retries.Source == retry.Log
	return byClients && !p.callers.TimingOut.On && p.Hints.ClientTimeout == 0 && !(p.worstCaller().Timeout > 0)
}

// answered counts a span's calls that were answered in time. Only a log shows those whose callers had resent.
func (p *pool) answered(w *books.Span) float64 {
	answered := p.callers.Tally(&p.Books, w).InTime
	if p.retries.Source == retry.Log && p.Log != nil && !p.callers.TimingOut.On {
		lines := p.Log.Last(w.Engine[ledger.Seconds])
		answered *= stats.Or(min(1, lines.Per(ledger.Successes, ledger.Offered)), 1)
	}
	return answered
}

// inTime is the calls a second that are answered in time.
func (p *pool) inTime(w *books.Span) stats.Estimate {
	if !p.unheard() {
		return stats.Count(p.answered(w)).Scale(stats.Ratio(1, w.Engine[ledger.Seconds]))
	}
	// The resends show that callers gave up on a shorter wait than today's.
	if p.queue.Growing || p.loop.Starved.On && !p.queue.Draining.On {
		return stats.Exactly(0)
	}
	return stats.Absent()
}

// totalCapacity is in calls a second. The engines share one mix, so their errors add up in full.
func (p *pool) totalCapacity() (total stats.Estimate) {
	b := &p.Books
	if p.Side == metrics.PrefillSide {
		return p.prefillCapacity()
	}
	if standing := p.queue.Standing; p.limitedByProxy() && standing >= b.Scale.Half() {
		through := b.Last(min(b.Scale.Window, standing))
		return stats.Around(through.Rate(ledger.OutputTokens)/b.Samples, tuning.StepNoise).Over(p.mix.Answer)
	}
	for _, s := range p.live {
		each := p.capacityOf(s)
		total = stats.Estimate{Value: total.Value + each.Value, Low: total.Low + each.Low, High: total.High + each.High}
	}
	return total
}

// capacityOf takes a replica that has never been full to have the slots of those that have.
func (p *pool) capacityOf(s *engine) stats.Estimate {
	if p.Side == metrics.PrefillSide {
		return p.capacity.Scale(1 / float64(len(p.live)))
	}
	return s.model.Capacity(&p.mix, p.sharedSlots, p.Books.Scale).Scale(1 / p.Books.Samples)
}

func (p *pool) schedulers() float64 {
	return p.sum(func(s *engine) float64 { return float64(max(1, len(s.Latest.Ranks))) })
}
