package facts

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

// Work that went to abandoned requests is what was done less what finishers
// account for. Work in flight blurs that difference, so it is capped by what
// the abandoners could have had.

// fewestAbandoned allows for counters that are read a moment apart.
const fewestAbandoned = 1.5

// discardedTokens is the share of a span's output tokens that abandoned requests generated.
func discardedTokens(b *ledger.Books, span *ledger.Row) float64 {
	abandoned := span.Count(ledger.Abandoned) / span.Ended()
	switch {
	case !(span.Count(ledger.OutputTokens) > 0) || !stats.Known(span[ledger.Abandoned]):
		return math.NaN()
	case span[ledger.Abandoned] < fewestAbandoned:
		return 0
	case !b.Mixed:
		return stats.Clamp(1-span.Per(ledger.OutputSize, ledger.OutputTokens), 0, 1-math.Pow(1-abandoned, tuning.Heavy))
	case b.Troubled():
		// The engine lumps all endings together. Under a timeout, finishers and
		// abandoners get about as long in the batch, so count requests.
		return abandoned
	}
	return math.NaN()
}

// discardedPrefill is the prompt tokens computed in a span for abandoned
// requests, whether or not they got a first token. lifetime is the engines' totals.
func discardedPrefill(span, lifetime *ledger.Row, mixed bool) float64 {
	left, done := span.Count(ledger.Abandoned), span.Count(ledger.Prefilled)
	switch {
	case left < fewestAbandoned && stats.Known(done):
		return 0
	case mixed || !stats.Known(span[ledger.ComputedSize]):
		running := left - stats.Or(span.Unstarted(), 0)
		neverStarted := span.Count(ledger.Prefilled) - span.PromptCost()*span.Started()
		return min(done, running*stats.Or(span.PromptCost(), 0)+max(0, stats.Or(neverStarted, done)))
	}
	return stats.Clamp(done-span.Count(ledger.ComputedSize), 0, tuning.Heavy*left*stats.Or(lifetime.PromptCost(), done))
}

// describeWaste sets the shares of tokens and of time that reach nobody.
func (p *pool) describeWaste(s *metrics.Signals, shown *ledger.Row) {
	if p.unheard() {
		return
	}
	lateOrTwice := s[metrics.LateShare]
	if !stats.Known(lateOrTwice) && p.retries.Source != 0 && !p.shows(metrics.TimingOut) {
		// Every execution finishes, and at most one for each call is read.
		lateOrTwice = max(0, 1-stats.Ratio(s[metrics.CallRate]*s[metrics.SamplesPerCall], s[metrics.ArrivalRate]))
		lateOrTwice = stats.Most(lateOrTwice, 1-stats.Ratio(s[metrics.Goodput]*s[metrics.SamplesPerCall], s[metrics.FinishRate]))
	}
	wasted := func(discarded float64) float64 { return 1 - (1-discarded)*(1-stats.Or(lateOrTwice, 0)) }
	s[metrics.WastedShare] = wasted(discardedTokens(&p.Books, shown))

	onPrefill := p.model.Sum((*model.Engine).PrefillShare) / float64(len(p.Usable))
	prefill := wasted(min(1, stats.Or(stats.Ratio(s[metrics.DiscardedPrefill], shown.Rate(ledger.Prefilled)), 0)))
	s[metrics.WastedWorkShare] = onPrefill*prefill + (1-onPrefill)*s[metrics.WastedShare]
}
