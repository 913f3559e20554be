package words

import (
	"cmp"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

var kvPressure = Entry{
	ID: "kv-pressure", Title: "KV cache pressure", Severity: "warning",
	Fires:    "A queue has stood for half a window, or is a backlog, because one more request would not fit in the KV cache or because requests are preempted.",
	Needs:    "The KV gauge. Preemptions with no standing queue cost little and do not count.",
	FooledBy: "A few very long prompts that cannot fit while the gauge reads low.",
	Do:       "Make room in the cache or shorten requests. More slots will not help.",
	needs:    []need{needsQueue, needsKV},
	explain: func(v View) Explanation {
		s := &v.Signals
		preempting := say.If(s[metrics.PreemptionRate] > 0, say.Sentence("Preemptions at %s throw work away.", say.Rate(s[metrics.PreemptionRate])))
		return Explanation{
			Summary:  say.Join(say.Sentence("The KV cache is %s full with %s running, so %s wait.", say.Percent(s[metrics.KVShare]), say.Whole(s[metrics.BatchSize]), say.Whole(s[metrics.QueueDepth])), preempting, v.lostHits()),
			Action:   "limit max_tokens, or make room in the cache",
			Evidence: append(say.List(say.Sentence("It holds %s tokens.", say.Whole(s[metrics.KVTokens])), say.Sentence("Output is %s tokens.", say.Rate(s[metrics.OutputTokenRate]))), v.flowEvidence()...),
			Remedies: say.List(
				v.EaseLimit(),
				say.If(preempting != "", v.StopPreemptions()),
				v.Cap()),
		}
	},
}

var gatewayQueue = Entry{
	ID: "gateway-queue", Title: "Queue in the proxy", Severity: "warning",
	Fires:    "There is a backlog, and a third or more of it, at least a batch of calls, waits in the proxy.",
	Needs:    "The proxy's page: HAProxy's and Envoy's queue gauges, or LiteLLM's open calls beyond those at the engines.",
	FooledBy: "With LiteLLM, calls that are open at engines which are not watched.",
	Do:       "If the engine has room, raise the proxy's limit. If not, this is overload that the engine's own dashboard cannot show.",
	needs:    []need{needsProxy},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: say.Join(
				say.Sentence("%s calls wait in %s, out of the engine's sight.", say.Whole(s[metrics.ProxyQueueDepth]), v.Proxy),
				say.If(v.Attempts() > s[metrics.Capacity], say.Sentence("Attempts come at %s, and capacity is ~%s.", say.Rate(v.Attempts()), say.Rate(s[metrics.Capacity])))),
			Action:   "shorten the proxy's queue, or add capacity",
			Evidence: v.flowEvidence(),
			Remedies: say.List(
				say.If(v.Proxy == "Dynamo" && v.OtherSide == "", "Calls at a prefill worker that is not watched count here. If there are such workers, they are probably the side to scale."),
				say.If(s[metrics.QueueDepth] == 0, say.Sentence("The engine runs %s at once. If it has more slots than that, raise %s's connection limit to match.", say.Whole(s[metrics.BatchSize]), v.Proxy)),
				say.Sentence("Bound the proxy's queue to about %s calls, so that callers are refused before they time out.", say.Whole(v.SafeQueue()/s[metrics.SamplesPerCall])),
				v.Replicas(s[metrics.CallRate])),
		}
	},
}

var imbalance = Entry{
	ID: "imbalance", Title: "Imbalance", Severity: "warning",
	Fires:    "One replica or data-parallel rank has a queue a batch deep, while another has no queue and a smaller batch or free KV.",
	Needs:    "Two or more engines of one model, or an engine with several ranks.",
	FooledBy: "Replicas that are meant to differ, such as one that is kept for long prompts.",
	Do:       "Route by load rather than in turn, and look at why the busy one is slower.",
	needs:    []need{engineNeed("several replicas or data-parallel ranks", func(s *metrics.Server) bool { return len(s.Ranks) > 1 })},
	explain: func(v View) Explanation {
		busy, free := v.Extremes()
		e := Explanation{
			Summary: say.Join(
				say.Sentence("%s has %s waiting, while %s has %s and room.", busy.Name, say.Whole(busy.Waiting), free.Name, say.Whole(free.Waiting)),
				say.If(v.has("slowdown"), say.Sentence("Steps are %s slower than usual.", say.Times(v.Signals[metrics.Slowdown])))),
			Action: "send less to " + busy.Name,
			Remedies: say.List(
				"Route by load: least-request in Envoy, balance leastconn in HAProxy, least_conn in nginx.",
				say.If(v.has("slowdown"), "Drain the slow replica and look at its GPU."),
				"If routing follows sessions or prefixes, look for one hot key."),
		}
		for _, part := range []metrics.Rank{busy, free} {
			e.Evidence = append(e.Evidence, say.Join(
				say.Sentence("%s: %s running, %s waiting.", part.Name, say.Whole(part.Running), say.Whole(part.Waiting)),
				say.Sentence("KV %s.", say.Percent(part.KVUsage))))
		}
		return e
	},
}

var heldUp = Entry{
	ID: "held-up", Title: "Held up by the other side", Severity: "info",
	Fires: "One side of a prefill/decode pair has a backlog, or does no work, only because it waits for the other side, which is full, stalled or down. " +
		"That side has the finding, and this one gets none about its load.",
	Needs:    "The pages of both sides.",
	FooledBy: "A failing link between the sides while the other is also full.",
	Do:       "Follow the other side's finding. More engines on this side would not help.",
	needs:    []need{beyondThePage("the pages of both sides of a prefill/decode pair")},
	explain: func(v View) Explanation {
		return Explanation{
			Summary:  say.Join("The "+string(v.Side)+" side only waits for the "+v.otherSide()+" side.", say.Sentence("It holds %s requests for it.", say.Whole(v.Signals[metrics.QueueDepth]))),
			Action:   "look at the " + v.otherSide() + " side",
			Evidence: v.flowEvidence(),
		}
	},
}

func (v View) otherSide() string {
	if v.Side == metrics.PrefillSide {
		return string(metrics.DecodeSide)
	}
	return string(metrics.PrefillSide)
}

// onSide says which side of a pair a finding is about, and which to scale.
func (v View) onSide(f condition.Finding, e Explanation) Explanation {
	id, side, other := f.ID, string(v.Side), v.otherSide()
	aboutLoad := slices.Contains([]string{metastableLoop.ID, retryStorm.ID, overload.ID, kvPressure.ID, tipping.ID, saturated.ID}, id)
	switch {
	case side == "" || id == heldUp.ID || f.FollowsRemedy():
	case v.Limit == metrics.OtherSideLimit && (aboutLoad || id == stalled.ID):
		e.Summary = say.Join("The "+side+" side waits for the "+other+" side, or for the link to it.", e.Summary)
		e.Action = "check the " + other + " side and the KV transfers"
		e.Remedies = say.List(
			say.If(v.OtherSide == "", "Watch the "+other+" engines too: if they are full, they are the side to scale."),
			"Look for failed or slow KV transfers in the logs of both sides. More "+side+" engines would not help.", v.Cap())
	case aboutLoad && v.Limit != metrics.FrontendLimit && v.Limit != metrics.ProxyLimit && !v.has(imbalance.ID):
		e.Summary = say.Join("The "+side+" side is the limit.", e.Summary)
		e.Remedies = append(e.Remedies, "If you scale, add "+side+" engines. More "+other+" engines would not help this.")
	default:
		e.Summary = say.Join(e.Summary, "This is the "+side+" side.")
	}
	return e
}

// onHotEngines names the few engines that hold a pool's backlog or lose its requests, if the finding is about them.
func (v View) onHotEngines(f condition.Finding, e Explanation) Explanation {
	if len(f.Engines) == 0 || slices.Contains([]string{down.ID, stalled.ID, slowdown.ID, restarted.ID}, f.ID) {
		return e
	}
	names, share, signal := v.Hot()
	if names == nil {
		return e
	}
	who, has, of := say.Names(names), cmp.Or(say.If(len(names) > 1, "have"), "has"), cmp.Or(say.If(signal == metrics.QueueDepth, "waiting"), "abandoned")
	if len(names) > 1 || !strings.HasPrefix(e.Summary, who+" ") {
		e.Summary = say.Join(say.Sentence("%s %s %s of the %s requests of %s engines.", who, has, say.Percent(share), of, say.Whole(float64(len(v.Engines)))), e.Summary)
	}
	if roomElsewhere := v.Attempts() < v.Capacity() && !(v.Signals[metrics.ProxyQueueDepth] > 0); roomElsewhere && f.ID != imbalance.ID {
		if len(e.Actions) == 0 {
			e.Action = "send less to " + who
		}
		e.Remedies = slices.Insert(e.Remedies, 0, "Send less to "+who+" until the backlog has gone, or route by load. The others have room, so a cap on the whole pool may never be reached.")
	}
	return e
}
