package words

import (
	"stormtop/internal/say"
	"stormtop/metrics"
)

var recovering = recipe{
	Entry: Entry{
		ID: "recovering", Title: "Recovering", Severity: "info",
		Fires:    "A backlog is falling by more than chance, callers are not abandoning it, and retries do not keep attempts above capacity.",
		Needs:    "The queue gauges.",
		FooledBy: "A lull. A falling queue alone is no recovery: in a loop it can fall by two thirds while most calls still fail, so overload and storms overrule it.",
		Do:       "Wait. If you are shedding, let traffic back once the queue is short.",
	},
	needs: []need{needsQueue},
	test: func(v View) result {
		return found(v.state == Recovering, Info, Confirmed)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		depth, fall := s[metrics.TotalQueueDepth], -s[metrics.QueueGrowth]
		if spare := v.advise().Capacity()*s[metrics.SamplesPerCall] - s[metrics.ArrivalRate]; spare > fall {
			fall = spare // the window may still hold the queue's rise
		}
		e := Explanation{
			Summary:  say.Join(say.Sentence("The queue is draining: %s wait.", say.Whole(depth)), say.If(fall > 0, say.Sentence("It should be gone in about %s.", say.Seconds(depth/fall)))),
			Action:   say.Sentence("if you are shedding, keep on until under %s wait", say.Whole(v.advise().SafeQueue())),
			Evidence: v.flowEvidence(),
			Remedies: say.List(say.Sentence("If you are shedding, it is working. Let traffic back once fewer than %s wait, and keep it under ~%s.", say.Whole(v.advise().SafeQueue()), say.Rate(v.advise().Capacity()))),
		}
		if !v.Queue.Congested() {
			e.Summary = say.Sentence("The engine has room again. Rates still cover the last %s.", say.Period(v.Window))
		}
		if depth < v.advise().SafeQueue() {
			e.Action = "if you are shedding, traffic can come back"
		}
		return e
	},
}
