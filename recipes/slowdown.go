package recipes

import "stormtop/metrics"

var slowdown = recipe{
	Entry: Entry{
		ID: "slowdown", Title: "Slowdown", Severity: "warning",
		Fires:    "An engine's steps take 1.4 times the longest that its own history predicts at this batch, context and prefill load.",
		Needs:    "The inter-token latency histogram, and half a window of normal work on record. GPU clocks and power add evidence.",
		FooledBy: "Work that costs more in ways no series shows, such as structured output or LoRA adapters. A slowdown that began before stormtop did looks normal.",
		Do:       "Look at clocks, power and temperature, and at what else uses the GPU. No throttle flag is not an all-clear.",
	},
	needs: []need{needsStepTime},
	judge: func(t *trial) ruling {
		// The prediction is already an upper bound; this is the margin on top of it.
		return ruleIf(t.Signals[metrics.Slowdown] >= t.threshold(1.4, 1.2), Warning, Confirmed)
	},
	explain: func(v view) Explanation {
		slowest := &v.Engines[0]
		for i := range v.Engines {
			if v.Engines[i].Signals[metrics.Slowdown] == v.Signals[metrics.Slowdown] {
				slowest = &v.Engines[i]
			}
		}
		s := &slowest.Signals
		return Explanation{
			Summary: join(
				slowest.Name+" is slower at the same load.",
				when(s[metrics.Slowdown] > 1, sentence("Its steps take at least %s as long as they should.", times(s[metrics.Slowdown])))),
			Action: "check the GPU's clock, power and temperature",
			Evidence: append(list(
				sentence("A step takes %s with %s running.", seconds(s[metrics.StepTime]), whole(s[metrics.BatchSize])),
			), v.gpuEvidence()...),
			Remedies: list(
				"Run nvidia-smi -q -d PERFORMANCE,CLOCK,POWER, and look for other processes on the GPU. A power cap alone is normal under prefill; no throttle flag is not an all-clear.",
				when(len(v.Engines) > 1, "Send less to this replica, or drain it."),
				when(v.Queue.Congested(), v.capRemedy())),
		}
	},
}
