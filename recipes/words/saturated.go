package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/metrics"
)

var saturated = recipe{
	Entry: Entry{
		ID: "saturated", Title: "Saturated", Severity: "info",
		Fires:    "A queue has stood for half a window but is short; or it is deep and pinned, far steadier than independent callers would leave it, as in a batch job.",
		Needs:    "The queue gauges.",
		FooledBy: "A limit upstream that pins the engine's queue while the rest wait or are refused unseen. Watch the proxy too.",
		Do:       "Nothing, for a batch job. For interactive traffic there is no headroom left.",
	},
	needs: []need{needsQueue},
	test: func(v View) result {
		q := v.Queue
		full := q.Backlog && q.Trend == metrics.Pinned || !q.Backlog && q.Standing >= v.Judged/2 && !v.transferring()
		return found(full && v.state == Calm && !v.has("stalled") && !v.silent(), Info, Confirmed)
	},
	explain: func(v View) Explanation {
		return Explanation{
			Summary: say.Join(cmp.Or(say.If(!v.Queue.Backlog && v.Signals[metrics.QueueGrowth] > 0, "Full, with a queue that is still short."), "Full, but keeping up."), v.queueSummary(),
				say.If(v.Queue.Backlog, "The queue is flat at a ceiling: a batch job, or a limit upstream that hides the rest.")),
			Evidence: v.flowEvidence(),
			Remedies: say.List(v.advise().EaseLimit(), "For interactive traffic, add capacity before the next burst: stormtop capacity says how much."),
		}
	},
}

// transferring reports whether the queue is the KV that a pair always has on its way.
func (v View) transferring() bool {
	return v.Side != "" && v.Signals[metrics.DeferredDepth] > v.Signals[metrics.QueueDepth]/2
}
