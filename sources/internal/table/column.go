package table

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"stormtop/sources/page"
)

// A column is one series over time.
type column struct {
	page.Series
	target            string // empty if its labels name none
	gateway           string // the product whose series it is, unless that is an engine
	isRate, inPercent bool
	packing

	usualStep time.Duration // the usual time between points
}

func (c *column) add(at time.Time, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		c.packing.add(point{time.Duration(at.UnixNano()), value})
	}
}

func (c *column) countsRequests() bool {
	return strings.Contains(c.Name, "running") || strings.Contains(c.Name, "waiting")
}

func (c *column) isSwapped() bool { return c.Label("state") == "swapped" }

var errMixed = errors.New("it may hold several engines; name the column that tells them apart, as in --column 'HEADING=engine', or export each by itself")

// sort keeps the first point of each time. It counts the others that have another value, and
// reports whether a counter shows them to be one engine's, by never falling from row to row.
func (c *column) sort() (clashes int, oneEngine bool) {
	points, rises := c.unpack(), true
	for i := 1; i < len(points); i++ {
		rises = rises && points[i].at >= points[i-1].at && points[i].value >= points[i-1].value
	}
	byTime := func(a, b point) int { return cmp.Compare(a.at, b.at) }
	inOrder := slices.IsSortedFunc(points, byTime)
	if !inOrder {
		slices.SortStableFunc(points, byTime)
	}
	for i := 1; i < len(points); i++ {
		if points[i].at == points[i-1].at && points[i].value != points[i-1].value {
			clashes++
		}
	}
	if points = slices.CompactFunc(points, func(a, b point) bool { return a.at == b.at }); !inOrder || len(points) < c.count {
		c.packing = pack(points)
	}
	c.usualStep = medianGap(points)
	return clashes, strings.HasSuffix(c.Name, "_total") && !c.isRate && clashes > 0 && rises
}

func medianGap(points []point) time.Duration {
	if len(points) < 2 {
		return 0
	}
	const sample = 1000
	gaps := make([]time.Duration, min(len(points)-1, sample))
	for i := range gaps {
		at := i * (len(points) - 1) / len(gaps)
		gaps[i] = points[at+1].at - points[at].at
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// settle makes the points what a page would have shown.
func (c *column) settle() {
	isKV := strings.HasSuffix(c.Name, kvUsage)
	if !c.isRate && !isKV && !strings.HasSuffix(c.Name, "tokens_total") {
		return
	}
	points := c.unpack()
	switch {
	case c.isRate:
		total := 0.0
		for i := range points {
			if i > 0 {
				total += max(0, points[i].value) * (points[i].at - points[i-1].at).Seconds()
			}
			points[i].value = total
		}
	case !isKV:
		points = c.withoutRepeats(points)
	case c.inPercent || slices.ContainsFunc(points, func(p point) bool { return p.value > 1 }):
		for i := range points {
			points[i].value /= 100
		}
	}
	c.packing = pack(points)
}

// longestScrape is the slowest that a Prometheus is usually set to scrape.
const longestScrape = time.Minute

// withoutRepeats undoes a query whose step was shorter than the scrapes'. Its counters would seem to stall between them.
func (c *column) withoutRepeats(points []point) []point {
	scrape := medianGap(slices.CompactFunc(points, func(a, b point) bool { return a.value == b.value }))
	if points = c.unpackInto(points); scrape <= c.usualStep || scrape > longestScrape {
		return points
	}
	var kept point
	points = slices.DeleteFunc(points, func(p point) bool {
		if p.value != kept.value {
			kept = p
			return false
		}
		return p.at-kept.at < scrape+c.usualStep
	})
	c.usualStep = scrape
	return points
}

// contradicts reports whether two columns of one series differ where they overlap.
func (c *column) contradicts(other *column) bool {
	theirs := other.cursor()
	for own := c.cursor(); own.next(); {
		if math.Abs(theirs.valueAt(own.now.at, other.usualStep)-own.now.value) > 0 {
			return true
		}
	}
	return false
}
