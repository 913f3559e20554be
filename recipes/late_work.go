package recipes

import (
	"cmp"

	"stormtop/metrics"
)

// lateShare of finishes being late is beyond the stragglers that any timeout has.
const lateShare = 0.1

var lateWork = recipe{
	Entry: Entry{
		ID: "late-work", Title: "Work outlives its callers", Severity: "warning",
		Fires:    "A tenth of requests finish after the callers' timeout, counting only whole histogram buckets above it; or the batch holds more requests than there are open calls.",
		Needs:    "--client-timeout and the end-to-end histogram, or an engine that counts open calls, as SGLang does.",
		FooledBy: "A timeout that applies to each read rather than to the whole answer: a long stream is then not late.",
		Do:       "Make cancellation reach the engine. stormtop probe shows where it is lost.",
	},
	needs: []need{needsTimeout, histogramNeed(metrics.RequestTime, "an end-to-end latency histogram")},
	judge: func(t *trial) ruling {
		return ruleIf(t.LateFinishes >= t.threshold(lateShare, lateShare/2) || t.orphaned(t.threshold(1, 0.5)), Warning, Likely)
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: join(cmp.Or(
				when(v.LateFinishes > 0, sentence("%s of requests finish after the callers' %s timeout.", percent(s[metrics.LateShare]), v.timeout())),
				sentence("The engine is probably generating for %s clients that have left.", whole(s[metrics.Orphans]))),
				"Cancellation is not reaching the engine."),
			Action:   "pass the callers' close on to the engine",
			Evidence: append(list(sentence("Requests take %s at the median.", seconds(v.Quantiles[metrics.RequestTime].P50))), v.flowEvidence()...),
			Remedies: list(
				v.cancelRemedy(),
				when(s[metrics.Orphans] > 0 && family(v.Product) == "SGLang", "SGLang 0.5.18 and 0.5.19 keep decoding after a stream closes: upgrade."),
				v.deadlineRemedy(), v.queueCapRemedy()),
		}
	},
}

// orphaned needs a whole request and a tenth of the batch, since the two gauges lag differently.
func (v view) orphaned(margin float64) bool {
	s := &v.Signals
	return v.Window >= v.Judged/2 && s[metrics.Orphans] >= margin*max(0.9, s[metrics.BatchSize]/10)
}
