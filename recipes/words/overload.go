package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

var overload = recipe{
	Entry: Entry{
		ID: "overload", Title: "Overload", Severity: "warning; critical once callers fail",
		Fires: "The engine holds more requests than it has use for, by a whole batch and 10 to 30 requests, and they are neither draining nor pinned: they wait, or they only slow every step. " +
			"Or delay has grown until a tenth of callers give up. Also when the API server's CPU holds requests up before the engine.",
		Needs:    "The queue gauges. Naming the cause needs a calm period on record.",
		FooledBy: "A batch job looks like overload for the half window that it takes to see that its queue is pinned. Retries that cannot be seen leave a storm looking like plain overload; the finding says when that is so.",
		Do:       "Shed the excess with a concurrency cap, ease the named limit, or add replicas.",
	},
	needs: []need{needsQueue},
	test: func(v View) result {
		byLoad := v.state != Failing || v.Queue.Congested() || v.active && !v.Conditions.Refusing
		return found(v.state >= Congested && byLoad, v.severity(), Confirmed)
	},
	explain: func(v View) Explanation {
		s := &v.Signals
		if v.Limit == metrics.FrontendLimit {
			return v.explainFrontend()
		}
		demand, advise := v.attempts(), v.advise()
		action := cmp.Or(advise.CapAction(), "shed calls") + cmp.Or(
			say.If(v.Retries.Source == 0, say.Sentence(", or add %s engines", string(v.Side))), say.If(advise.NeedsCapacity(), ", or add capacity"))
		var uneven Explanation
		if v.has(imbalance.ID) {
			uneven = imbalance.explain(v)
		}
		return Explanation{
			Summary: say.Join(
				cmp.Or(uneven.Summary,
					say.If(demand > s[metrics.Capacity], say.Sentence("Load is %s and the engine can serve ~%s.", say.Rate(demand), say.Rate(s[metrics.Capacity]))),
					"The engine is not keeping up."),
				v.failing(), say.If(uneven.Summary == "", v.queueSummary()), say.Sentence("Cause: %s.", v.cause()),
				say.If(v.Retries.Source == 0 && !v.Retries.Visible, "Retries cannot be seen here.")),
			Action: cmp.Or(uneven.Action, action),
			Evidence: append(v.flowEvidence(), say.List(
				say.Sentence("The limit is %s.", string(v.Limit)),
				say.Sentence("While calm, calls came at %s with prompts of %s tokens and answers of %s.", say.Rate(v.Usual.Calls), say.Whole(v.Usual.PromptLength), say.Whole(v.Usual.AnswerLength)),
				say.If(v.Retries.Source == 0 && v.Retries.Visible, "No sign of retries so far."),
				say.If(v.Retries.Source == 0 && !v.Retries.Visible, "Whether clients retry cannot be seen. --client-timeout with --client-attempts would settle it."),
			)...),
			Remedies: say.List(v.advise().Cap(), v.advise().Replicas(s[metrics.CallRate]), v.advise().EaseLimit(), v.advise().QueueCap()),
		}
	},
}

// awaited is what a request that is held back by each limit waits for.
var awaited = map[metrics.Limit]string{
	metrics.SlotsLimit: "for a slot", metrics.KVLimit: "for KV cache", metrics.PrefillLimit: "for prefill", metrics.ProxyLimit: "in the proxy",
}

func (v View) queueSummary() string {
	s := &v.Signals
	switch {
	case v.collapsed():
		return say.Sentence("%s requests wait, and time out in prefill: the engine is working, for nobody.", say.Whole(s[metrics.TotalQueueDepth]))
	case s[metrics.BatchSize] > v.GoodBatch && s[metrics.BatchSize] > s[metrics.TotalQueueDepth] && v.Limit != metrics.SlotsLimit:
		return say.Sentence("%s run at once, so a token takes %s.", say.Whole(s[metrics.BatchSize]), say.Seconds(s[metrics.StepTime]))
	case !(s[metrics.TotalQueueDepth] > 1):
		return ""
	}
	return say.Whole(s[metrics.TotalQueueDepth]) + " requests wait" +
		say.If(!(s[metrics.ProxyQueueDepth] > 0), say.Sentence(" ~%s", say.Seconds(s[metrics.QueueWait]))) +
		say.Sentence(" %s", awaited[v.Limit]) +
		say.If(v.Queue.Trend == metrics.Growing && s[metrics.QueueGrowth] > 0, say.Sentence(", growing %s", say.Rate(s[metrics.QueueGrowth]))) + "."
}

// cause names what has changed most since the pool was calm.
func (v View) cause() string {
	s := &v.Signals
	cause, most := "", 1+tuning.Slow
	consider := func(name string, change float64) {
		if change > most {
			cause, most = name, change
		}
	}
	if v.Retries.Source != 0 {
		consider("retries", v.Retries.Ratio)
	}
	consider("more calls", s[metrics.CallRate]/v.Usual.Calls)
	consider("longer answers", s[metrics.AnswerLength]/v.Usual.AnswerLength)
	if v.Conditions.Slow {
		consider("slower steps", s[metrics.Slowdown])
	}
	// A prompt token costs far less than an output token, unless it is prefill or KV that has run out.
	if cause == "" && v.Limit == metrics.KVLimit || v.Limit == metrics.PrefillLimit {
		consider("longer prompts", s[metrics.PromptTokenRate]/s[metrics.StartRate]/v.Usual.PromptLength)
	}
	return cause
}

func (v View) explainFrontend() Explanation {
	return Explanation{
		Summary: say.Join("Requests are waiting before the engine, which has room.", say.Sentence("The API server uses %s of its one core.", say.Percent(v.Signals[metrics.FrontendCPU]))),
		Action:  "add API server processes or CPU",
		Evidence: append(say.List(say.Sentence("First tokens take %s, of which the queue and prefill explain %s.",
			say.Seconds(v.Quantiles[metrics.FirstTokenTime].Mean), say.Seconds(v.Quantiles[metrics.QueueTime].Mean+v.Quantiles[metrics.PrefillTime].Mean))), v.flowEvidence()...),
		Remedies: say.List(v.advise().EaseLimit()),
	}
}
