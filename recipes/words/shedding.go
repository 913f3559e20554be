package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/metrics"
)

var shedding = recipe{
	Entry: Entry{
		ID: "shedding", Title: "Calls are refused", Severity: "warning; critical once a tenth of calls fail",
		Fires:    "The engine or the proxy refuses more than 5% of calls. Calls that the proxy fails without the engine seeing them count too.",
		Needs:    "The engine's HTTP or rejection counters, or the proxy's page.",
		FooledBy: "vLLM before 0.35 shows a refusal only as 5xx, like any error, and hides one inside a stream. A 4xx, or SGLang's count, may be an invalid request, so it counts only while a queue stands.",
		Do:       "If the engine is full, shedding is doing its job. If it has room, raise the limit or fix the proxy.",
	},
	needs: []need{roleNeed(metrics.Refusals, "the engine's HTTP series, or the page of the proxy in front")},
	test: func(v View) result {
		return found(v.Conditions.Refusing && v.Signals[metrics.RefusalRate] > 0 && !v.has("stalled", "down"), v.severity(), Confirmed)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		who, refused := v.Proxy, v.ProxyRefusals
		if byEngine := s[metrics.RefusalRate] - refused; byEngine > refused {
			who, refused = "The engine", byEngine
		}
		share := refused / (refused + s[metrics.ArrivalRate]/s[metrics.SamplesPerCall])
		e := Explanation{
			Summary:  cmp.Or(say.Sentence("%s refuses %s, %s of attempts.", who, say.Rate(refused), say.Percent(share)), "Calls are refused."),
			Evidence: v.flowEvidence(),
		}
		if v.busy() {
			e.Summary += " The engine is busy, so this is what keeps its waits short."
			e.Action = "leave the limit on; add capacity if it lasts"
			e.Remedies = say.List(
				say.Sentence("Keep the limit until attempts fall under ~%s. When refusals stop, all traffic is back.", say.Rate(v.advise().Capacity())),
				v.advise().Replicas(refused+s[metrics.ArrivalRate]/s[metrics.SamplesPerCall]))
			return e
		}
		e.Summary += say.Sentence(" The engine has room, with %s running and no queue.", say.Whole(s[metrics.BatchSize]))
		e.Action = "check the limit or the errors in front of the engine"
		e.Remedies = say.List(
			say.Sentence("If you are shedding on purpose, it has worked: traffic can come back, up to %s in flight.", say.Whole(2*v.GoodBatch)),
			cmp.Or(say.If(who == v.Proxy, say.Sentence("Otherwise check %s's limits, upstream health and log.", v.Proxy)), "Otherwise read the engine's log: these may be errors rather than refusals."))
		return e
	},
}

// busy reports whether requests have lately had to wait, or slowed one another.
func (v View) busy() bool {
	s := &v.Signals
	return v.Queue.Congested() || s[metrics.TotalQueueDepth] > 0 || s[metrics.QueueWait] > s[metrics.ServiceTime]/20 || s[metrics.BatchSize] >= s[metrics.Slots]
}
