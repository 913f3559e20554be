// Package metrics has the data that the stages of the core hand on: readings on
// the way in, and each pool's facts on the way out. Packages books, model and
// facts, in that order, make one from the other. None does I/O or has a clock.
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
