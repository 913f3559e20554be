package recipes

import (
	"time"

	"stormtop/metrics"
)

// A meanSignals averages each signal over the samples in which it was known.
type meanSignals struct{ sum, count metrics.Signals }

func (m *meanSignals) add(signals *metrics.Signals) {
	for i, v := range signals {
		if metrics.Known(v) {
			m.sum[i] += v
			m.count[i]++
		}
	}
}

func (m *meanSignals) merge(other *meanSignals) {
	for i := range m.sum {
		m.sum[i] += other.sum[i]
		m.count[i] += other.count[i]
	}
}

func (m *meanSignals) value() (mean metrics.Signals) {
	for i := range mean {
		mean[i] = m.sum[i] / m.count[i]
	}
	return mean
}

const chartPoints = 360

// A storyChart holds any length of time in at most chartPoints steps, by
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
		c.from, c.step = sample.time.Add(-sample.interval/2), sample.interval
	}
	for sample.time.Sub(c.from)/c.step >= chartPoints {
		for i := range c.means {
			if i%2 == 0 {
				c.means[i/2] = c.means[i]
			} else {
				c.means[i/2].merge(&c.means[i])
			}
		}
		c.means, c.step = c.means[:(len(c.means)+1)/2], 2*c.step
	}
	at := int(sample.time.Sub(c.from) / c.step)
	for len(c.means) <= at {
		c.means = append(c.means, meanSignals{})
	}
	c.means[at].add(&sample.signals)
}

func (c *storyChart) points() []Point {
	points := make([]Point, len(c.means))
	for i := range points {
		from := c.from.Add(time.Duration(i) * c.step)
		points[i] = Point{Span{from, from.Add(c.step)}, c.means[i].value()}
	}
	return points
}

// An integral is a rate summed over time, with the seconds in which it was known.
type integral struct{ sum, seconds float64 }

func (i *integral) add(rate, seconds float64) {
	if metrics.Known(rate) {
		i.sum += rate * seconds
		i.seconds += seconds
	}
}

// The rates that a tally sums.
const (
	tallyTime = iota
	tallyCalls
	tallyLost
	tallyLostOf // calls while their failing share was known
	tallyRepeats
	tallyTokens
	tallyWasted
	tallyWastedOf
	tallyRates
)

// A tally sums a pool's rates from the start of the story, so the totals of a
// span are the difference of two tallies.
type tally [tallyRates]integral

// add counts the signals as having held for d. Lost calls are calls x failing
// share, repeats are n x calls x (executions per call - 1), and wasted tokens
// are output tokens x wasted share.
func (t *tally) add(s *metrics.Signals, d time.Duration) {
	seconds := d.Seconds()
	t[tallyTime].add(1, seconds)
	t.addShare(tallyCalls, s[metrics.CallRate], s[metrics.FailedShare], seconds)
	t.addShare(tallyTokens, s[metrics.OutputTokenRate], s[metrics.WastedShare], seconds)
	t[tallyRepeats].add(s[metrics.ArrivalRate]*(1-1/s[metrics.ExecutionsPerCall]), seconds)
}

// addShare adds to the integral at whole and the two that follow it.
func (t *tally) addShare(whole int, rate, share, seconds float64) {
	if rate == 0 {
		share = 0 // unknown, but of nothing
	}
	t[whole].add(rate, seconds)
	if metrics.Known(share) {
		t[whole+1].add(rate*share, seconds)
		t[whole+2].add(rate, seconds)
	}
}

func (t *tally) since(earlier *tally) Totals {
	total := func(rate int) Total {
		seconds := t[rate].seconds - earlier[rate].seconds
		if seconds <= 0 {
			return Total{Sum: metrics.Unknown()}
		}
		return Total{max(0, t[rate].sum-earlier[rate].sum), seconds / (t[tallyTime].seconds - earlier[tallyTime].seconds)}
	}
	return Totals{
		Calls: total(tallyCalls), LostCalls: total(tallyLost), RepeatedExecutions: total(tallyRepeats),
		Tokens: total(tallyTokens), WastedTokens: total(tallyWasted),
		LostShare:   total(tallyLost).Sum / total(tallyLostOf).Sum,
		WastedShare: total(tallyWasted).Sum / total(tallyWastedOf).Sum,
	}
}
