package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/metrics"
)

var metastableLoop = recipe{
	Entry: Entry{
		ID: "metastable-loop", Title: "Metastable retry loop", Severity: "critical",
		Fires: "In a retry storm, first tries alone would fit within capacity, beyond sampling error, and have for longer than one call keeps retrying; " +
			"yet a third of them get no answer, and answers are not picking up. It waits one more timeout, unless the engine cannot even admit attempts as fast as they come.",
		Needs: "What retry-storm needs, and a capacity, which needs the length of a complete answer: from a calm period or the engine's lifetime totals.",
		FooledBy: "Answers that grew longer just as callers began to abandon them, which overstates capacity. A loop near its edge can still heal by luck. " +
			"If clients retry without closing, the evidence is as old as the queue is long, and the finding comes that late unless you give the hints.",
		Do: "Remove the retries or cap concurrency until the queue is short. More capacity is not needed, and a restart with the same traffic can tip again.",
	},
	needs: []need{needsQueue, needsTokens, needsRetryEvidence},
	test: func(v View) result {
		return found(v.state == Loop, Critical, v.retryConfidence())
	},
	explain: func(v View) Explanation {
		demand := v.Signals[metrics.CallRate] // as on the screen, unless one window's noise hides that it fits
		if !(demand < 0.9*v.advise().Capacity()) {
			demand = v.Retries.Demand
		}
		return Explanation{
			Summary: say.Join(
				cmp.Or(say.Sentence("Callers ask for %s and the engine can serve ~%s, but retries make it %s.", say.Rate(demand), say.Rate(v.advise().Capacity()), say.Rate(v.attempts())),
					"Retries alone keep the engine overloaded."),
				v.failing(), v.culprit(),
				"This is not healing by itself."),
			Action: v.advise().StormAction(),
			Evidence: append(say.List(
				v.retryEvidence(),
				say.Sentence("First tries are %s of capacity, and have fitted for longer than a call keeps retrying.", say.Percent(demand/v.advise().Capacity())),
				cmp.Or(say.If(v.Signals[metrics.Goodput] == 0, "No call gets an answer in time."), say.Sentence("Only ~%s get an answer in time.", say.Rate(v.Signals[metrics.Goodput]))),
			), v.flowEvidence()...),
			Remedies: v.advise().ForStorm(),
		}
	},
}
