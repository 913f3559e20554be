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
	isRate, inPercent bool
	points            []point

	step time.Duration // the usual time between points
}

type point struct {
	at    time.Duration // since 1970
	value float64
}

func (c *column) add(at time.Time, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		c.points = append(c.points, point{time.Duration(at.UnixNano()), value})
	}
}

func (c *column) countsRequests() bool {
	return strings.Contains(c.Name, "running") || strings.Contains(c.Name, "waiting")
}

func (c *column) isSwapped() bool { return c.Label("state") == "swapped" }

var errMixed = errors.New("it may hold several engines; name the column that tells them apart, as in --column 'HEADING=engine', or export each by itself")

// clashes counts the points that have the time of an earlier one, and another value. It
// reports whether a counter shows them to be one engine's, by never falling from row to row.
func (c *column) clashes() (count int, oneEngine bool) {
	rises := true
	for i := 1; i < len(c.points); i++ {
		rises = rises && c.points[i].at >= c.points[i-1].at && c.points[i].value >= c.points[i-1].value
	}
	slices.SortStableFunc(c.points, func(a, b point) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(c.points); i++ {
		if c.points[i].at == c.points[i-1].at && c.points[i].value != c.points[i-1].value {
			count++
		}
	}
	return count, strings.HasSuffix(c.Name, "_total") && !c.isRate && count > 0 && rises
}

func (c *column) sort() {
	slices.SortStableFunc(c.points, func(a, b point) int { return cmp.Compare(a.at, b.at) })
	c.points = slices.CompactFunc(c.points, func(a, b point) bool { return a.at == b.at })
	c.step = medianGap(c.points)
}

func medianGap(points []point) time.Duration {
	if len(points) < 2 {
		return 0
	}
	gaps := make([]time.Duration, len(points)-1)
	for i := range gaps {
		gaps[i] = points[i+1].at - points[i].at
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// settle makes the points what a page would have shown.
func (c *column) settle() {
	c.sort()
	switch {
	case c.isRate:
		total := 0.0
		for i := range c.points {
			if i > 0 {
				total += max(0, c.points[i].value) * (c.points[i].at - c.points[i-1].at).Seconds()
			}
			c.points[i].value = total
		}
	case strings.HasSuffix(c.Name, kvUsage):
		if c.inPercent || slices.ContainsFunc(c.points, func(p point) bool { return p.value > 1 }) {
			for i := range c.points {
				c.points[i].value /= 100
			}
		}
	case strings.HasSuffix(c.Name, "tokens_total"):
		c.dropRepeats()
	}
}

// longestScrape is the slowest that a Prometheus is usually set to scrape.
const longestScrape = time.Minute

// dropRepeats undoes a query whose step was shorter than the scrapes'. Its counters would seem to stall between them.
func (c *column) dropRepeats() {
	changes := slices.CompactFunc(slices.Clone(c.points), func(a, b point) bool { return a.value == b.value })
	scrape := medianGap(changes)
	if scrape <= c.step || scrape > longestScrape {
		return
	}
	var kept point
	c.points = slices.DeleteFunc(c.points, func(p point) bool {
		if p.value != kept.value {
			kept = p
			return false
		}
		return p.at-kept.at < scrape+c.step
	})
	c.step = scrape
}

// at is the value at a time. Between two points it is interpolated, unless some are missing there.
func (c *column) at(t time.Duration) float64 {
	i, found := slices.BinarySearchFunc(c.points, t, func(p point, t time.Duration) int { return cmp.Compare(p.at, t) })
	if found {
		return c.points[i].value
	}
	if i == 0 || i == len(c.points) || c.points[i].at-c.points[i-1].at > 5*c.step/2 {
		return math.NaN()
	}
	a, b := c.points[i-1], c.points[i]
	return a.value + (b.value-a.value)*float64(t-a.at)/float64(b.at-a.at)
}

// contradicts reports whether two columns of one series differ where they overlap.
func (c *column) contradicts(other *column) bool {
	return slices.ContainsFunc(c.points, func(p point) bool { return math.Abs(other.at(p.at)-p.value) > 0 })
}
