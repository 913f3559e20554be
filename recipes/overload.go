package recipes

import (
	"cmp"

	"stormtop/metrics"
)

var overload = recipe{
	Entry: Entry{
		ID: "overload", Title: "Overload", Severity: "warning; critical once callers fail",
		Fires: "A queue stands that is deeper than chance makes it (a whole batch, and 10 to 30 requests; or two batches for a whole window) and is neither draining nor pinned; " +
			"or a tenth more callers than usual abandon it. Also when the API server's CPU holds requests up before the engine.",
		Needs:    "The queue gauges. Naming the cause needs a calm period on record.",
		FooledBy: "A batch job looks like overload for the half window that it takes to see that its queue is pinned. Retries that cannot be seen leave a storm looking like plain overload; the finding says when that is so.",
		Do:       "Shed the excess with a concurrency cap, ease the named limit, or add replicas.",
	},
	needs: []need{needsQueue},
	judge: func(t *trial) ruling {
		q := t.Queue
		deep := q.Backlog && (q.Trend == metrics.Growing || q.Trend == metrics.Wandering)
		// A queue that we saw build needs no more watching.
		deep = deep || q.Backlog && q.Trend == metrics.Unsettled && metrics.Known(t.Usual.Calls)
		abandoned := q.Abandoned && !t.Retries.Draining
		if !deep && !abandoned && !t.storming() && t.Limit != metrics.FrontendLimit || t.allStalled() || t.wedged() {
			return ruling{}
		}
		if q.Abandoned || t.LateFinishes >= lateShare {
			return ruling{Critical, Confirmed}
		}
		return ruling{Warning, Confirmed}
	},
	explain: func(v view) Explanation {
		s := &v.Signals
		if v.Limit == metrics.FrontendLimit {
			return v.explainFrontend()
		}
		demand := v.attempts()
		return Explanation{
			Summary: join(
				cmp.Or(
					when(demand > s[metrics.Capacity], sentence("Load is %s and the engine can serve ~%s.", rate(demand), rate(s[metrics.Capacity]))),
					"The engine is not keeping up."),
				v.queueSummary(), sentence("Cause: %s.", v.cause()), v.failing(),
				when(v.Retries.Source == 0 && !v.Retries.Visible, "Retries unknown.")),
			Action: cmp.Or(sentence("%s, or add capacity", v.capAction()), "shed calls, or add capacity"),
			Evidence: append(v.flowEvidence(), list(
				sentence("The limit is %s.", string(v.Limit)),
				sentence("While calm, calls came at %s with prompts of %s tokens and answers of %s.", rate(v.Usual.Calls), whole(v.Usual.PromptLength), whole(v.Usual.AnswerLength)),
				when(v.Retries.Source == 0 && v.Retries.Visible, "No sign of retries so far."),
				when(v.Retries.Source == 0 && !v.Retries.Visible, "Whether clients retry cannot be seen. --client-timeout with --client-attempts would settle it."),
			)...),
			Remedies: list(v.capRemedy(), v.replicasRemedy(s[metrics.CallRate]), v.limitRemedy(), v.queueCapRemedy()),
		}
	},
}

// awaited is what a request that is held back by each limit waits for.
var awaited = map[metrics.Limit]string{
	metrics.SlotsLimit: "for a slot", metrics.KVLimit: "for KV cache", metrics.PrefillLimit: "for prefill", metrics.ProxyLimit: "in the proxy",
}

func (v view) queueSummary() string {
	s := &v.Signals
	if !(s[metrics.TotalQueueDepth] > 1) {
		return ""
	}
	return whole(s[metrics.TotalQueueDepth]) + " requests wait" +
		when(!(s[metrics.ProxyQueueDepth] > 0), sentence(" ~%s", seconds(s[metrics.QueueWait]))) +
		sentence(" %s", awaited[v.Limit]) +
		when(v.Queue.Trend == metrics.Growing && s[metrics.QueueGrowth] > 0, sentence(", growing %s", rate(s[metrics.QueueGrowth]))) + "."
}

// cause names what has changed most since the pool was calm.
func (v view) cause() string {
	s := &v.Signals
	cause, most := "", 1.25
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
	consider("slower steps", s[metrics.Slowdown])
	// A prompt token costs far less than an output token, unless it is prefill or KV that has run out.
	if cause == "" && v.Limit == metrics.KVLimit || v.Limit == metrics.PrefillLimit {
		consider("longer prompts", s[metrics.PromptTokenRate]/s[metrics.StartRate]/v.Usual.PromptLength)
	}
	return cause
}

func (v view) explainFrontend() Explanation {
	return Explanation{
		Summary: join("Requests are waiting before the engine, which has room.", sentence("The API server uses %s of its one core.", percent(v.Signals[metrics.FrontendCPU]))),
		Action:  "add API server processes or CPU",
		Evidence: append(list(sentence("First tokens take %s, of which the queue and prefill explain %s.",
			seconds(v.Quantiles[metrics.FirstTokenTime].Mean), seconds(v.Quantiles[metrics.QueueTime].Mean+v.Quantiles[metrics.PrefillTime].Mean))), v.flowEvidence()...),
		Remedies: list(v.limitRemedy()),
	}
}
