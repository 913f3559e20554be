package books

import (
	"cmp"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Log keeps the books of one log, or of the node's sockets, and of its callers.
type Log struct {
	Lines
	Target  string
	Entry   ledger.Row // what this round added
	Callers []*Caller
}

// Sockets reports whether it is the table of sockets.
func (l *Log) Sockets() bool { return l.Target == "sockets:" }

// A Caller is the books of one name in a log.
type Caller struct {
	metrics.CallerTotals
	Totals ledger.Row
	Ledger ledger.Ledger
}

// pastOfLog is the seconds of a log that are kept until it has a pool, whose horizon may be longer.
const pastOfLog = 600

func (l *Log) take(in []metrics.CallerTotals, now float64, sc ledger.Scale) {
	if now <= l.Now() {
		return
	}
	var sum ledger.Row
	kept := make([]*Caller, len(in))
	for i, t := range in {
		if at := slices.IndexFunc(l.Callers, func(c *Caller) bool { return c.Name == t.Name }); at >= 0 && t.Attempts >= l.Callers[at].Attempts {
			kept[i] = l.Callers[at]
		} else {
			kept[i] = &Caller{}
		}
		var reading ledger.Row
		reading[ledger.Attempts], reading[ledger.Calls], reading[ledger.Successes] = t.Attempts, t.Attempts-t.Resends, t.Answered
		reading[ledger.Offered], reading[ledger.Resent], reading[ledger.ResponseSeconds] = t.Attempts-t.Refused, t.Resends-t.RefusedResends, t.Seconds
		reading[ledger.Failures] = t.GivenUp

		c := kept[i]
		if l.Len() == 0 {
			c.Totals = reading
		} else if c.Ledger.Len() == 0 { // a newcomer's totals start from nothing
			c.Ledger.Add(l.Now(), &ledger.Row{}, sc.Window, serverLines)
		}
		entry := c.Totals.Advance(&reading)
		c.CallerTotals = t
		c.Ledger.Add(now, &entry, 2*sc.Window, 4*serverLines)
		for column, increase := range entry {
			sum[column] += increase
		}
	}
	l.Callers, l.Entry = kept, sum
	l.Enter(now, &sum, max(sc.Horizon, pastOfLog), poolLines)
}

// bindLogs gives the busiest log to the busiest pool. A log names no model.
func (k *Keeper) bindLogs() {
	var busiest *Log
	for _, s := range k.sources {
		if s.Log != nil && !s.Stale && (busiest == nil || s.Log.Total(ledger.Attempts) > busiest.Total(ledger.Attempts)) {
			busiest = s.Log
		}
	}
	for _, p := range k.Pools {
		p.Log = nil
	}
	if busiest != nil && len(k.Pools) > 0 {
		arrived := func(p *Pool) float64 {
			span := p.Books.Last(p.Books.Scale.Horizon)
			return stats.Or(span.Rate(ledger.Arrived), 0)
		}
		p := slices.MaxFunc(k.Pools, func(a, b *Pool) int { return cmp.Compare(arrived(a), arrived(b)) })
		if !p.FacesCallers() {
			p = p.Other
		}
		p.Log, p.OtherLogs = busiest, nil
		for _, s := range k.sources {
			if s.Log != nil && !s.Stale && s.Log != busiest && !s.Log.Sockets() {
				p.OtherLogs = append(p.OtherLogs, s.Target)
			}
		}
	}
}

func (k *Keeper) loggedPool() *Pool {
	if at := slices.IndexFunc(k.Pools, func(p *Pool) bool { return p.Log != nil }); at >= 0 {
		return k.Pools[at]
	}
	return nil
}

// LogStopped reports whether the engines end requests of which the log shows none, even after a proxy's usual flush.
func (p *Pool) LogStopped() bool {
	seconds := max(p.Books.Scale.Half(), 2*tuning.LongestPause)
	lines, engines := p.Log.Last(seconds), p.Books.Last(seconds)
	return lines[ledger.Attempts] == 0 && engines.Ended() >= tuning.Few && engines[ledger.Seconds] > 0.99*seconds
}

// Logged reports whether there is a log that keeps up, and is not mostly about other engines.
func (p *Pool) Logged() bool {
	if p.Log == nil || p.LogStopped() {
		return false
	}
	lines, engines := p.Log.Between(p.Books.Start(), p.Books.Now()), p.Books.Last(p.Books.Scale.Horizon)
	return !(lines[ledger.Offered] > tuning.Mismatch*(engines.Ended()+engines.Held())/p.Books.Samples+tuning.Few)
}
