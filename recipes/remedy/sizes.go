package remedy

import (
	"cmp"
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// An Advisor advises on one pool of a node.
type Advisor struct {
	*metrics.Pool
	Node     *metrics.Node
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

// batch is the engine requests that the pool runs well at once. A batch of
// one is more likely a gauge that shows nothing than a limit.
func (a Advisor) batch() float64 {
	if a.GoodBatch < 2*a.EngineCount() && a.GoodBatch != a.Signals[metrics.Slots] {
		return metrics.Unknown()
	}
	return a.GoodBatch
}

// servedInTimeout is the engine requests that the pool serves in one timeout of its callers.
func (a Advisor) servedInTimeout() float64 {
	return a.Capacity() * a.Signals[metrics.SamplesPerCall] * a.Signals[metrics.CallerTimeout]
}

// TippingQueue is the queue at which timeouts begin, under first come, first served:
//
//	Q* = μ × (T − S),  with S = batch / μ
//
// μ is capacity in engine requests a second, T the timeout and S the time in a full batch.
func (a Advisor) TippingQueue() float64 { return max(0, a.servedInTimeout()-a.batch()) }

// SafeQueue is the queue, in engine requests, at which callers still get their
// answers: half of the tipping queue, since longer answers need the other half.
// With no timeout known it is one batch, a wait of one service time.
func (a Advisor) SafeQueue() float64 {
	return stats.Or(max(1, math.Floor(a.TippingQueue()/2)), a.batch())
}

// inFlightCap is the cap by formula, tightened if a simulated loop outlived that.
func (a Advisor) inFlightCap() float64 {
	loosest, tightest := a.CapRange()
	return max(tightest, math.Round(loosest*cmp.Or(a.Outlook.CapShare, 1)))
}

// CapRange is the concurrent calls that keep the engine well used and its
// callers in time. Under a batch limit the rest wait. Without one they slow
// every answer, so the mean answer gets half of the timeout. The tightest is the batch alone.
func (a Advisor) CapRange() (loosest, tightest float64) {
	requests := a.batch() + a.SafeQueue()
	room := stats.Least(a.Signals[metrics.Slots], a.Signals[metrics.KVBatch])
	if held := a.Limit == metrics.SlotsLimit && !metrics.Known(a.Signals[metrics.Slots]) || a.Limit == metrics.ProxyLimit; a.batch() < tuning.Busy*room && !held {
		requests = max(a.batch(), stats.Or(a.servedInTimeout()/2, 0))
	}
	samples := a.Signals[metrics.SamplesPerCall]
	return math.Ceil(requests / samples), math.Ceil(a.batch() / samples)
}
