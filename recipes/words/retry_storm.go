package words

import (
	"cmp"

	"stormtop/internal/say"
)

var retryStorm = recipe{
	Entry: Entry{
		ID: "retry-storm", Title: "Retry storm", Severity: "critical",
		Fires: "The engine is not keeping up, and each call runs at least 1.25 times, which is more than a retry budget allows.",
		Needs: "One of: the page of the proxy that retries (confirmed); its access log (confirmed with the SDK's retry header, or else likely); prefix caching, which shows resent prompts (likely); " +
			"or --client-timeout with --client-attempts (likely).",
		FooledBy: "Many different prompts that repeat exactly and become more common in the middle of an overload. " +
			"With no access log, it misses clients' retries if the cache evicts a prompt before it is resent, if retries go to another replica, or if they leave the queue before they start.",
		Do: "Stop the retries and cap concurrency. If first tries alone exceed capacity, also shed or add replicas.",
	},
	needs: []need{needsQueue, needsRetryEvidence},
	test: func(v View) result {
		return found(v.state >= Storm, Critical, v.retryConfidence())
	},
	explain: func(v View) Explanation {
		r := v.Retries
		return Explanation{
			Summary: say.Join(
				v.culprit(),
				cmp.Or(
					say.Sentence("Retries multiply calls %s: %s arrive at an engine that can serve ~%s.", say.Times(r.Ratio), say.Rate(v.attempts()), say.Rate(v.advise().Capacity())),
					say.Sentence("Retries multiply calls %s on a full engine.", say.Times(r.Ratio)),
					"Retries multiply the load on a full engine."),
				v.failing(), v.outlook()),
			Action: v.advise().StormAction(),
			Evidence: append(say.List(v.retryEvidence(), say.If(r.Age > 0, say.Sentence(
				"A resend shows only when it starts or, in a log, ends, so this describes calls that arrived about %s ago. --client-timeout with --client-attempts would bring it up to date.", say.Period(r.Age)))), v.flowEvidence()...),
			Remedies: append(v.advise().ForStorm(), say.List(say.If(r.Exceeds, v.advise().Replicas(r.Demand)))...),
		}
	},
}

// outlook says whether the storm is a loop, as far as that is known.
func (v View) outlook() string {
	switch r := v.Retries; {
	case v.has("metastable-loop"):
		return ""
	case r.Exceeds:
		return say.Sentence("First tries alone (~%s) are too many.", say.Rate(r.Demand))
	case r.Fits:
		return "First tries would fit, and answers still get through."
	}
	return "Not known yet if it will heal."
}
