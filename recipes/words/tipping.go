package words

import (
	"cmp"

	"stormtop/internal/say"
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
	needs: []need{needsQueue, needsTimeout},
	test: func(v View) result {
		growing := v.Queue.Trend == metrics.Growing || v.active && v.Queue.Trend == metrics.Wandering
		failing := v.state >= Failing || v.has("late-work", "stalled")
		left := v.secondsToTipping()
		return found(growing && !failing && left > 0 && left <= 3*v.Judged.Seconds(), Warning, Likely)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary:  say.Sentence("At this growth, timeouts begin in about %s: %s wait now, and %s is too many.", say.Seconds(v.secondsToTipping()), say.Whole(s[metrics.TotalQueueDepth]), say.Whole(v.advise().TippingQueue())),
			Action:   cmp.Or(v.advise().CapAction(), "shed calls"),
			Evidence: append(say.List(say.Sentence("The queue grows by %s, and callers wait at most %s.", say.Rate(v.growth()), v.timeout())), v.flowEvidence()...),
			Remedies: say.List(v.advise().Cap(), v.advise().Replicas(s[metrics.CallRate])),
		}
	},
}

// growth is the queue's growth a second since it began to stand, if that is within the window.
func (v View) growth() float64 {
	if standing := v.Queue.Standing + v.Node.Interval; standing < v.Window {
		return v.Signals[metrics.TotalQueueDepth] / standing.Seconds()
	}
	return v.Signals[metrics.QueueGrowth]
}

func (v View) secondsToTipping() float64 {
	if !(v.growth() > 0) {
		return metrics.Unknown()
	}
	return (v.advise().TippingQueue() - v.Signals[metrics.TotalQueueDepth]) / v.growth()
}
