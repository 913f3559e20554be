package model

import (
	"cmp"
	"math"
	"slices"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// profile gives one scheduler's prices and limits. A verdict must allow for the
// samples having been kinder than a GPU's usually are, but a forecast reaches
// far from them, and so needs all that they can tell.
func (e *Engine) profile(mix *Mix, slots float64) *forecast.Profile {
	ranks, pace, sharp := e.traits.Ranks, e.Pace(), e.uncut
	for range 3 { // each time with the noise of the last
		sharp.solve(e.traits.FastestStep, tuning.ClockNoise)
	}
	slots = stats.Or(e.Ceiling(), slots)
	if batch := e.FullBatch(); stats.Known(batch) {
		pace = stats.Or(stats.Ratio(e.full.seconds, sharp.cost(e.full.work).Value), 1)
		slots = stats.Or(slots, batch)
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

// Profile describes the pool as copies of its median engine, and is nil without a capacity. Snapshots
// share a profile until capacity moves or a window has passed, which keeps a history small.
func (p *Pool) Profile() *forecast.Profile {
	b := &p.books.Books
	if !p.Capacity.Known() || p.books.Side != "" { // one scheduler cannot stand for a pair
		return nil
	}
	young := b.Now()-p.profiledAt < b.Scale.Window && b.Calm[ledger.Finishes] > tuning.UsualMemory/2
	if p.profile != nil && (young || b.Now() == p.profiledAt) && math.Abs(p.Capacity.Value/p.profile.Capacity-1) < tuning.StepNoise {
		return p.profile
	}
	engines := slices.SortedFunc(slices.Values(p.Usable), func(a, b *Engine) int { return cmp.Compare(a.Capacity.Value, b.Capacity.Value) })
	median := engines[(len(engines)-1)/2]

	profile := median.profile(&p.Mix, p.Slots)
	profile.Engines, profile.Samples, profile.Capacity = float64(len(engines)), b.Samples, p.Capacity.Value
	profile.CachesPrompts = stats.Most(b.Lifetime[ledger.AdmittedTokens], b.Lifetime[ledger.CachedTokens]) > 0
	profile.PromptShape = shapeOf(p.prompts, &median.Latest.Histograms[metrics.PromptSize])
	profile.AnswerShape = shapeOf(p.answers, &median.Latest.Histograms[metrics.OutputSize])
	p.profile, p.profiledAt = profile, b.Now()
	return profile
}

// addLengths takes in the lengths that ended between two readings of a server.
func addLengths(shape *forecast.Shape, from, to *metrics.Histogram) {
	if !(to.Count() > from.Count()) || !slices.Equal(from.Bounds, to.Bounds) {
		return
	}
	if len(*shape) == 0 {
		*shape = forecast.NewShape(to.Bounds)
	}
	if len(*shape) == len(to.Bounds) { // one shape serves the pool, so an engine with other buckets is left out
		shape.Add(func(i int) float64 { return max(0, to.InBucket(i)-from.InBucket(i)) }, to.Sum-from.Sum)
	}
}

// shapeOf copies the buckets that hold anything. After a late start it takes an engine's lifetime.
func shapeOf(calm forecast.Shape, lifetime *metrics.Histogram) forecast.Shape {
	shape := slices.Clone(calm)
	if calm.Count() < tuning.Few && lifetime.Count() >= tuning.Few {
		shape = forecast.NewShape(lifetime.Bounds)
		shape.Add(lifetime.InBucket, lifetime.Sum)
	}
	if shape.Count() < tuning.Few {
		return nil
	}
	return slices.DeleteFunc(shape, func(b forecast.Bucket) bool { return b.Count == 0 })
}
