package model

import (
	"slices"

	"stormtop/internal/forecast"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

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
