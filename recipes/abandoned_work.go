package recipes

import "stormtop/metrics"

var abandonedWork = recipe{
	Entry: Entry{
		ID: "abandoned-work", Title: "Users hang up", Severity: "info",
		Fires:    "The engine has room, and at least 5% of requests, and at least five in the window, are abandoned.",
		Needs:    "The engine's HTTP series or abort counter. Without either, only those who leave after a first token are seen.",
		FooledBy: "Errors inside a stream, which vLLM also counts as 2xx with no finish.",
		Do:       "Usually nothing: people press stop. If it is new, look for a timeout that is shorter than an answer.",
	},
	needs: []need{needsHangUps},
	judge: func(t *trial) ruling {
		// Requests still in prefill, or preempted, can pass for abandoned ones on an engine without HTTP series.
		left := t.count(metrics.AbandonRate)
		if preempted := t.count(metrics.PreemptionRate); preempted > 0 {
			left -= preempted
		}
		enough := left >= t.threshold(4.5, 1.5) && t.abandonedShare() >= t.threshold(0.05, 0.025)
		roomy := !t.Queue.Aftermath && t.Signals[metrics.TotalQueueDepth] < metrics.DeepQueue(t.Signals[metrics.BatchSize])/2
		return ruleIf(enough && roomy && !t.has("stalled") && !t.silent(), Info, Confirmed)
	},
	explain: func(v view) Explanation {
		return Explanation{
			Summary: join(
				sentence("%s of requests are abandoned, though the engine has room.", percent(v.abandonedShare())),
				sentence("That wastes ~%s of tokens.", percent(v.Signals[metrics.WastedShare]))),
			Evidence: append(v.flowEvidence(), "Latency percentiles describe only the requests that finished."),
			Remedies: list(join("People press stop. If this is new, look for a timeout shorter than an answer.",
				sentence("The slowest 5%% take over %s.", seconds(v.Quantiles[metrics.RequestTime].P95)))),
		}
	},
}

func (v view) abandonedShare() float64 {
	s := &v.Signals
	return s[metrics.AbandonRate] / (s[metrics.AbandonRate] + s[metrics.FinishRate])
}
