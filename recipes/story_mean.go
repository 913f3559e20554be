package recipes

import (
	"math"
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// A meanSignals averages each signal over the samples in which it was known. A
// sample weighs as much as its window, since the first ones cover only seconds.
type meanSignals struct{ sum, weight metrics.Signals }

func (m *meanSignals) add(sample *storySample) {
	s := &sample.Signals
	// Capacity is no rate that varies, but one number seen again: a measurement outweighs a guess.
	doubt := stats.Or(max(tuning.StepNoise, math.Log(s[metrics.CapacityHigh]/s[metrics.CapacityLow])), 1)
	for i, v := range s {
		weight := max(sample.window, sample.interval, time.Millisecond).Seconds()
		if signal := metrics.Signal(i); signal == metrics.Capacity || signal == metrics.CapacityLow || signal == metrics.CapacityHigh {
			weight /= doubt * doubt
		}
		if metrics.Known(v) {
			m.sum[i] += weight * v
			m.weight[i] += weight
		}
	}
}

func (m *meanSignals) merge(other *meanSignals) {
	for i := range m.sum {
		m.sum[i] += other.sum[i]
		m.weight[i] += other.weight[i]
	}
}

func (m *meanSignals) value() (mean metrics.Signals) {
	for i := range mean {
		mean[i] = m.sum[i] / m.weight[i]
	}
	return mean
}

// chartPoints gives the charts of many pools fewer steps, so that their memory stays bounded.
func chartPoints(pools int) int { return min(max(360*16/pools, 45), 360) }

// A storyChart holds any length of time in at most its samples' chartPoints steps, by
// doubling the step whenever it is full.
type storyChart struct {
	from  time.Time
	step  time.Duration
	means []meanSignals
}

func (c *storyChart) add(sample *storySample) {
	if c.step == 0 {
		if sample.interval == 0 {
			return
		}
		// Centred on the scrapes, so that jitter leaves no step empty.
		c.from, c.step = sample.Time.Add(-sample.interval/2), sample.interval
	}
	for sample.Time.Sub(c.from)/c.step >= time.Duration(sample.chartPoints) {
		for i := range c.means {
			if i%2 == 0 {
				c.means[i/2] = c.means[i]
			} else {
				c.means[i/2].merge(&c.means[i])
			}
		}
		c.means, c.step = c.means[:(len(c.means)+1)/2], 2*c.step
	}
	at := int(sample.Time.Sub(c.from) / c.step)
	for len(c.means) <= at {
		c.means = append(c.means, meanSignals{})
	}
	c.means[at].add(sample)
}

func (c *storyChart) points() []Point {
	points := make([]Point, len(c.means))
	for i := range points {
		from := c.from.Add(time.Duration(i) * c.step)
		points[i] = Point{Span{from, from.Add(c.step)}, c.means[i].value()}
	}
	return points
}
