package facts

import (
	"cmp"
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
	"stormtop/metrics/model"
)

// retries is what the witnesses show, and what a storm of them comes to.
type retries struct {
	retry.Evidence
	resent  float64 // share of starts, by the prefix cache
	demand  float64 // first tries a second, in a storm
	exceeds bool
}

// attempts is the calls a second that have lately been offered, retries included.
func (p *pool) attempts() stats.Estimate {
	recent := p.Books.Last(p.Books.Scale.Half())
	return stats.Count(recent.Count(ledger.Offered) / p.Books.Samples).Scale(stats.Ratio(1, recent[ledger.Seconds]))
}

// worstCaller is the one that repeats most, while the log is the witness. Otherwise it is zero.
func (p *pool) worstCaller() metrics.Caller {
	if p.retries.Source != metrics.LoggedRetries || len(p.byCaller) == 0 {
		return metrics.Caller{}
	}
	return p.byCaller[0]
}

// timeout is the callers', in seconds: the hint, or else the log's, or else the common age of hang-ups.
func (p *pool) timeout() float64 {
	if seconds := cmp.Or(p.Hints.ClientTimeout.Seconds(), stats.Or(p.worstCaller().Timeout, 0), p.endings.timeout); seconds > 0 {
		return seconds
	}
	return metrics.Unknown()
}

// mostTries is the attempts after which a call gives up.
func (p *pool) mostTries() float64 {
	switch {
	case p.Hints.ClientAttempts > 0:
		return float64(p.Hints.ClientAttempts)
	case p.retries.Source == metrics.LoggedRetries:
		return stats.Most(2, p.worstCaller().Tries)
	}
	return stats.Most(tuning.Attempts, math.Round(retry.Executions(p.retries.Share.Low)))
}

// weighWitnesses asks every witness of retries. Callers do not time out on a
// pool that keeps up, so only the proxy is heard then.
func (p *pool) weighWitnesses() {
	b, r, seconds := &p.Books, &p.retries, p.Books.Scale.Window
	if !p.congested() { // the window may still hold a storm's retries
		seconds = min(seconds, max(0, b.Now()-p.congestedAt-b.Scale.Interval))
	}
	witnesses := []retry.Witness{retry.ByProxy(b.Now(), seconds, p.executionsAndCalls)}
	r.resent = metrics.Unknown()
	if b.Troubled() {
		if p.byCaller != nil {
			witnesses = append(witnesses, retry.ByLog(p.Log, b, p.logSeesAll))
		}
		witnesses = append(witnesses, retry.ByHints(b, p.Hints.ClientTimeout.Seconds(), float64(p.Hints.ClientAttempts)))
		if !p.shows(metrics.Refusing) { // the cache sees only the attempts that are let in
			cache := p.prefiller().cacheWitness(p.timeout())
			witnesses, r.resent = append(witnesses, cache), cache.Share.Value
		}
	}
	r.Combine(b.Troubled(), 3*b.Scale.Window, witnesses...)
	if !b.Troubled() && p.prefiller().cachesPrompts() {
		r.Visible, r.resent = true, 0
	}
	p.signs[metrics.Retrying] = r.Sign
}

func (p *pool) cachesPrompts() bool { return p.Books.Lifetime[ledger.CachedTokens] > 0 }

func (p *pool) cacheWitness(timeout float64) retry.Witness {
	const usualBlock = 16 // tokens, for a page that does not say
	return retry.PrefixCache{
		Books: &p.Books, Replicas: p.Schedulers(), Block: stats.Or(p.Most(metrics.BlockSize), usualBlock),
		Room: -p.model.Most(func(e *model.Engine) float64 {
			return e.Latest.Values[metrics.KVCapacity] * (e.Latest.Values[metrics.KVUsage] - 1)
		}),
		Censored: p.shows(metrics.TimingOut), Timeout: timeout,
	}.Witness()
}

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
	case p.Front.Mismatch == metrics.ProxySeesMore && p.shows(metrics.Crowded):
		return executions, byAttempts
	}
	return metrics.Unknown(), metrics.Unknown()
}

// weighStorm gives the signs that retries alone keep the pool behind.
func (p *pool) weighStorm() {
	b, r := &p.Books, &p.retries
	p.signs[metrics.Fits], p.signs[metrics.Starved], r.demand, r.exceeds = stats.NoSign, stats.NoSign, metrics.Unknown(), false
	if r.Source == 0 || !p.congested() {
		return
	}
	timeout := stats.Or(p.timeout(), b.Scale.Half()) // a window is two to three typical timeouts
	storm := retry.Storm{Books: b, Witness: r.Witness, Capacity: p.model.Capacity, Timeout: timeout, CallLife: p.mostTries() * timeout, SlowAt: p.slowAt}
	if r.Source == metrics.LoggedRetries {
		storm.Log = p.Log
	}
	r.demand, r.exceeds, p.signs[metrics.Fits] = storm.Weigh()
	// Attempts that stay open are logged a whole queue later. If that has only grown since, today's fare no better.
	if storm.Log != nil && b.Now()-r.Until > timeout+b.Scale.Half() && p.held(b.Now()) >= p.held(r.Until) && p.signs[metrics.Fits] < stats.Proven {
		lines := p.Log.Last(b.Scale.Window)
		storm.Log, storm.Witness = nil, retry.Steady(stats.Share(lines[ledger.Attempts]-lines[ledger.Successes], lines[ledger.Attempts]), p.mostTries(), b.Now())
		if demand, _, fits := storm.Weigh(); fits > p.signs[metrics.Fits] {
			r.demand, r.exceeds, p.signs[metrics.Fits] = demand, false, fits
		}
	}

	w := p.Paired(b.Scale.Window)
	inTime := stats.Count(p.answered(&w)).Scale(stats.Ratio(1, w.Engine[ledger.Seconds]))
	if p.unheard() { // the resends show that callers gave up on a shorter wait than today's
		p.signs[metrics.Starved] = stats.SignOf(p.shows(metrics.Growing), p.signs[metrics.Draining] != stats.Proven)
		return
	}
	p.signs[metrics.Starved] = inTime.Map(func(goodput float64) float64 { return 1 - goodput/r.demand }).Above(tuning.Shortfall)
}
