package metrics

import (
	"math"
	"time"
)

// ratio is unknown unless the denominator is positive. The slack keeps
// interpolation's rounding from passing for a count.
func ratio(numerator, denominator float64) float64 {
	if denominator > 1e-9 {
		return numerator / denominator
	}
	return Unknown()
}

// firstKnown picks the best estimate that there is.
func firstKnown(values ...float64) float64 {
	for _, v := range values {
		if Known(v) {
			return v
		}
	}
	return Unknown()
}

// least and most pass over unknown values, which min and max would spread.
func least(a, b float64) float64 { return firstKnown(min(a, b), a, b) }
func most(a, b float64) float64  { return firstKnown(max(a, b), a, b) }

func clamp(v, low, high float64) float64 { return min(max(v, low), high) }

// countError is the standard error of a count of independent events.
func countError(count float64) float64 { return math.Sqrt(max(count, 1)) }

// duration is zero for an unknown number of seconds.
func duration(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(clamp(firstKnown(seconds, 0), 0, century) * float64(time.Second))
}
