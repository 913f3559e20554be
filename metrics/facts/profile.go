package facts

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

// A profiler keeps what a forecast needs beyond the model and the mix.
type profiler struct {
	prompts, answers forecast.Shape

	latest       *forecast.Profile
	at, capacity float64 // when that was made
}

// learnLengths takes in the lengths that ended between two readings of a server.
// In trouble the survivors are short, so only calm counts.
func (p *pool) learnLengths(before, now *metrics.Server) {
	if !p.Books.Troubled() {
		addLengths(&p.profiler.prompts, &before.Histograms[metrics.PromptSize], &now.Histograms[metrics.PromptSize])
		addLengths(&p.profiler.answers, &before.Histograms[metrics.OutputSize], &now.Histograms[metrics.OutputSize])
	}
}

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

// profile describes the pool as copies of its median engine. Snapshots share a
// profile until capacity moves or a window has passed, which keeps a history small.
func (p *pool) profile() *forecast.Profile {
	kept, b := &p.profiler, &p.Books
	if !p.capacity.Known() || p.Side != "" { // one scheduler cannot stand for a pair
		return nil
	}
	young := b.Now()-kept.at < b.Scale.Window && b.Calm[ledger.Finishes] > tuning.UsualMemory/2
	if kept.latest != nil && (young || b.Now() == kept.at) && math.Abs(p.capacity.Value/kept.capacity-1) < tuning.StepNoise {
		return kept.latest
	}
	type rated struct {
		*engine
		capacity float64
	}
	var engines []rated
	for _, s := range p.live {
		if capacity := p.capacityOf(s).Value; stats.Known(capacity) {
			engines = append(engines, rated{s, capacity})
		}
	}
	if len(engines) == 0 {
		return nil
	}
	slices.SortFunc(engines, func(a, b rated) int { return cmp.Compare(a.capacity, b.capacity) })
	median := engines[(len(engines)-1)/2]

	profile := median.model.Profile(&p.mix, p.sharedSlots, b.Scale)
	profile.Engines, profile.Samples = float64(len(p.live)), b.Samples
	profile.CachesPrompts = stats.Most(b.Lifetime[ledger.AdmittedTokens], b.Lifetime[ledger.CachedTokens]) > 0
	profile.PromptShape = shapeOf(kept.prompts, &median.Latest.Histograms[metrics.PromptSize])
	profile.AnswerShape = shapeOf(kept.answers, &median.Latest.Histograms[metrics.OutputSize])
	if p.limitedByProxy() {
		profile.Slots = math.Ceil(b.Level(ledger.Running) / profile.Engines / profile.Ranks)
	}
	kept.latest, kept.at, kept.capacity = profile, b.Now(), p.capacity.Value
	return profile
}
