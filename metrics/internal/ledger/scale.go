package ledger

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Scale is the time scales of one pool, in seconds.
type Scale struct {
	Interval float64
	Service  float64
	Settling float64 // in which a queue finds its level: a few service times
	Window   float64 // that findings are made over
	Shown    float64 // that reported rates cover
	Horizon  float64 // that a pool's ledger keeps
}

// NewScale derives a Scale from a recent span, which may be blank. Evidence comes with requests, so a
// window holds a set number of answers. It is at least two stays, by Little's law on the
// requests held, since retries come in waves a stay apart. A quiet pool does not wait beyond Settling.
func NewScale(interval, service float64, recent Row) Scale {
	s := Scale{Interval: interval, Service: stats.Clamp(stats.Or(service, tuning.AssumedService), 0.01, 3600)}
	shortest, arrivalRate := max(tuning.ShortestWindow, 3*interval), recent.Rate(Arrived)
	s.Settling = max(tuning.Settling*s.Service, shortest)
	s.Window = stats.Least(s.Settling, max(stats.Ratio(max(tuning.Window, 2*recent.Held()), stats.Or(recent.Rate(FinishedCalls), recent.Rate(Finishes))), shortest))
	s.Horizon = tuning.Horizon * s.Settling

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
