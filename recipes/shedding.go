package recipes

import (
	"cmp"

	"stormtop/metrics"
)

var shedding = recipe{
	Entry: Entry{
		ID: "shedding", Title: "Calls are refused", Severity: "warning",
		Fires:    "The engine or the proxy refuses at least 5% of calls, and at least five in the window. Calls that the proxy fails without the engine seeing them count too.",
		Needs:    "The engine's HTTP or rejection counters, or the proxy's page.",
		FooledBy: "vLLM before 0.35 shows a refusal only as 5xx, like any error, and hides one inside a stream. SGLang's count includes invalid requests, so it is used only while a queue stands.",
		Do:       "If the engine is full, shedding is doing its job. If it has room, raise the limit or fix the proxy.",
	},
	needs: []need{roleNeed(metrics.Refusals, "the engine's HTTP series, or the page of the proxy in front")},
	judge: func(t *trial) ruling {
		refused := t.ProxyRefusals + t.engineRefusals()
		share := refused / (refused + t.Signals[metrics.ArrivalRate]/t.Signals[metrics.SamplesPerCall])
		return ruleIf(share >= t.threshold(0.05, 0.025) && refused*t.Window.Seconds() >= t.threshold(4.5, 2.5) && !t.has("stalled", "down"), Warning, Confirmed)
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		who, refused := v.Proxy, v.ProxyRefusals
		if v.engineRefusals() > refused {
			who, refused = "The engine", v.engineRefusals()
		}
		share := refused / (refused + s[metrics.ArrivalRate]/s[metrics.SamplesPerCall])
		e := Explanation{
			Summary:  cmp.Or(sentence("%s refuses %s, %s of attempts.", who, rate(refused), percent(share)), "Calls are refused."),
			Evidence: v.flowEvidence(),
		}
		if v.busy() {
			e.Summary += " The engine is busy, so this is what keeps its waits short."
			e.Action = "leave the limit on; add capacity if it lasts"
			e.Remedies = list(
				sentence("Keep the limit until attempts fall under ~%s. When refusals stop, all traffic is back.", rate(v.safeCapacity())),
				v.replicasRemedy(refused+s[metrics.ArrivalRate]/s[metrics.SamplesPerCall]))
			return e
		}
		e.Summary += sentence(" The engine has room, with %s running and no queue.", whole(s[metrics.BatchSize]))
		e.Action = "check the limit or the errors in front of the engine"
		e.Remedies = list(
			sentence("If you are shedding on purpose, it has worked: traffic can come back, up to %s in flight.", whole(2*s[metrics.Slots])),
			cmp.Or(when(who == v.Proxy, sentence("Otherwise check %s's limits, upstream health and log.", v.Proxy)), "Otherwise read the engine's log: these may be errors rather than refusals."))
		return e
	},
}

// busy reports whether requests have had to wait lately.
func (v view) busy() bool {
	s := &v.Signals
	return s[metrics.TotalQueueDepth] > 0 || s[metrics.QueueWait] > s[metrics.ServiceTime]/20 || s[metrics.BatchSize] >= s[metrics.Slots]
}

func (v view) engineRefusals() float64 {
	refused := v.Signals[metrics.RefusalRate] - v.ProxyRefusals
	if !(refused > 0) || family(v.Product) == "SGLang" && !v.busy() {
		return 0
	}
	return refused
}
