package facts

import (
	"cmp"
	"math"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
)

// totals keeps a pool's running counts, from each round's own entries.
type totals struct {
	metrics.Totals
	at time.Time

	// In the present trouble:
	byEngines, byProxy float64 // failures, by two counts that see a call fail at different moments
	overdue            float64 // requests that have outstayed the timeout, and are still held
	unseen             float64 // seconds in which nothing would have shown a caller who gave up
}

// count adds the round to the totals:
//
//	lost = calls − answered − growth in open calls = failed attempts − repeats
//
// An access log counts both. A proxy counts its own repeats, and those of clients follow from how many attempts fail.
func (p *pool) count(out *metrics.Pool, now time.Time) metrics.Totals {
	t, e, x, n := &p.totals, &p.Entry, p.Front.Entry(), p.Books.Samples
	seconds := now.Sub(cmp.Or(t.at, now)).Seconds()
	t.at, t.Seconds = now, t.Seconds+seconds
	if p.Broke || !p.FacesCallers() {
		return t.Totals
	}
	if !p.Entered() && len(p.Usable) > 0 { // the next entry will hold this round's too
		e = &ledger.Row{}
	}
	tokens := e[ledger.OutputTokens]
	t.Tokens.Add(tokens, seconds)
	wasted := tokens * out.Signals[metrics.WastedShare]
	if tokens == 0 { // even an unknown share of nothing is nothing
		wasted = 0
	} else if p.shows(metrics.TimingOut) && !p.Books.Mixed { // all but the finishers' own
		wasted = stats.Or(tokens-e[ledger.OutputSize]*(1-stats.Or(out.Signals[metrics.LateShare], 0)), wasted)
	}
	if t.WastedTokens.Add(wasted, seconds); p.Front.Dead() {
		return t.Totals
	}

	refused := e.Any(ledger.Refusals) + x.Any(ledger.Refusals)
	attempts := e[ledger.Offered]/n + refused
	calls := stats.Or(x[ledger.Calls], stats.Most(attempts, e[ledger.Successes]+e[ledger.Errors]))
	t.Offered += stats.Or(calls, 0)
	failed := p.failures(e, &x, refused, attempts-calls)

	if p.byCaller != nil && p.logSeesAll {
		lines, window := &p.Log.Entry, p.Log.Last(p.Books.Scale.Shown)
		lost := lines[ledger.Failures]
		if books.Refusing(&window) {
			lost = lines[ledger.Calls] - lines[ledger.Successes]
		}
		t.Calls.Add(lines[ledger.Calls], seconds)
		t.Lost.Add(lost, seconds)
		t.Repeats.Add(lines[ledger.Resent]+stats.Or(attempts-calls, 0), seconds)
		return t.Totals
	}

	resent := 0.0
	if w := p.Books.Last(p.Books.Scale.Window); p.clientsRetry() || p.Hints.ClientAttempts > 1 && p.retries.Source == 0 {
		failing := stats.Or((w.Any(ledger.Abandoned)+p.Books.LateIn(&w, ledger.Late))/w.Ended(), 1)
		resent = stats.Or(failed, 0) * (1 - retry.LastTries(failing, p.mostTries()))
	} else if p.retries.Source == 0 && p.Hints.ClientAttempts == 0 && (!p.retries.Visible || refused > 0) {
		t.Blurred += stats.Or(failed, 0)
	}
	if p.unheard() {
		resent, t.unseen = calls*p.retries.Share.Value, math.Inf(-1) // which no later hang-up makes good
	}
	t.Calls.Add(calls-resent, seconds)
	if stats.Known(out.Retries.Ratio) {
		t.Repeats.Add(attempts-calls+resent, seconds)
	}
	switch {
	case p.fateUnseen():
		t.Lost.Add(failed, 0)
		t.unseen += seconds
	case p.shows(metrics.TimingOut): // these callers close, so none had left unseen
		t.Lost.Add(failed-resent, seconds+max(0, t.unseen))
		t.unseen = 0
	default:
		t.Lost.Add(failed-resent, seconds)
	}
	return t.Totals
}

// failures counts the round's attempts that got no answer in time, less those that the proxy repeated.
func (p *pool) failures(e, x *ledger.Row, refused, repeated float64) float64 {
	t, b, n := &p.totals, &p.Books, p.Books.Samples
	if !b.Troubled() && !p.shows(metrics.TimingOut) {
		t.byEngines, t.byProxy, t.overdue, t.unseen = 0, 0, 0, 0
		counted := stats.Most(x[ledger.Failures], e[ledger.Errors])
		if !stats.Known(e[ledger.Abandoned]) {
			return counted
		}
		return stats.Most(counted, refused+b.LateIn(e, ledger.Late)/n)
	}
	w := p.Paired(b.Scale.Half())
	timedOut := stats.Or(min(1, p.endings.tally(b, &w).TimedOut*n/w.Engine.Count(ledger.Abandoned)), 1) * e[ledger.Abandoned]
	overdue := t.overdue
	if timeout := p.Hints.ClientTimeout.Seconds(); timeout > 0 && b.Now()-timeout > b.Start() {
		overdue = stats.Or(max(0, p.held(b.Now())-b.Change(ledger.Offered, b.Now()-timeout, b.Now())), overdue)
	}
	before := max(t.byEngines, t.byProxy)
	t.byEngines += stats.Or((timedOut+b.LateIn(e, ledger.Late)+overdue-t.overdue)/n+refused-repeated, 0)
	t.byProxy, t.overdue = t.byProxy+x.Any(ledger.Failures), overdue
	if !stats.Known(stats.Or(timedOut, x[ledger.Failures])) {
		return metrics.Unknown()
	}
	return max(t.byEngines, t.byProxy) - before
}
