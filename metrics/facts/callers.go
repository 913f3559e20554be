package facts

import (
	"cmp"
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// describeCallers gives the callers that were active in the latest seconds, the one with most repeats first.
func describeCallers(l *books.Log, seconds float64) (all []metrics.Caller, seesAll bool) {
	var lines, unseen float64
	for _, c := range l.Callers {
		w := c.Ledger.Last(seconds)
		if !(w[ledger.Attempts] > 0 || c.Waiting > 0 && w[ledger.Seconds] > 0) {
			continue
		}
		out := metrics.Caller{
			Name: c.Name, Unnamed: c.Unnamed, Counts: c.Counts, Uncounted: c.Uncounted, Timeout: metrics.Unknown(), Tries: metrics.Unknown(), Waiting: metrics.Unknown(),
			Attempts: w.Rate(ledger.Attempts), Refused: w.Rate(ledger.Attempts) - w.Rate(ledger.Offered),
			Calls: metrics.Unknown(), GivenUp: metrics.Unknown(), ExecutionsPerCall: metrics.Unknown(), FailedShare: 1 - min(1, w.Per(ledger.Successes, ledger.Attempts)),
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
	slices.SortStableFunc(all, func(a, b metrics.Caller) int {
		return cmp.Or(cmp.Compare(stats.Or(b.Repeats(), 0), stats.Or(a.Repeats(), 0)), cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Attempts, a.Attempts))
	})
	return all, unseen < tuning.Failing*lines
}
