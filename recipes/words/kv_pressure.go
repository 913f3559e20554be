package words

import (
	"stormtop/internal/say"
	"stormtop/metrics"
)

var kvPressure = recipe{
	Entry: Entry{
		ID: "kv-pressure", Title: "KV cache pressure", Severity: "warning",
		Fires:    "A queue has stood for half a window, or is a backlog, because one more request would not fit in the KV cache or because requests are preempted.",
		Needs:    "The KV gauge. Preemptions with no standing queue cost little and do not count.",
		FooledBy: "A few very long prompts that cannot fit while the gauge reads low.",
		Do:       "Make room in the cache or shorten requests. More slots will not help.",
	},
	needs:   []need{needsQueue, needsKV},
	lingers: true,
	test: func(v View) result {
		stood := v.active || v.Queue.Backlog || v.Queue.Standing >= v.Judged/2
		return found(stood && v.Limit == metrics.KVLimit && !v.has("stalled"), Warning, Confirmed)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		preempting := say.If(s[metrics.PreemptionRate] > 0, say.Sentence("Preemptions at %s throw work away.", say.Rate(s[metrics.PreemptionRate])))
		return Explanation{
			Summary:  say.Join(say.Sentence("The KV cache is %s full with %s running, so %s wait.", say.Percent(s[metrics.KVShare]), say.Whole(s[metrics.BatchSize]), say.Whole(s[metrics.QueueDepth])), preempting),
			Action:   "limit max_tokens, or make room in the cache",
			Evidence: append(say.List(say.Sentence("It holds %s tokens.", say.Whole(s[metrics.KVTokens])), say.Sentence("Output is %s tokens.", say.Rate(s[metrics.OutputTokenRate]))), v.flowEvidence()...),
			Remedies: say.List(
				v.advise().EaseLimit(),
				say.If(preempting != "", v.advise().StopPreemptions()),
				v.advise().Cap()),
		}
	},
}
