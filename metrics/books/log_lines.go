package books

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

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
