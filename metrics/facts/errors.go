package facts

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// errorCount is the calls that ended in an error or a timeout, of all that ended. The sums fade over
// a window, but never faster than over a few calls, so that the quietest pool is judged too.
type errorCount struct{ failed, ended, at float64 }

func (c *errorCount) add(failed, ended float64, b *ledger.Books) {
	if !(ended > 0) {
		return
	}
	keep := math.Exp(-min(2*(b.Now()-c.at)/b.Scale.Window, 2*ended/tuning.Few))
	*c = errorCount{c.failed*keep + failed, c.ended*keep + ended, b.Now()}
}

// countErrors asks the logs, which state what pages leave to be inferred. While a pool is behind, its own books are the more current.
func (p *pool) countErrors() {
	b, e := &p.Books, &p.Entry
	p.byEngine.add(e.Any(ledger.Errors), e.Any(ledger.Errors)+stats.Or(e.Count(ledger.Successes), e.Any(ledger.Finishes)), b)
	if p.byCaller != nil {
		lines := p.Log.Last(e[ledger.Seconds])
		p.byLog.add(lines.Any(ledger.Errors), lines.Any(ledger.Offered), b)
	}
	p.errorShare = metrics.Unknown()
	for _, c := range [...]*errorCount{&p.byEngine, &p.byLog} {
		if over := b.Now()-c.at > max(b.Scale.Window, tuning.LongWait) && !(p.held(b.Now()) > 0); over || p.congested() {
			*c = errorCount{}
		}
		sign := stats.Share(c.failed-1, c.ended).Above(tuning.Failing)
		if sign >= stats.Plausible {
			p.signs[metrics.Failing], p.errorShare = max(p.signs[metrics.Failing], sign), stats.Most(p.errorShare, c.failed/c.ended)
		}
	}
}
