package metrics

import (
	"cmp"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/callers"
	"stormtop/metrics/internal/ledger"
)

// An accessLog keeps the books of one log, or of the node's sockets, and of its callers.
type accessLog struct {
	callers.Log
	kind    string
	sockets bool
	callers []*loggedCaller
}

func newAccessLog(target string) *accessLog {
	if target == "sockets:" {
		return &accessLog{kind: "the table of sockets", sockets: true}
	}
	return &accessLog{kind: "the access log"}
}

type loggedCaller struct {
	CallerTotals
	totals ledger.Row
	ledger ledger.Ledger
}

// pastOfLog is the seconds of a log that are kept until it has a pool, whose horizon may be longer.
const pastOfLog = 600

func (l *accessLog) take(in []CallerTotals, now float64, sc ledger.Scale) {
	if now <= l.Now() {
		return
	}
	var sum ledger.Row
	kept := make([]*loggedCaller, len(in))
	for i, t := range in {
		if at := slices.IndexFunc(l.callers, func(c *loggedCaller) bool { return c.Name == t.Name }); at >= 0 && t.Attempts >= l.callers[at].Attempts {
			kept[i] = l.callers[at]
		} else {
			kept[i] = &loggedCaller{}
		}
		var reading ledger.Row
		reading[ledger.Attempts], reading[ledger.Calls], reading[ledger.Successes] = t.Attempts, t.Attempts-t.Resends, t.Answered
		reading[ledger.Offered], reading[ledger.Resent], reading[ledger.ResponseSeconds] = t.Attempts-t.Refused, t.Resends-t.RefusedResends, t.Seconds
		reading[ledger.Failures] = t.GivenUp

		c := kept[i]
		if l.Len() == 0 {
			c.totals = reading
		} else if c.ledger.Len() == 0 { // a newcomer's totals start from nothing
			c.ledger.Add(l.Now(), &ledger.Row{}, sc.Window, serverLines)
		}
		entry := c.totals.Advance(&reading)
		c.CallerTotals = t
		c.ledger.Add(now, &entry, 2*sc.Window, 4*serverLines)
		for column, increase := range entry {
			sum[column] += increase
		}
	}
	l.callers = kept
	l.Enter(now, &sum, max(sc.Horizon, pastOfLog), poolLines)
}

// bindLogs gives the busiest log to the busiest pool. A log names no model.
func (t *Tracker) bindLogs() {
	var busiest *accessLog
	for _, s := range t.sources {
		if s.log != nil && !s.Stale && (busiest == nil || s.log.Total(ledger.Attempts) > busiest.Total(ledger.Attempts)) {
			busiest = s.log
		}
	}
	for _, p := range t.pools {
		p.log = nil
	}
	if busiest != nil && len(t.pools) > 0 {
		arrived := func(p *pool) float64 {
			span := p.books.Last(p.books.Scale.Horizon)
			return stats.Or(span.Rate(ledger.Arrived), 0)
		}
		p := slices.MaxFunc(t.pools, func(a, b *pool) int { return cmp.Compare(arrived(a), arrived(b)) })
		if !p.facesCallers() {
			p = p.other
		}
		p.log, p.otherLogs = busiest, nil
		for _, s := range t.sources {
			if s.log != nil && !s.Stale && s.log != busiest && !s.log.sockets {
				p.otherLogs = append(p.otherLogs, s.Target)
			}
		}
	}
}

func (t *Tracker) loggedPool() *pool {
	if at := slices.IndexFunc(t.pools, func(p *pool) bool { return p.log != nil }); at >= 0 {
		return t.pools[at]
	}
	return nil
}

// logStopped reports whether the engines end requests of which the log shows none, even after a proxy's usual flush.
func (p *pool) logStopped() bool {
	seconds := max(p.books.Scale.Half(), 2*tuning.LongestPause)
	lines, engines := p.log.Last(seconds), p.books.Last(seconds)
	return lines[ledger.Attempts] == 0 && engines.Ended() >= tuning.Few && engines[ledger.Seconds] > 0.99*seconds
}

// logged reports whether there is a log that keeps up, and is not mostly about other engines.
func (p *pool) logged() bool {
	if p.log == nil || p.logStopped() {
		return false
	}
	lines, engines := p.log.Between(p.books.Start(), p.books.Now()), p.books.Last(p.books.Scale.Horizon)
	return !(lines[ledger.Offered] > tuning.Mismatch*(engines.Ended()+engines.Held())/p.books.Samples+tuning.Few)
}

// describe gives the callers that were active in the latest seconds, the one with most repeats first.
func (l *accessLog) describe(seconds float64) (all []Caller, seesAll bool) {
	var lines, unseen float64
	for _, c := range l.callers {
		w := c.ledger.Last(seconds)
		if !(w[ledger.Attempts] > 0 || c.Waiting > 0 && w[ledger.Seconds] > 0) {
			continue
		}
		out := Caller{
			Name: c.Name, Unnamed: c.Unnamed, Counts: c.Counts, Uncounted: c.Uncounted, Timeout: Unknown(), Tries: Unknown(), Waiting: Unknown(),
			Attempts: w.Rate(ledger.Attempts), Refused: w.Rate(ledger.Attempts) - w.Rate(ledger.Offered),
			Calls: Unknown(), GivenUp: Unknown(), ExecutionsPerCall: Unknown(), FailedShare: 1 - min(1, w.Per(ledger.Successes, ledger.Attempts)),
		}
		if l.sockets {
			out.Waiting = c.Waiting
		}
		if c.Timeout > 0 {
			out.Timeout = c.Timeout
		}
		if lines += w[ledger.Attempts]; c.Matchable {
			firstTries := max(1, w[ledger.Offered]-w[ledger.Resent])
			out.Calls, out.Tries, out.ExecutionsPerCall = w.Rate(ledger.Calls), c.Tries, stats.Clamp(w[ledger.Offered]/firstTries, 1, max(1, c.Tries))
			out.FailedShare, out.GivenUp = callers.FailedShare(&w), w[ledger.Failures]/w[ledger.Seconds]
			if callers.Refusing(&w) {
				out.GivenUp = out.Calls - w.Rate(ledger.Successes)
			}
		} else {
			unseen += w[ledger.Attempts]
		}
		all = append(all, out)
	}
	slices.SortStableFunc(all, func(a, b Caller) int {
		return cmp.Or(cmp.Compare(stats.Or(b.Repeats(), 0), stats.Or(a.Repeats(), 0)), cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Attempts, a.Attempts))
	})
	return all, unseen < tuning.Failing*lines
}
