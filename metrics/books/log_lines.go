package books

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
)

// Lines is the sum of every caller's lines. A line is written when its request
// ends, so a log speaks of attempts that arrived a stay ago. The zero value is ready.
//
// Attempts are all lines, Calls the first tries among them, and Successes those
// that were answered; Failures are calls that were given up. Offered are the attempts that were not refused, Resent
// the repeats among those, and ResponseSeconds what they took.
type Lines struct {
	ledger.Ledger
	arrivedAt float64 // when the latest lines' requests did
}

// Enter adds the lines since the last entry, and keeps the given seconds.
func (l *Lines) Enter(now float64, entry *ledger.Row, horizon float64, size int) {
	if l.Len() == 0 {
		l.arrivedAt = now
	}
	l.arrivedAt = stats.Most(l.arrivedAt, now-l.stay(entry))
	entry[ledger.ArrivedAt] = l.arrivedAt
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

// arrivals is the lines of the attempts that arrived between two times.
func (l *Lines) arrivals(from, to float64) ledger.Row {
	return l.Between(stats.Or(l.When(ledger.ArrivedAt, from), l.Start()), l.When(ledger.ArrivedAt, to))
}

// Witness gives the share of resends. Attempts that the engines ended beyond
// the log's came by another way, and count as first tries. seesAll is whether
// every caller's resends would show.
func (l *Lines) Witness(b *ledger.Books, seesAll bool) retry.Witness {
	var share stats.Estimate
	// The short span shows a storm's start sooner.
	for i, seconds := range [...]float64{b.Scale.Window, b.Scale.Half()} {
		lines, engines := l.Last(seconds), b.Last(seconds)
		all := stats.Most(lines.Count(ledger.Offered), engines.Ended()/b.Samples/tuning.Mismatch)
		if s := stats.Share(lines.Count(ledger.Resent), all); i == 0 || share.Low <= tuning.Repeats && s.Low > share.Low {
			share = s
		}
	}
	// Resends trail the trouble by a timeout, and their lines by another.
	if stay := l.Now() - l.arrivedAt; !seesAll || l.arrivedAt-stay < b.TroubledAt {
		share.High = 1
	}
	return retry.Witness{
		Source: retry.Log, Share: share, Until: l.arrivedAt,
		Among: func(from, to float64) float64 {
			lines := l.arrivals(from, to)
			return min(1, lines.Per(ledger.Resent, ledger.Offered))
		},
	}
}

// Past is what a log that was read from before the pool's books began adds to them.
func (l *Lines) Past(b *ledger.Books) (past retry.Past) {
	if !(l.Start() < b.Start()-b.Scale.Half()) {
		return past
	}
	past.Attempts = func(from, to float64) float64 {
		lines := l.arrivals(from, to)
		return lines.Count(ledger.Offered)
	}
	past.TroubledAt = l.At(ledger.ArrivedAt, l.Start())
	for end := l.Start() + b.Scale.Half(); end < b.Start(); end += b.Scale.Half() {
		if lines := l.Between(end-b.Scale.Half(), end); lines.Per(ledger.Successes, ledger.Attempts) > 1-tuning.Failing {
			past.TroubledAt, past.Served = l.At(ledger.ArrivedAt, end), max(past.Served, lines.Rate(ledger.Successes))
		}
	}
	return past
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
