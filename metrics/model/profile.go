package model

import (
	"math"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// Profile gives one scheduler's prices and limits. A verdict must allow for the
// samples having been kinder than a GPU's usually are, but a forecast reaches
// far from them, and so needs all that they can tell.
func (e *Engine) Profile(mix *Mix, slots float64, sc ledger.Scale) *forecast.Profile {
	ranks, pace, sharp := e.traits.Ranks, 1.0, e.uncut
	for range 3 { // each time with the noise of the last
		sharp.solve(e.traits.FastestStep, tuning.ClockNoise)
	}
	slots = stats.Or(e.Ceiling(), slots)
	if batch := e.FullBatch(sc); stats.Known(batch) {
		pace = stats.Or(stats.Ratio(e.full.seconds, sharp.cost(e.full.work).Value), 1)
		slots = stats.Or(slots, batch)
	} else if e.Slow.On {
		pace = stats.Or(e.slowdown.Value, 1)
	}
	p := &forecast.Profile{
		Ranks: ranks, Slots: math.Ceil(slots / ranks), LargestBatch: e.plateau.peak / ranks,
		Yield: e.traits.Yield, PrefillsAlone: e.traits.PrefillsAlone,
		Prompt: mix.Prompt, Answer: mix.Answer, Context: mix.Context.Value,
	}
	for i := range p.Prices {
		p.Prices[i] = sharp.price[i] * pace
		for j := range p.Prices {
			p.Covariance[i][j] = sharp.cov[i][j] * pace * pace
		}
	}
	return p
}
