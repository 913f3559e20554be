package recipes

import "cmp"

var retryStorm = recipe{
	Entry: Entry{
		ID: "retry-storm", Title: "Retry storm", Severity: "critical",
		Fires: "The engine is not keeping up, and each call runs at least 1.25 times, which is more than a retry budget allows.",
		Needs: "One of: the page of the proxy that retries (confirmed); prefix caching, which shows resent prompts (likely); " +
			"or --client-timeout with --client-attempts (likely).",
		FooledBy: "Many different prompts that repeat exactly and become more common in the middle of an overload. " +
			"It misses clients' retries if the cache evicts a prompt before it is resent, if retries go to another replica, or if they leave the queue before they start.",
		Do: "Stop the retries and cap concurrency. If first tries alone exceed capacity, also shed or add replicas.",
	},
	needs: []need{needsQueue, needsRetryEvidence},
	judge: func(t *trial) ruling { return ruleIf(t.storming(), Critical, t.retryConfidence()) },
	explain: func(v view) Explanation {
		r := v.Retries
		return Explanation{
			Summary: join(
				cmp.Or(
					sentence("Retries multiply calls %s: %s arrive at an engine that can serve ~%s.", times(r.Ratio), rate(v.attempts()), rate(v.safeCapacity())),
					sentence("Retries multiply calls %s on a full engine.", times(r.Ratio)),
					"Retries multiply the load on a full engine."),
				v.failing(), v.outlook()),
			Action: v.retryAction(),
			Evidence: append(list(v.retryEvidence(), when(r.Age > 0, sentence(
				"A resend shows only when it starts, so this describes calls that arrived about %s ago. --client-timeout with --client-attempts would bring it up to date.", period(r.Age)))), v.flowEvidence()...),
			Remedies: append(v.retryRemedies(), list(when(r.Exceeds, v.replicasRemedy(r.Demand)))...),
		}
	},
}

func (v view) storming() bool {
	return v.Retries.Source != 0 && v.Queue.Congested() && !v.Retries.Draining && !v.allStalled()
}

// outlook says whether the storm is a loop, as far as that is known.
func (v view) outlook() string {
	switch r := v.Retries; {
	case v.has("metastable-loop"):
		return ""
	case r.Exceeds:
		return sentence("First tries alone (~%s) are too many.", rate(r.Demand))
	case r.Fits:
		return "First tries would fit, and answers still get through."
	}
	return "Not known yet if it will heal."
}
