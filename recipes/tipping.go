package recipes

import (
	"cmp"

	"stormtop/metrics"
)

var tipping = recipe{
	Entry: Entry{
		ID: "tipping", Title: "About to tip", Severity: "warning",
		Fires:    "The queue grows beyond chance, nobody has timed out yet, and at this growth it reaches capacity x (timeout - service time) within three windows.",
		Needs:    "The callers' timeout: --client-timeout, or one inferred in an earlier incident.",
		FooledBy: "A burst that is about to end.",
		Do:       "Cap concurrency now, while no retries have begun.",
	},
	needs:  []need{needsQueue, needsTimeout},
	prompt: true,
	judge: func(t *trial) ruling {
		growing := t.Queue.Trend == metrics.Growing || t.active && t.Queue.Trend == metrics.Wandering
		failing := t.Queue.Abandoned || t.has("retry-storm", "late-work", "stalled")
		left := t.secondsToTipping()
		return ruleIf(growing && !failing && left > 0 && left <= 3*t.Judged.Seconds(), Warning, Likely)
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		return Explanation{
			Summary:  sentence("At this growth, timeouts begin in about %s: %s wait now, and %s is too many.", seconds(v.secondsToTipping()), whole(s[metrics.TotalQueueDepth]), whole(v.tippingQueue())),
			Action:   cmp.Or(v.capAction(), "shed calls"),
			Evidence: append(list(sentence("The queue grows by %s, and callers wait at most %s.", rate(v.growth()), v.timeout())), v.flowEvidence()...),
			Remedies: list(v.capRemedy(), v.replicasRemedy(s[metrics.CallRate])),
		}
	},
}

func (v view) tippingQueue() float64 {
	return tippingQueue(v.safeCapacity()*v.Signals[metrics.SamplesPerCall], v.slots(), v.Signals[metrics.CallerTimeout])
}

// growth is the queue's growth a second since it began to stand, if that is within the window.
func (v view) growth() float64 {
	if standing := v.Queue.Standing + v.node.Interval; standing < v.Window {
		return v.Signals[metrics.TotalQueueDepth] / standing.Seconds()
	}
	return v.Signals[metrics.QueueGrowth]
}

func (v view) secondsToTipping() float64 {
	if !(v.growth() > 0) {
		return metrics.Unknown()
	}
	return (v.tippingQueue() - v.Signals[metrics.TotalQueueDepth]) / v.growth()
}
