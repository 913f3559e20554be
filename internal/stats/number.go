// Package stats has the one estimate type and the one test
// behind every finding. A number that cannot be known is NaN.
package stats

import (
	"math"
	"time"
)

// Known reports whether v is a real number.
func Known(v float64) bool { return v-v == 0 }

// Ratio is unknown unless the denominator is positive. The slack keeps
// interpolation's rounding from passing for a count.
func Ratio(numerator, denominator float64) float64 {
	if denominator > 1e-9 {
		return numerator / denominator
	}
	return math.NaN()
}

// Or is the first of the values that is known.
func Or(values ...float64) float64 {
	for _, v := range values {
		if Known(v) {
			return v
		}
	}
	return math.NaN()
}

// Least is min, passing over an unknown value.
func Least(a, b float64) float64 { return Or(min(a, b), a, b) }

// Most is max, passing over an unknown value.
func Most(a, b float64) float64 { return Or(max(a, b), a, b) }

// Clamp keeps v between low and high.
func Clamp(v, low, high float64) float64 { return min(max(v, low), high) }

// Duration is zero for an unknown number of seconds.
func Duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(Clamp(Or(seconds, 0), 0, century) * float64(time.Second))
}
