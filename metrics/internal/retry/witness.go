// Package retry tells how many attempts repeat an earlier one, and whether the
// retries alone keep a pool overloaded.
package retry

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// A Witness is one way of seeing retries.
type Witness struct {
	Source metrics.RetrySource
	// Share is the part of recent attempts that repeat an earlier one. Its High
	// is 1 if there are retries that this witness would miss.
	Share stats.Estimate
	// Among is that share of the attempts that arrived between two times.
	Among func(from, to float64) float64
	// Until is the arrival of the latest attempt that it can speak for.
	Until float64
}

// Evidence is what the witnesses say together. The zero value is ready.
type Evidence struct {
	Witness      // the one to go by; its Source is zero if retries are not established
	Visible bool // many retries would have shown

	Sign stats.Sign

	proved metrics.RetrySource // in this trouble, so that less is enough to go on believing it
}

// Combine weighs the witnesses, the most direct first. They may see the same
// retries, so it never multiplies them: a later one counts only if it shows
// plainly more than the first did among the same attempts, over the given
// seconds. Any witness that sees all retries can rule them out.
func (e *Evidence) Combine(troubled bool, seconds float64, witnesses ...Witness) {
	best := Witness{Share: stats.Absent()}
	proven, ceiling := false, 1.0
	for i, w := range witnesses {
		ceiling = stats.Least(ceiling, w.Share.High)
		proves := w.Share.Exceeds(stats.Exactly(tuning.Repeats))
		if !proves && !(e.proved != 0 && w.Share.Value > tuning.Repeats*tuning.Release && (w.Source == e.proved || i == 0 && w.Share.Low > 0)) {
			continue
		}
		explained := best.Share.Value
		if i > 0 {
			explained = stats.Most(explained, witnesses[0].Among(w.Until-seconds, w.Until))
		}
		if explained > tuning.Repeats*tuning.Release && Executions(w.Share.Low) <= tuning.Delayed*Executions(explained) {
			continue
		}
		best, proven = w, proven || proves
	}
	if e.Witness, e.Sign = best, stats.SignOf(proven, best.Source != 0); best.Source != 0 || !troubled {
		e.proved = best.Source
	}
	e.Visible = ceiling < tuning.Repeats/tuning.Release
}

// Executions is the tries a call that make the given share of them repeats. It
// is cut off at ten, since it soars when a window holds few first tries.
func Executions(share float64) float64 { return min(10, 1/(1-share)) }

// ByProxy counts the executions beyond the proxy's calls. It cannot see a
// client's retry, which is one more call. count gives both for a span.
func ByProxy(now, seconds float64, count func(from, to float64) (executions, calls float64)) Witness {
	executions, calls := count(now-seconds, now)
	share := stats.Share(executions-calls, executions)
	share.Low, share.High = min(share.Low, stats.Share(executions-calls-tuning.Strays, executions).Value), 1
	return Witness{metrics.ProxyRetries, share, func(from, to float64) float64 {
		executions, calls := count(from, to)
		return max(0, 1-stats.Ratio(calls, executions))
	}, now}
}

// ByHints follows from what the user said: if a share f of attempts outlast the
// timeout, k attempts make 1 + f + … + f^(k−1) executions a call. Retries trail
// their timeouts, so f is the lesser of now and one call's life ago.
func ByHints(b *ledger.Books, timeout, attempts float64) Witness {
	timedOut := func(end float64) stats.Estimate {
		span := b.Between(end-b.Scale.Window, max(end, b.Start()+b.Scale.Half()))
		return stats.Share(span.Any(ledger.Abandoned)+b.LateIn(&span, ledger.Late), span.Ended())
	}
	if !(timeout > 0 && attempts > 0) {
		return Witness{Share: stats.Absent()}
	}
	f := timedOut(b.Now())
	if earlier := timedOut(b.Now() - (attempts-1)*timeout); earlier.Value < f.Value {
		f.Value, f.Low = earlier.Value, earlier.Low
	}
	return Steady(f, attempts, b.Now())
}

// Steady is the retries of callers who make so many attempts, of which a share has long been failing.
func Steady(f stats.Estimate, attempts, now float64) Witness {
	share := f.Map(func(f float64) float64 { return 1 - 1/triesOf(f, attempts) })
	return Witness{metrics.HintedRetries, share, func(_, _ float64) float64 { return share.Value }, now}
}

func triesOf(failing, attempts float64) float64 {
	f := min(failing, 0.999)
	return (1 - math.Pow(f, attempts)) / (1 - f)
}

// LastTries is the share of failed attempts that end their call, if a share of attempts fail
// and a call makes so many at most: f^k calls are lost for every f + f^2 + … + f^k failures.
func LastTries(failing, attempts float64) float64 {
	return math.Pow(min(failing, 0.999), attempts-1) / triesOf(failing, attempts)
}

// ByLog gives the share of resends among a log's lines. Attempts that the engines ended beyond
// the log's came by another way, and count as first tries. seesAll is whether
// every caller's resends would show.
func ByLog(l *books.Log, b *ledger.Books, seesAll bool) Witness {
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
	if stay := l.Now() - l.ArrivedAt; !seesAll || l.ArrivedAt-stay < b.TroubledAt {
		share.High = 1
	}
	return Witness{
		Source: metrics.LoggedRetries, Share: share, Until: l.ArrivedAt,
		Among: func(from, to float64) float64 {
			lines := l.Arrivals(from, to)
			return min(1, lines.Per(ledger.Resent, ledger.Offered))
		},
	}
}
