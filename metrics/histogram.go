package metrics

import (
	"math"
	"slices"

	"stormtop/internal/stats"
)

// Count is the number of observations.
func (h *Histogram) Count() float64 {
	if len(h.Counts) == 0 {
		return Unknown()
	}
	return h.Counts[len(h.Counts)-1]
}

// AtEdge counts the observations at or below a bucket edge, and is unknown if there is no such edge.
func (h *Histogram) AtEdge(edge float64) float64 {
	if i, ok := slices.BinarySearch(h.Bounds, edge); ok {
		return h.Counts[i]
	}
	return Unknown()
}

// Above counts the observations over a limit: an estimate that spreads the
// limit's bucket evenly, and those in wholly higher buckets.
func (h *Histogram) Above(limit float64) (estimate, certain float64) {
	i, _ := slices.BinarySearch(h.Bounds, limit)
	if i >= len(h.Bounds)-1 {
		return Unknown(), Unknown()
	}
	lower, below := 0.0, 0.0
	if i > 0 {
		lower, below = h.Bounds[i-1], h.Counts[i-1]
	}
	certain = h.Count() - h.Counts[i]
	return certain + (h.Counts[i]-below)*stats.Ratio(h.Bounds[i]-limit, h.Bounds[i]-lower), certain
}

// Quantile interpolates within a bucket. In the open top bucket it gives the
// highest edge, which is a lower bound.
func (h *Histogram) Quantile(q float64) float64 {
	if len(h.Bounds) < 2 || h.Count() <= 0 {
		return Unknown()
	}
	rank, lower, below := q*h.Count(), 0.0, 0.0
	for i, bound := range h.Bounds {
		if math.IsInf(bound, 1) {
			break
		}
		if h.Counts[i] >= rank {
			// No quantile exceeds mean / (1 − q), which matters when nearly all are zero.
			return max(lower, min(lower+(bound-lower)*stats.Ratio(rank-below, h.Counts[i]-below), h.Sum/h.Count()/(1-q)))
		}
		lower, below = bound, h.Counts[i]
	}
	return lower
}

// EdgeAbove is the top of the bucket that holds a quantile.
func (h *Histogram) EdgeAbove(q float64) float64 {
	if !(h.Count() > 0) {
		return Unknown()
	}
	i, _ := slices.BinarySearch(h.Counts, q*h.Count())
	return stats.Or(h.Bounds[min(i, len(h.Bounds)-1)])
}

// Spread is the relative standard deviation, with each bucket spread evenly.
// With no histogram it is that of an exponential distribution.
func (h *Histogram) Spread() float64 {
	var sum, squares, lower, below float64
	for i, upper := range h.Bounds {
		upper = stats.Or(upper, 2*lower)
		n := h.Counts[i] - below
		sum, squares = sum+n*(lower+upper)/2, squares+n*(lower*lower+lower*upper+upper*upper)/3
		lower, below = upper, h.Counts[i]
	}
	return stats.Or(math.Sqrt(stats.Ratio(squares*below, sum*sum)-1), 1)
}

// ShareNear takes the observations that h has and part has not, and gives the
// share of them within a ratio of a value, or within the nearest edges that both have.
func (h *Histogram) ShareNear(value, ratio float64, part *Histogram) float64 {
	below, upTo := 0.0, Unknown()
	for i, bound := range h.Bounds {
		switch rest := h.Counts[i] - part.AtEdge(bound); {
		case bound <= value/ratio:
			below = stats.Or(rest, below)
		case bound >= value*ratio:
			upTo = stats.Or(upTo, rest)
		}
	}
	return stats.Ratio(upTo-below, h.Count()-part.Count())
}

// Quantiles summarises the histogram.
func (h *Histogram) Quantiles() Quantiles {
	return Quantiles{stats.Ratio(h.Sum, h.Count()), h.Quantile(0.5), h.Quantile(0.95), h.Quantile(0.99)}
}

// AddIncrease merges what one engine observed between two readings. Engines
// with different edges merge on the edges that they share, which +Inf always is.
func (h *Histogram) AddIncrease(from, to *Histogram) {
	if len(to.Bounds) == 0 || !slices.Equal(from.Bounds, to.Bounds) {
		return
	}
	if len(h.Bounds) == 0 {
		h.Bounds, h.Counts = to.Bounds, append(h.Counts[:0], make([]float64, len(to.Bounds))...)
	}
	h.Sum += max(0, to.Sum-from.Sum)
	if slices.Equal(h.Bounds, to.Bounds) {
		for i := range h.Counts {
			h.Counts[i] += max(0, to.Counts[i]-from.Counts[i])
		}
		return
	}
	var bounds, counts []float64
	for i, bound := range h.Bounds {
		if increase := to.AtEdge(bound) - from.AtEdge(bound); Known(increase) {
			bounds, counts = append(bounds, bound), append(counts, h.Counts[i]+max(0, increase))
		}
	}
	h.Bounds, h.Counts = bounds, counts
}

// InBucket counts the observations of one bucket alone.
func (h *Histogram) InBucket(i int) float64 {
	if i == 0 {
		return h.Counts[0]
	}
	return h.Counts[i] - h.Counts[i-1]
}
