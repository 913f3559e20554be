package condition

import (
	"time"

	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// The verdicts of a node or pool that has no finding.
const (
	Healthy = "healthy"
	Idle    = "idle"
	Unknown = "unknown"
)

// ShortestWatch is the least time in which a standing queue can be told from a burst.
const ShortestWatch = tuning.ShortestWindow * time.Second

// Watched is how long the pool has been, and how long it takes to call it well.
func (v *View) Watched() (seen, needed time.Duration) {
	if seen, needed = v.Node.Elapsed, max(ShortestWatch, 2*v.Node.Interval); seen < needed {
		return seen, needed
	}
	return v.Window, min(v.Hold(), time.Minute)
}

// Losing reports whether calls may be failing, but too few have ended to say.
func (v *View) Losing() bool {
	s := &v.Signals
	return s[metrics.FailedShare] > tuning.Failing && s[metrics.FailedShare]*s[metrics.ArrivalRate]*v.Window.Seconds() >= tuning.Strays
}

// Unproven reports whether requests run, and none has ever been seen to finish.
func (v *View) Unproven() bool { return v.NoFinishYet && v.Signals[metrics.BatchSize] > 0 }

// QuietVerdict is the verdict of a pool that has no finding.
func (v *View) QuietVerdict() string {
	s := &v.Signals
	switch seen, needed := v.Watched(); {
	case v.Window == 0 || seen < needed || v.Losing() || !metrics.Known(s[metrics.BatchSize]+s[metrics.QueueDepth]) || v.Behind() || v.Silent() || v.Unproven():
		return Unknown
	case s[metrics.BatchSize] == 0 && !(s[metrics.TotalQueueDepth] > 0) && !(s[metrics.ArrivalRate] > 0) && !(s[metrics.OutputTokenRate] > 0):
		return Idle
	}
	return Healthy
}
