package ledger

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Scale is the time scales of one pool, in seconds. Queues fill and drain in
// units of the service time, so every window is a multiple of it, and a node
// that is ten times slower gets the same diagnosis ten times later.
type Scale struct {
	Interval float64
	Service  float64
	Window   float64 // that findings are made over
	Shown    float64 // that reported rates cover
	Horizon  float64 // that a pool's ledger keeps
}

// NewScale derives a Scale. All but the interval may be unknown.
func NewScale(interval, service, arrivalRate float64) Scale {
	s := Scale{Interval: interval, Service: stats.Clamp(stats.Or(service, tuning.AssumedService), 0.01, 3600)}
	s.Window = max(tuning.Window*s.Service, tuning.ShortestWindow, 3*interval)
	s.Horizon = tuning.Horizon * s.Window

	// Reported rates should be current, so they cover over a minute only if a
	// minute holds too few answers or arrivals to mean anything.
	const minute = 60
	s.Shown = min(s.Window, stats.Most(max(minute, s.Window/2), stats.Ratio(tuning.Few, arrivalRate)))
	if interval > 0 {
		s.Shown = max(1, math.Floor(s.Shown/interval+0.01)) * interval
	}
	return s
}

// Half is half a window, but at least one interval.
func (s Scale) Half() float64 { return max(s.Window/2, s.Interval) }

// Breaks reports whether a gap between readings is too long to average over.
func (s Scale) Breaks(gap float64) bool { return gap > max(2*s.Window, 5*s.Interval) && s.Interval > 0 }
