package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

var lateWork = recipe{
	Entry: Entry{
		ID: "late-work", Title: "Work outlives its callers", Severity: "warning; critical once callers fail",
		Fires:    "A tenth of requests finish after the callers' timeout, counting only whole histogram buckets above it; or the batch holds more requests than there are open calls.",
		Needs:    "--client-timeout and the end-to-end histogram, or an engine that counts open calls, as SGLang does.",
		FooledBy: "A timeout that applies to each read rather than to the whole answer: a long stream is then not late.",
		Do:       "Make cancellation reach the engine. stormtop probe shows where it is lost.",
	},
	needs:   []need{needsTimeout, histogramNeed(metrics.RequestTime, "an end-to-end latency histogram")},
	lingers: true,
	test: func(v View) result {
		if v.Conditions.Late {
			return result{v.severity(), Likely}
		}
		return found(v.orphaned(), Warning, Likely)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: say.Join(cmp.Or(
				say.If(v.LateFinishes > 0, say.Sentence("%s of requests finish after the callers' %s timeout.", say.Percent(s[metrics.LateShare]), v.timeout())),
				say.Sentence("The engine is probably generating for %s clients that have left.", say.Whole(s[metrics.Orphans]))),
				"Cancellation is not reaching the engine."),
			Action:   "pass the callers' close on to the engine",
			Evidence: append(say.List(say.Sentence("Requests take %s at the median.", say.Seconds(v.Quantiles[metrics.RequestTime].P50))), v.flowEvidence()...),
			Remedies: say.List(
				v.advise().Cancel(),
				say.If(s[metrics.Orphans] > 0 && remedy.Family(v.Product) == "SGLang", "SGLang 0.5.18 and 0.5.19 keep decoding after a stream closes: upgrade."),
				v.advise().Deadline(), v.advise().QueueCap()),
		}
	},
}

// orphaned needs a whole request and a tenth of the batch, since the two gauges lag differently.
func (v View) orphaned() bool {
	s := &v.Signals
	return v.Window >= v.Judged/2 && s[metrics.Orphans] >= v.eased(max(0.9, s[metrics.BatchSize]/10))
}
