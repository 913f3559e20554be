package words

import (
	"stormtop/internal/say"
	"stormtop/metrics"
)

var gatewayQueue = recipe{
	Entry: Entry{
		ID: "gateway-queue", Title: "Queue in the proxy", Severity: "warning",
		Fires:    "There is a backlog, and a third or more of it, at least a batch of calls, waits in the proxy.",
		Needs:    "The proxy's page: HAProxy's and Envoy's queue gauges, or LiteLLM's open calls beyond those at the engines.",
		FooledBy: "With LiteLLM, calls that are open at engines which are not watched.",
		Do:       "If the engine has room, raise the proxy's limit. If not, this is overload that the engine's own dashboard cannot show.",
	},
	needs:   []need{needsProxy},
	lingers: true,
	test: func(v View) result {
		s := &v.Signals
		waiting := s[metrics.ProxyQueueDepth] * s[metrics.SamplesPerCall]
		return found(v.Queue.Backlog && waiting >= v.eased(s[metrics.BatchSize]) && waiting > s[metrics.QueueDepth]/2 && !v.allStalled(), Warning, Confirmed)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: say.Join(
				say.Sentence("%s calls wait in %s, out of the engine's sight.", say.Whole(s[metrics.ProxyQueueDepth]), v.Proxy),
				say.If(v.attempts() > s[metrics.Capacity], say.Sentence("Calls come at %s and ~%s get through.", say.Rate(v.attempts()), say.Rate(s[metrics.Capacity])))),
			Action:   "shorten the proxy's queue, or add capacity",
			Evidence: v.flowEvidence(),
			Remedies: say.List(
				say.If(v.Proxy == "Dynamo" && v.OtherSide == "", "Calls at a prefill worker that is not watched count here. If there are such workers, they are probably the side to scale."),
				say.If(s[metrics.QueueDepth] == 0, say.Sentence("The engine runs %s at once. If it has more slots than that, raise %s's connection limit to match.", say.Whole(s[metrics.BatchSize]), v.Proxy)),
				say.Sentence("Bound the proxy's queue to about %s calls, so that callers are refused before they time out.", say.Whole(v.advise().SafeQueue()/s[metrics.SamplesPerCall])),
				v.advise().Replicas(s[metrics.CallRate])),
		}
	},
}
