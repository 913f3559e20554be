package books

import (
	"cmp"
	"math"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Log keeps the books of one log, of the node's sockets or of a gateway's page, and of its callers.
type Log struct {
	Lines
	Target  string
	Gateway bool       // it names callers, but shows neither their resends nor their fate
	Entry   ledger.Row // what this round added
	Callers []*Caller
}

// Sockets reports whether it is the table of sockets.
func (l *Log) Sockets() bool { return l.Target == "sockets:" }

// A Caller is the books of one name in a log.
type Caller struct {
	metrics.CallerTotals
	Before ledger.Row // what a gateway had counted when we began to look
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
		reading[ledger.Failures], reading[ledger.PromptTokens], reading[ledger.Errors] = t.GivenUp, t.Size, t.Errors

		c := kept[i]
		if l.Len() == 0 {
			if c.Totals = reading; l.Gateway {
				c.Before = reading
			}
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

// bindLogs gives the busiest log, and the busiest gateway's callers, to the busiest pool. Neither names a model.
func (k *Keeper) bindLogs() {
	for _, p := range k.Pools {
		p.Log, p.GatewayLog, p.OtherLogs = nil, nil, nil
	}
	logs := slices.DeleteFunc(slices.Clone(k.sources), func(s *Source) bool { return s.Log == nil || s.Stale })
	if len(logs) == 0 || len(k.Pools) == 0 {
		return
	}
	arrived := func(p *Pool) float64 {
		span := p.Books.Last(p.Books.Scale.Horizon)
		return stats.Or(span.Rate(ledger.Arrived), 0)
	}
	p := slices.MaxFunc(k.Pools, func(a, b *Pool) int { return cmp.Compare(arrived(a), arrived(b)) })
	if !p.FacesCallers() {
		p = p.Other
	}
	slices.SortStableFunc(logs, func(a, b *Source) int { return cmp.Compare(b.Log.Total(ledger.Attempts), a.Log.Total(ledger.Attempts)) })
	for _, s := range logs {
		switch {
		case s.Log.Gateway:
			p.GatewayLog = cmp.Or(p.GatewayLog, s.Log)
		case p.Log == nil:
			p.Log = s.Log
		case !s.Log.Sockets():
			p.OtherLogs = append(p.OtherLogs, s.Target)
		}
	}
}

func (k *Keeper) loggedPool() *Pool {
	if at := slices.IndexFunc(k.Pools, func(p *Pool) bool { return cmp.Or(p.Log, p.GatewayLog) != nil }); at >= 0 {
		return k.Pools[at]
	}
	return nil
}

// inferTimeout lets a timeout that the sockets show stand in for a hint, while most attempts are from a caller who has resent after it and
// the engines see no hang-up. Sockets cannot tell whose answers came too late, and with a timeout the engines' own histogram can.
func (p *Pool) inferTimeout() {
	had, window := p.inferred.ClientTimeout > 0, p.Books.Scale.Window
	if p.inferred.ClientTimeout = 0; p.Log == nil || !p.Log.Sockets() || !p.Books.Troubled() {
		return
	}
	all, engines := p.Log.Last(window), p.Books.Last(window)
	for _, c := range p.Log.Callers {
		own := c.Ledger.Last(window)
		resends := had || own.Per(ledger.Resent, ledger.Offered) > tuning.Repeats
		if resends && own[ledger.Attempts] > all[ledger.Attempts]/2 && engines.Any(ledger.Abandoned) < tuning.Noticeable*engines.Ended() {
			p.inferred.ClientTimeout = stats.Duration(c.Timeout)
		}
	}
}

// Stopped reports whether the engines end requests of which a log shows none, even after a proxy's usual flush.
func (p *Pool) Stopped(l *Log) bool {
	seconds := max(p.Books.Scale.Half(), 2*tuning.LongestPause)
	lines, engines := l.Last(seconds), p.Books.Last(seconds)
	return lines[ledger.Attempts] == 0 && engines.Ended() >= tuning.Few && engines[ledger.Seconds] > 0.99*seconds
}

// Believes reports whether there is such a log, and it keeps up, and is not mostly about other engines.
func (p *Pool) Believes(l *Log) bool {
	if l == nil || p.Stopped(l) {
		return false
	}
	lines, engines := l.Between(p.Books.Start(), p.Books.Now()), p.Books.Last(p.Books.Scale.Horizon)
	return !(lines[ledger.Offered] > tuning.Mismatch*(engines.Ended()+engines.Held())/p.Books.Samples+tuning.Few)
}

// Lines is the sum of every caller's lines. A line is written when its request
// ends, so a log speaks of attempts that arrived a stay ago. The zero value is ready.
//
// Attempts are all lines, Calls the first tries among them, and Successes those
// that were answered; Failures are calls that were given up. Offered are the attempts that were not refused, Resent
// the repeats among those, and ResponseSeconds what they took.
type Lines struct {
	ledger.Ledger
	ArrivedAt float64 // when the latest lines' requests did
}

// Enter adds the lines since the last entry, and keeps the given seconds.
func (l *Lines) Enter(now float64, entry *ledger.Row, horizon float64, size int) {
	if l.Len() == 0 {
		l.ArrivedAt = now
	}
	l.ArrivedAt = stats.Most(l.ArrivedAt, now-l.stay(entry))
	entry[ledger.ArrivedAt] = l.ArrivedAt
	l.Add(now, entry, horizon, size)
}

// stay is the mean seconds of the latest few lines.
func (l *Lines) stay(entry *ledger.Row) float64 {
	if entry[ledger.Offered] == 0 {
		return math.NaN()
	}
	span := l.Between(stats.Or(l.When(ledger.Offered, l.Total(ledger.Offered)-tuning.Few), l.Start()), l.Now())
	return (span.Any(ledger.ResponseSeconds) + entry[ledger.ResponseSeconds]) / (span.Any(ledger.Offered) + entry[ledger.Offered])
}

// Arrivals is the lines of the attempts that arrived between two times.
func (l *Lines) Arrivals(from, to float64) ledger.Row {
	return l.Between(stats.Or(l.When(ledger.ArrivedAt, from), l.Start()), l.When(ledger.ArrivedAt, to))
}

// FailedShare is that of the calls which ended in a span of lines. A refusal may
// end a call before its last try, so where there are many, first tries are the calls.
func FailedShare(lines *ledger.Row) float64 {
	ended := lines.Count(ledger.Successes) + lines.Count(ledger.Failures)
	if Refusing(lines) {
		ended = max(lines.Count(ledger.Successes), lines.Count(ledger.Calls), 1)
	}
	return 1 - stats.Ratio(lines.Count(ledger.Successes), ended)
}

// Refusing reports whether the proxy refused many of a span's lines.
func Refusing(lines *ledger.Row) bool {
	return lines.Per(ledger.Offered, ledger.Attempts) < 1-tuning.Noticeable
}

// LastWell looks at steps of the log before a time. It gives when the last that was
// nearly all answered arrived, and the most calls a second that any such step served.
func (l *Lines) LastWell(before, step float64) (at, served float64) {
	at, served = l.At(ledger.ArrivedAt, l.Start()), math.NaN()
	for end := l.Start() + step; end < before; end += step {
		if lines := l.Between(end-step, end); lines.Per(ledger.Successes, ledger.Attempts) > 1-tuning.Failing {
			at, served = l.At(ledger.ArrivedAt, end), stats.Most(served, lines.Rate(ledger.Successes))
		}
	}
	return at, served
}
