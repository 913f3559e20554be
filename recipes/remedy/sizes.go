package remedy

import (
	"cmp"
	"math"
	"time"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// An Advisor advises on one pool of a node.
type Advisor struct {
	*condition.View
	Advice
}

// Advice is what an incident has settled on, so that the commands hold still. The zero value is nothing.
type Advice struct {
	InFlight float64 // calls in flight
	Blamed   string  // a caller
	Seated   bool    // InFlight has been simulated, for a collapse
	Progress Progress
}

// Progress is how a remedy that is in force bears on further advice.
type Progress uint8

// The zero value is none.
const (
	Trying    Progress = iota + 1 // it works, or has not had its time, so a harsher one must wait
	NotEnough                     // it has had its time
)

// Capacity is the calls a second that advice counts on.
func (a Advisor) Capacity() float64 { return a.Signals[metrics.Capacity] }

// EngineCount is the engines that answer, and at least one.
func (a Advisor) EngineCount() (count float64) {
	for i := range a.Engines {
		if metrics.Known(a.Engines[i].Signals[metrics.BatchSize]) {
			count++
		}
	}
	return max(1, count)
}

// SafeQueue is the queue, in engine requests, at which callers still get their
// answers: half of the tipping queue, since longer answers need the other half.
// With no timeout known it is one batch, a wait of one service time.
func (a Advisor) SafeQueue() float64 {
	return stats.Or(max(1, math.Floor(a.Queue.Tipping/2)), a.GoodBatch)
}

// inFlightCap is the one that the incident has settled on, if any.
func (a Advisor) inFlightCap() float64 { return cmp.Or(a.InFlight, a.CapByFormula()) }

// CapByFormula is the concurrent calls that keep the engine well used and its
// callers in time. Under a batch limit the rest wait. Without one they slow
// every answer, so the mean answer gets half of the timeout.
func (a Advisor) CapByFormula() float64 {
	if a.Has[metrics.Evicting] {
		return math.Ceil(tuning.Seated * a.Signals[metrics.SessionsThatFit])
	}
	requests := a.GoodBatch + a.SafeQueue()
	room := stats.Least(a.Signals[metrics.Slots], a.Signals[metrics.KVBatch])
	if held := a.Limit == metrics.SlotsLimit && !metrics.Known(a.Signals[metrics.Slots]) || a.Limit == metrics.ProxyLimit; a.GoodBatch < tuning.Busy*room && !held {
		requests = max(a.GoodBatch, stats.Or((a.Queue.Tipping+a.GoodBatch)/2, 0))
	}
	return math.Ceil(requests / a.Signals[metrics.SamplesPerCall])
}

// CapBySimulation is the one for a collapse, and takes about 60 ms. It is unknown unless calm has shown what a cached turn costs.
func (a Advisor) CapBySimulation() float64 {
	if a.Profile == nil || !(a.Sessions.Rate > 0) {
		return metrics.Unknown()
	}
	return forecast.NewPool(a.Simulated(), forecast.Change{}).Quick().Seats(a.Sessions.Rate, a.Held(), a.Sessions.Fit)
}

// Settling is how long a remedy needs to show: one timeout for the attempts in
// flight to leave and one for new ones to end, or else a window; and then a hold.
func (a Advisor) Settling() time.Duration {
	life := a.Signals[metrics.CallerTimeout]
	if a.Has[metrics.Evicting] { // each session needs a turn to be cached again, and one to show it
		life = a.Held() / a.Signals[metrics.FinishRate]
	}
	return max(a.Judged, stats.Duration(2*life)) + a.Hold()
}
