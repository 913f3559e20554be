package metrics

import "math"

// A scale is the time scales of one pool, in seconds. Queues fill and drain in
// units of the service time, so every window is a multiple of it, and a node
// that is ten times slower gets the same diagnosis ten times later.
type scale struct {
	interval float64
	service  float64
	window   float64 // that diagnoses judge over
	shown    float64 // that reported rates cover
	horizon  float64 // that ledgers keep
}

const (
	// Seven turns of a batch of 16 are about 100 requests, a sampling error of 10%.
	turnsPerWindow = 7
	// Below this, bursts of clients and the garbage collector are all that a window sees.
	shortestWindow = 10
	// Stands in until a request has finished.
	assumedServiceTime = 3
)

func newScale(interval, service, arrivalRate, retryHorizon float64) scale {
	s := scale{interval: interval, service: clamp(firstKnown(service, assumedServiceTime), 0.01, 3600)}
	s.window = max(turnsPerWindow*s.service, shortestWindow, 3*interval)
	s.horizon = most(15*s.window, 4*retryHorizon)

	// Reported rates should be current, so they cover over a minute only if a
	// minute holds too few answers or arrivals to mean anything.
	const minute, fewArrivals = 60, 20
	s.shown = min(s.window, most(max(minute, 2*s.service), ratio(fewArrivals, arrivalRate)))
	if interval > 0 {
		s.shown = max(1, math.Floor(s.shown/interval+0.01)) * interval
	}
	return s
}

// part is a share of the window, but at least one interval.
func (s scale) part(share float64) float64 { return max(s.window*share, s.interval) }

// breaks reports whether a gap between readings is too long to average over.
func (s scale) breaks(gap float64) bool { return gap > max(2*s.window, 5*s.interval) && s.interval > 0 }
