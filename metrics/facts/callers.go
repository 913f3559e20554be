package facts

import (
	"cmp"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

// nameCallers prefers an access log, and then a gateway's names to the sockets' addresses, unless only those show who it is.
func (p *pool) nameCallers() []metrics.Caller {
	if !p.Books.Troubled() {
		p.namedBy = nil
	}
	if p.namedBy != nil && p.namedBy.Gateway && p.GatewayLog == nil { // one culprit must not get a second name while the gateway restarts
		return nil
	}
	if !p.Believes(p.GatewayLog) || p.byCaller != nil && !p.Log.Sockets() {
		return p.byCaller
	}
	named, _ := p.describeCallers(p.GatewayLog)
	switch {
	case p.namedBy != nil || !p.Books.Troubled():
	case len(named) > 1 && named[0].Rise > tuning.Slow:
		p.namedBy = p.GatewayLog
	case len(p.byCaller) > 1 && p.byCaller[0].Resends():
		p.namedBy = p.Log
	}
	if p.byCaller != nil && (p.namedBy == p.Log || len(named) < 2) {
		return p.byCaller
	}
	return named
}

// describeCallers gives those that were active in the window: first any who resend, and then by the load that they added.
func (p *pool) describeCallers(l *books.Log) (all []metrics.Caller, seesAll bool) {
	seconds, usual := p.Books.Scale.Shown, p.usualShare[l.Target]
	total := l.Last(seconds)
	var before ledger.Row
	for _, c := range l.Callers {
		for column, count := range c.Before {
			before[column] += count
		}
	}
	var lines, unseen float64
	for _, c := range l.Callers {
		w := c.Ledger.Last(seconds)
		if !(w[ledger.Attempts] > 0 || c.Waiting > 0 && w[ledger.Seconds] > 0) {
			continue
		}
		out := metrics.Caller{
			Name: c.Name, Key: c.Key, Unnamed: c.Unnamed, Counts: c.Counts, Uncounted: c.Uncounted, Timeout: metrics.Unknown(), Tries: metrics.Unknown(), Waiting: metrics.Unknown(),
			Attempts: w.Rate(ledger.Attempts), Refused: w.Rate(ledger.Attempts) - w.Rate(ledger.Offered),
			Calls: metrics.Unknown(), GivenUp: metrics.Unknown(), ExecutionsPerCall: metrics.Unknown(), FailedShare: 1 - min(1, w.Per(ledger.Successes, ledger.Attempts)),
		}
		switch out.Share = p.timeShare(&w, &total); {
		case usual != nil && p.Books.Learnt(): // what passed for calm may have been the trouble
			out.Rise = out.Share - usual[c.Name]
		case before[ledger.Offered] > 0:
			out.Rise = p.riseOverLifetime(&w, &total, &c.Before, &before)
		default: // after a late start
			out.Rise = out.Share - stats.Ratio(w[ledger.Offered], total[ledger.Offered])
		}
		if l.Sockets() {
			out.Waiting = c.Waiting
		}
		if c.Timeout > 0 {
			out.Timeout = c.Timeout
		}
		if lines += w[ledger.Attempts]; c.Matchable {
			firstTries := max(1, w[ledger.Offered]-w[ledger.Resent])
			out.Calls, out.Tries, out.ExecutionsPerCall = w.Rate(ledger.Calls), c.Tries, stats.Clamp(w[ledger.Offered]/firstTries, 1, max(1, c.Tries))
			out.FailedShare, out.GivenUp = books.FailedShare(&w), w[ledger.Failures]/w[ledger.Seconds]
			if books.Refusing(&w) {
				out.GivenUp = out.Calls - w.Rate(ledger.Successes)
			}
		} else {
			unseen += w[ledger.Attempts]
		}
		all = append(all, out)
	}
	resent := func(c metrics.Caller) float64 {
		if c.Resends() || p.retries.Source == metrics.LoggedRetries {
			return stats.Or(c.Repeats(), 0)
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b metrics.Caller) int {
		byLoad := cmp.Compare(b.Share, a.Share)
		if p.Books.Troubled() {
			byLoad = cmp.Compare(b.Rise, a.Rise)
		}
		return cmp.Or(cmp.Compare(resent(b), resent(a)), cmp.Compare(b.Waiting, a.Waiting), byLoad)
	})
	p.learnShares(l.Target, all)
	return all, unseen < tuning.Failing*lines
}

// timeShare is a caller's part of the engines' time. Prefill's is shared out by the size of requests, and decoding's by how long they stayed.
func (p *pool) timeShare(own, all *ledger.Row) float64 {
	part := func(c ledger.Column) float64 { return min(1, stats.Ratio(own[c], all[c])) }
	onPrefill := stats.Or(p.model.Sum((*model.Engine).PrefillShare)/float64(len(p.Usable)), 0)
	byStay := stats.Or(part(ledger.ResponseSeconds), part(ledger.Offered))
	return onPrefill*stats.Or(part(ledger.PromptTokens), byStay) + (1-onPrefill)*byStay
}

// riseOverLifetime is the part of the load that a caller has added, if the others send as they used to:
//
//	1 − (1 − its share now) / (1 − its share of a gateway's lifetime)
//
// That lifetime holds the incident too. A victim's time rises as the culprit's calls are cut short, so its calls must have risen as well.
func (p *pool) riseOverLifetime(own, all, ownBefore, allBefore *ledger.Row) float64 {
	calls := all[ledger.Offered]
	if stats.Share(own[ledger.Offered], calls).Low < ownBefore[ledger.Offered]/allBefore[ledger.Offered] {
		return 0
	}
	return max(0, stats.Or(1-(1-stats.Share(p.timeShare(own, all)*calls, calls).Low)/(1-p.timeShare(ownBefore, allBefore)), 0))
}

// learnShares keeps each caller's usual share, which fades as the calm baseline does.
func (p *pool) learnShares(log string, all []metrics.Caller) {
	b := &p.Books
	if b.Troubled() || !b.Learnt() || !p.Entered() {
		return
	}
	was, usual, step := p.usualShare[log], make(map[string]float64, len(all)), min(1, p.Entry[ledger.Seconds]/b.Calm[ledger.Seconds])
	for _, c := range all {
		if usual[c.Name] = stats.Or(c.Share, 0); was != nil {
			usual[c.Name] = was[c.Name] + step*stats.Or(c.Share-was[c.Name], 0)
		}
	}
	p.usualShare[log] = usual
}
