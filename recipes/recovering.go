package recipes

import "stormtop/metrics"

var recovering = recipe{
	Entry: Entry{
		ID: "recovering", Title: "Recovering", Severity: "info",
		Fires:    "A backlog is falling by more than chance, callers are not abandoning it, and retries do not keep attempts above capacity.",
		Needs:    "The queue gauges.",
		FooledBy: "A lull. A falling queue alone is no recovery: in a loop it can fall by two thirds while most calls still fail, so overload and storms overrule it.",
		Do:       "Wait. If you are shedding, let traffic back once the queue is short.",
	},
	needs:  []need{needsQueue},
	prompt: true,
	judge: func(t *trial) ruling {
		return ruleIf(t.Queue.Congested() && t.Queue.Trend == metrics.Draining && !t.has("overload", "stalled"), Info, Confirmed)
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		depth, fall := s[metrics.TotalQueueDepth], -s[metrics.QueueGrowth]
		if spare := v.safeCapacity()*s[metrics.SamplesPerCall] - s[metrics.ArrivalRate]; spare > fall {
			fall = spare // the window may still hold the queue's rise
		}
		e := Explanation{
			Summary:  join(sentence("The queue is draining: %s wait.", whole(depth)), when(fall > 0, sentence("It should be gone in about %s.", seconds(depth/fall)))),
			Action:   sentence("if you are shedding, keep on until under %s wait", whole(v.safeQueue())),
			Evidence: v.flowEvidence(),
			Remedies: list(sentence("If you are shedding, it is working. Let traffic back once fewer than %s wait, and keep it under ~%s.", whole(v.safeQueue()), rate(v.safeCapacity()))),
		}
		if depth < v.safeQueue() {
			e.Action = "if you are shedding, traffic can come back"
		}
		return e
	},
}
