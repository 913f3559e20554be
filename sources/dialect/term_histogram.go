package dialect

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// A histogramTerm is to a histogram what a term is to a number.
type histogramTerm struct {
	names []string
	bind  func(rows) func(values []float64) metrics.Histogram
}

// histogram merges the matching series of one histogram, bucket by bucket.
func histogram(name string, filters ...filter) histogramTerm {
	names := []string{name + "_bucket", name + "_sum"}
	return histogramTerm{names, func(p rows) func([]float64) metrics.Histogram {
		type bucket struct {
			bound float64
			count formula
		}
		var buckets []bucket
		edges, byEdge := p.named(names[0], filters...).groupBy(func(s page.Series) string { return s.Label("le") })
		for _, edge := range edges {
			if bound, err := strconv.ParseFloat(edge, 64); err == nil && !math.IsNaN(bound) {
				buckets = append(buckets, bucket{bound, byEdge[edge].sum()})
			}
		}
		slices.SortFunc(buckets, func(a, b bucket) int { return cmp.Compare(a.bound, b.bound) })
		total := p.named(names[1], filters...).sum()
		if total == nil || len(buckets) == 0 || !math.IsInf(buckets[len(buckets)-1].bound, 1) {
			return nil
		}
		bounds, counts := make([]float64, len(buckets)), make([]formula, len(buckets))
		for i, b := range buckets {
			bounds[i], counts[i] = b.bound, b.count
		}
		return histogramOf(bounds, counts, total)
	}}
}

// or falls back on the name that the histogram had in older releases.
func (h histogramTerm) or(older histogramTerm) histogramTerm {
	return histogramTerm{slices.Concat(h.names, older.names), func(p rows) func([]float64) metrics.Histogram {
		if read := h.bind(p); read != nil {
			return read
		}
		return older.bind(p)
	}}
}

// totals stands in for a histogram with two counters, which give a mean but no percentiles.
func totals(total, count term) histogramTerm {
	return histogramTerm{slices.Concat(total.names, count.names), func(p rows) func([]float64) metrics.Histogram {
		total, count := total.bind(p), count.bind(p)
		if total == nil || count == nil {
			return nil
		}
		return histogramOf([]float64{math.Inf(1)}, []formula{count}, total)
	}}
}

func histogramOf(bounds []float64, counts []formula, total formula) func([]float64) metrics.Histogram {
	return func(values []float64) metrics.Histogram {
		h := metrics.Histogram{Bounds: bounds, Counts: make([]float64, len(counts)), Sum: total(values)}
		all := h.Sum
		for i, count := range counts {
			h.Counts[i] = count(values)
			all += h.Counts[i]
		}
		if !metrics.Known(all) {
			return metrics.Histogram{}
		}
		return h
	}
}
