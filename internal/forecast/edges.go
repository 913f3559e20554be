package forecast

import (
	"math"

	"stormtop/internal/stats"
)

// halvings narrow a search over a factor of eight to 3%, which is less than chance moves it.
const halvings = 6

// edge finds the largest value between low and high that passes, on a log scale.
// It is zero if none does, and +Inf if high does.
func edge(low, high float64, passes func(float64) bool) float64 {
	if passes(high) {
		return math.Inf(1)
	}
	passed := 0.0
	for range halvings {
		if middle := math.Sqrt(low * high); passes(middle) {
			low, passed = middle, middle
		} else {
			high = middle
		}
	}
	if passed == 0 && passes(low) {
		return low
	}
	return passed
}

func itself(v float64) float64 { return v }

// A Target is the seconds within which 95% of calls should start, get a first token, and end. Zero is any.
type Target struct{ Wait, FirstToken, Whole float64 }

// HighestRate is the most calls a second that meet a target, and never above capacity. It is zero if none do.
func (p *Pool) HighestRate(target Target) stats.Estimate {
	within := func(seconds, limit float64) bool { return limit == 0 || seconds <= limit }
	cost := halvings * p.likeliest.steadyAttempts(p.likeliest.capacity())
	return spread(each(p, cost, func(m *model, seed int) float64 {
		return min(m.capacity(), edge(m.capacity()/20, m.capacity(), func(rate float64) bool {
			l := m.steady(rate, Patient, seed)
			return within(l.wait, target.Wait) && within(l.firstToken, target.FirstToken) && within(l.answer, target.Whole)
		}))
	}), itself)
}

// Patient callers never give up.
var Patient = Callers{Timeout: math.Inf(1), Attempts: 1}

// harshest is the surge, in capacities, beyond which a larger one leaves the same wreck.
const harshest = 4

// LargestSurge is the most calls a second, for so many seconds, after which the
// pool is well again. It is +Inf if it always is, and zero if it is not even without one.
func (p *Pool) LargestSurge(rate, seconds float64, callers Callers) stats.Estimate {
	top := harshest * p.likeliest.capacity()
	return p.survivable(rate, top, func(surge float64) Scenario {
		return Scenario{Before: rate, Rate: rate, Surge: Surge{Rate: surge, Seconds: seconds}, Callers: callers}
	})
}

// LongestStall is the like for a pause of the engines, in seconds.
func (p *Pool) LongestStall(rate float64, callers Callers) stats.Estimate {
	return p.survivable(callers.Timeout/8, harshest*callers.Timeout, func(seconds float64) Scenario {
		return Scenario{Before: rate, Rate: rate, Surge: Surge{Seconds: seconds, Slowdown: math.Inf(1)}, Callers: callers}
	})
}

func (p *Pool) survivable(low, high float64, scenario func(float64) Scenario) stats.Estimate {
	// Most runs of a search use far fewer than all attempts.
	cost := halvings / 2 * p.likeliest.attempts(scenario(high))
	return spread(each(p, cost, func(m *model, seed int) float64 {
		return edge(low, high, func(v float64) bool { return m.try(scenario(v), seed).outcome <= Heals })
	}), itself)
}

// A plausible surge is twice the calls for a minute, as when one of two pools
// takes the other's traffic while that restarts.
const Plausible, PlausibleSeconds = 2, 60

// An Outlook is how near a calm pool is to a retry loop. The zero value is none.
type Outlook struct {
	Rate    float64 // calls a second
	Callers Callers
	Margin  float64 // times Rate: the largest surge of PlausibleSeconds that heals; +Inf if any does
}
