// Package metrics turns readings of engines, proxies and GPUs into signals:
// the request ledger and the estimators built on it. It does no I/O and has no
// clock; time is whatever the readings say.
//
// A float64 that cannot be known is NaN throughout. NaN survives arithmetic and
// fails every comparison, so a missing series makes what depends on it unknown
// and can never satisfy a condition. Test with [Known] before showing a number.
package metrics

import "math"

// Unknown returns the value of a quantity that was not measured.
func Unknown() float64 { return math.NaN() }

// Known reports whether v is a real measurement or estimate.
func Known(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
