package history

import (
	"math"
	"slices"
	"sort"
	"time"

	"stormtop/metrics"
)

// A Range is the least and the greatest value over some time, so that zooming
// out never hides a peak. Both are NaN if nothing was known.
type Range struct{ Lo, Hi float32 }

var unknown = Range{float32(math.NaN()), float32(math.NaN())}

// Known reports whether anything was measured.
func (r Range) Known() bool { return !math.IsNaN(float64(r.Lo)) }

func (r Range) union(other Range) Range {
	switch {
	case !r.Known():
		return other
	case !other.Known():
		return r
	}
	return Range{min(r.Lo, other.Lo), max(r.Hi, other.Hi)}
}

func rangeOf(v float64) Range {
	if !metrics.Known(float64(float32(v))) {
		return unknown
	}
	return Range{float32(v), float32(v)}
}

// Peak is the greatest value in a trace, or NaN.
func Peak(trace []Range) float64 {
	all := unknown
	for _, r := range trace {
		all = all.union(r)
	}
	return float64(all.Hi)
}

// The width of a bucket in each tier.
var tierSteps = [...]time.Duration{time.Second, 10 * time.Second, time.Minute, 15 * time.Minute}

// A track is the past of one subject's columns, at several resolutions.
type track struct {
	tiers   [len(tierSteps)]tier
	places  []uint8 // of each column in a bucket, from 1. One that was never known, like most of an engine's, has none
	columns uint8   // that have a place
	latest  time.Time
}

type tier struct {
	buckets []bucket // oldest first; a step with no sample has none
	trimmed bool
}

type bucket struct {
	last     int64 // when its last sample was taken, in Unix nanoseconds
	afterGap bool  // samples were missed just before it
	ranges   []Range
}

// Two samples further apart than this many intervals have a gap between them.
const gapIntervals = 3

// add takes one sample and keeps at most depth buckets in each tier.
func (t *track) add(at time.Time, interval time.Duration, values []float64, depth int) {
	afterGap := at.Sub(t.latest) > gapIntervals*max(interval, time.Second)
	t.latest = at
	for column, v := range values {
		if t.places[column] == 0 && metrics.Known(v) {
			t.columns++
			t.places[column] = t.columns
		}
	}
	for i, step := range tierSteps {
		tier := &t.tiers[i]
		if n := len(tier.buckets); n == 0 || tier.buckets[n-1].last/int64(step) != at.UnixNano()/int64(step) {
			tier.trim(depth - 1)
			tier.buckets = append(tier.buckets, bucket{afterGap: afterGap})
		}
		open := &tier.buckets[len(tier.buckets)-1]
		open.last = at.UnixNano()
		if missing := int(t.columns) - len(open.ranges); missing > 0 {
			open.ranges = append(open.ranges, slices.Repeat([]Range{unknown}, missing)...)
		}
		for column, v := range values {
			if at := int(t.places[column]) - 1; at >= 0 {
				open.ranges[at] = open.ranges[at].union(rangeOf(v))
			}
		}
	}
}

func (t *tier) trim(keep int) {
	if excess := len(t.buckets) - keep; excess > 0 {
		clear(t.buckets[:excess])
		t.buckets, t.trimmed = t.buckets[excess:], true
	}
}

// lost reports whether the tier no longer reaches back to a time.
func (t *tier) lost(at int64) bool { return t.trimmed && t.buckets[0].last > at }

// tierFor picks the coarsest tier that still resolves step, or a coarser one
// if that no longer reaches back to from.
func (t *track) tierFor(from int64, step time.Duration) []bucket {
	i := 0
	for i+1 < len(tierSteps) && (tierSteps[i+1] <= step || t.tiers[i].lost(from)) {
		i++
	}
	return t.tiers[i].buckets
}

// Slot says which of the n slots of a trace holds t. Slots lie on multiples of
// their length, so a chart scrolls without changing shape.
func Slot(t, end time.Time, span time.Duration, n int) int {
	step := int64(slotLength(span, n))
	return int(t.UnixNano()/step-end.UnixNano()/step) + n - 1
}

func slotLength(span time.Duration, n int) time.Duration {
	return max(span/time.Duration(n), time.Millisecond)
}

// trace fills the slots. A sample stands for the time since the one before, unless there was a gap.
func (t *track) trace(column int, end time.Time, span time.Duration, slots []Range) {
	at := int(t.places[column]) - 1
	slotOf := func(b bucket) int { return Slot(time.Unix(0, b.last), end, span, len(slots)) }
	buckets := t.tierFor(end.Add(-span).UnixNano(), slotLength(span, len(slots)))
	start := sort.Search(len(buckets), func(i int) bool { return slotOf(buckets[i]) >= 0 })
	for i := start; i < len(buckets) && buckets[i].last <= end.UnixNano(); i++ {
		to := slotOf(buckets[i])
		from := to
		if i > 0 && !buckets[i].afterGap {
			from = min(to, slotOf(buckets[i-1])+1)
		}
		for slot := max(from, 0); slot <= to && slot < len(slots) && at >= 0 && at < len(buckets[i].ranges); slot++ {
			slots[slot] = slots[slot].union(buckets[i].ranges[at])
		}
	}
}
