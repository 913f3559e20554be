package recipes

import "stormtop/metrics"

var kvPressure = recipe{
	Entry: Entry{
		ID: "kv-pressure", Title: "KV cache pressure", Severity: "warning",
		Fires:    "A queue has stood for half a window, or is a backlog, because one more request would not fit in the KV cache or because requests are preempted.",
		Needs:    "The KV gauge. Preemptions with no standing queue cost little and do not count.",
		FooledBy: "A few very long prompts that cannot fit while the gauge reads low.",
		Do:       "Make room in the cache or shorten requests. More slots will not help.",
	},
	needs: []need{needsQueue, needsKV},
	judge: func(t *trial) ruling {
		stood := t.active || t.Queue.Backlog || t.Queue.Standing >= t.Judged/2
		return ruleIf(stood && t.Limit == metrics.KVLimit && !t.has("stalled"), Warning, Confirmed)
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		preempting := when(s[metrics.PreemptionRate] > 0, sentence("Preemptions at %s throw work away.", rate(s[metrics.PreemptionRate])))
		return Explanation{
			Summary:  join(sentence("The KV cache is %s full with %s running, so %s wait.", percent(s[metrics.KVShare]), whole(s[metrics.BatchSize]), whole(s[metrics.QueueDepth])), preempting),
			Action:   "limit max_tokens, or make room in the cache",
			Evidence: append(list(sentence("It holds %s tokens.", whole(s[metrics.KVTokens])), sentence("Output is %s tokens.", rate(s[metrics.OutputTokenRate]))), v.flowEvidence()...),
			Remedies: list(
				v.limitRemedy(),
				when(preempting != "", sentence("Stop the preemptions with %s %s, just under what fits (needs a restart).", v.engineSettings().slots, whole(max(1, 0.9*s[metrics.BatchSize]/v.engineCount())))),
				v.capRemedy()),
		}
	},
}
