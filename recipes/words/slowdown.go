package words

import (
	"stormtop/internal/say"
	"stormtop/metrics"
)

var slowdown = recipe{
	Entry: Entry{
		ID: "slowdown", Title: "Slowdown", Severity: "warning",
		Fires:    "An engine's steps take a quarter longer than the model of its time predicts for the same batch, context and prefill, beyond the model's error.",
		Needs:    "The inter-token latency histogram, and half a window of normal work on record. GPU clocks and power add evidence.",
		FooledBy: "Work that costs more in ways no series shows, such as structured output or LoRA adapters. A slowdown that began before stormtop did looks normal.",
		Do:       "Look at clocks, power and temperature, and at what else uses the GPU. No throttle flag is not an all-clear.",
	},
	needs:    []need{needsStepTime},
	isItsOwn: true,
	test: func(v View) result {
		return found(v.Conditions.Slow && !v.has("stalled"), Warning, Confirmed)
	},
	explain: func(v View) Explanation {
		slowest := &v.Engines[0]
		for i := range v.Engines {
			if v.Engines[i].Signals[metrics.Slowdown] == v.Signals[metrics.Slowdown] {
				slowest = &v.Engines[i]
			}
		}
		s := &slowest.Signals
		return Explanation{
			Summary: say.Join(
				slowest.Name+" is slower at the same load.",
				say.If(s[metrics.Slowdown] > 1, say.Sentence("Its steps take ~%s as long as they should.", say.Times(s[metrics.Slowdown])))),
			Action: "check the GPU's clock, power and temperature",
			Evidence: append(say.List(
				say.Sentence("A step takes %s with %s running.", say.Seconds(s[metrics.StepTime]), say.Whole(s[metrics.BatchSize])),
			), v.gpuEvidence()...),
			Remedies: say.List(
				"Run nvidia-smi -q -d PERFORMANCE,CLOCK,POWER, and look for other processes on the GPU. A power cap alone is normal under prefill; no throttle flag is not an all-clear.",
				say.If(len(v.Engines) > 1, "Send less to this replica, or drain it."),
				say.If(v.Queue.Congested(), v.advise().Cap())),
		}
	},
}
