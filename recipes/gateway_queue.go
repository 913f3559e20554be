package recipes

import "stormtop/metrics"

var gatewayQueue = recipe{
	Entry: Entry{
		ID: "gateway-queue", Title: "Queue in the proxy", Severity: "warning",
		Fires:    "Calls have waited in the proxy for a service time, and there are at least a batch of them, and at least eight.",
		Needs:    "The proxy's page: HAProxy's and Envoy's queue gauges, or LiteLLM's open calls beyond those at the engines.",
		FooledBy: "With LiteLLM, calls that are open at engines which are not watched.",
		Do:       "If the engine has room, raise the proxy's limit. If not, this is overload that the engine's own dashboard cannot show.",
	},
	needs: []need{needsProxy},
	judge: func(t *trial) ruling {
		s := &t.Signals
		waiting := s[metrics.ProxyQueueDepth] * s[metrics.SamplesPerCall]
		stood := t.Queue.Backlog || t.Queue.Standing >= t.hold()/2
		return ruleIf(stood && waiting >= max(8, s[metrics.BatchSize])*t.threshold(1, 0.25) && !t.allStalled(), Warning, Confirmed)
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: join(
				sentence("%s calls wait in %s, out of the engine's sight.", whole(s[metrics.ProxyQueueDepth]), v.Proxy),
				when(v.attempts() > s[metrics.Capacity], sentence("Calls come at %s and ~%s get through.", rate(v.attempts()), rate(s[metrics.Capacity])))),
			Action:   "shorten the proxy's queue, or add capacity",
			Evidence: v.flowEvidence(),
			Remedies: list(
				when(s[metrics.QueueDepth] == 0, sentence("The engine runs %s at once. If it has more slots than that, raise %s's connection limit to match.", whole(s[metrics.BatchSize]), v.Proxy)),
				sentence("Bound the proxy's queue to about %s calls, so that callers are refused before they time out.", whole(v.safeQueue()/s[metrics.SamplesPerCall])),
				v.replicasRemedy(s[metrics.CallRate])),
		}
	},
}
