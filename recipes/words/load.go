package words

import (
	"cmp"
	"math"

	"stormtop/internal/say"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

var metastableLoop = Entry{
	ID: "metastable-loop", Title: "Metastable retry loop", Severity: "critical",
	Fires: "In a retry storm, calls without their retries would fit within capacity, beyond sampling error, and have for longer than one call keeps retrying; " +
		"yet a third of them get no answer, and answers are not picking up. It waits one more timeout, unless the engine cannot even admit attempts as fast as they come.",
	Needs: "What retry-storm needs, and a capacity, which needs the length of a complete answer: from a calm period or the engine's lifetime totals.",
	FooledBy: "Answers that grew longer just as callers began to abandon them, which overstates capacity. A loop near its edge can still heal by luck. " +
		"If clients retry without closing, the evidence is as old as the queue is long, and the finding comes that late unless you give the hints.",
	Do:    "Remove the retries or cap concurrency until the queue is short. More capacity is not needed, and a restart with the same traffic can tip again.",
	needs: []need{needsQueue, needsTokens, needsRetryEvidence},
	explain: func(v View) Explanation {
		demand := v.Signals[metrics.CallRate] // as on the screen, unless one window's noise hides that it fits
		if !(demand < 0.9*v.Capacity()) {
			demand = v.Retries.Demand
		}
		return Explanation{
			Summary: say.Join(
				cmp.Or(say.Sentence("Calls come at %s and capacity is ~%s, but retries make it %s.", say.Rate(demand), say.Rate(v.Capacity()), say.Rate(v.Attempts())),
					"Retries alone keep the engine overloaded."),
				v.failing(), v.culprit(),
				say.If(v.Progress != remedy.Trying, "This is not healing by itself.")),
			Action: v.StormAction(),
			Evidence: append(say.List(
				v.retryEvidence(),
				say.Sentence("Without retries, calls are %s of capacity, and have fitted for longer than a call keeps retrying.", say.Percent(demand/v.Capacity())),
				cmp.Or(say.If(v.Signals[metrics.Goodput] == 0, "No call gets an answer in time."), say.Sentence("Only ~%s get an answer in time.", say.Rate(v.Signals[metrics.Goodput]))),
			), v.flowEvidence()...),
			Remedies: v.ForStorm(),
		}
	},
}

var retryStorm = Entry{
	ID: "retry-storm", Title: "Retry storm", Severity: "critical",
	Fires: "The engine is not keeping up, and each call runs at least 1.25 times, which is more than a retry budget allows.",
	Needs: "One of: the page of the proxy that retries (confirmed); its access log (confirmed with the SDK's retry header, or else likely); prefix caching, which shows resent prompts (likely); " +
		"or --client-timeout with --client-attempts (likely).",
	FooledBy: "Many different prompts that repeat exactly and become more common in the middle of an overload. " +
		"With no access log, it misses clients' retries if the cache evicts a prompt before it is resent, if retries go to another replica, or if they leave the queue before they start.",
	Do:    "Stop the retries and cap concurrency. If calls alone exceed capacity, also shed or add replicas.",
	needs: []need{needsQueue, needsRetryEvidence},
	explain: func(v View) Explanation {
		r := v.Retries
		return Explanation{
			Summary: say.Join(
				v.culprit(),
				cmp.Or(
					say.Sentence("Retries multiply calls %s: attempts come at %s, and capacity is ~%s.", say.Times(r.Ratio), say.Rate(v.Attempts()), say.Rate(v.Capacity())),
					say.Sentence("Retries multiply calls %s on a full engine.", say.Times(r.Ratio)),
					"Retries multiply the load on a full engine."),
				v.failing(), v.outlook()),
			Action: v.StormAction(),
			Evidence: append(say.List(v.retryEvidence(), say.If(r.Age > 0, say.Sentence(
				"A resend shows only when it starts or, in a log, ends, so this describes calls that arrived about %s ago. --client-timeout with --client-attempts would bring it up to date.", say.Period(r.Age)))), v.flowEvidence()...),
			Remedies: append(v.ForStorm(), say.List(say.If(r.Exceeds, v.Replicas(r.Demand)))...),
		}
	},
}

// outlook says whether the storm is a loop, as far as that is known.
func (v View) outlook() string {
	switch r := v.Retries; {
	case v.Loop:
		return ""
	case r.Exceeds:
		return say.Sentence("Even without retries, calls (~%s) are too many.", say.Rate(r.Demand))
	case v.Has[metrics.Fits]:
		return say.Join("Without retries, calls would fit.", say.If(v.Signals[metrics.Goodput] > 0 && metrics.Known(v.Signals[metrics.FailedShare]), say.Sentence("~%s still get an answer in time.", say.Rate(v.Signals[metrics.Goodput]))))
	}
	return "Not known yet if it will heal."
}

var overload = Entry{
	ID: "overload", Title: "Overload", Severity: "warning; critical once callers fail or would wait over a minute",
	Fires: "The engine holds more requests than it has use for, by a whole batch and 10 to 30 requests, and they are neither draining nor pinned: they wait, or they only slow every step. " +
		"Or delay has grown until a tenth of callers give up. Also when the API server's CPU holds requests up before the engine.",
	Needs:    "The queue gauges. Naming the cause needs a calm period on record.",
	FooledBy: "A batch job whose workers start one by one looks like overload until its queue is seen to be pinned. Retries that cannot be seen leave a storm looking like plain overload; the finding says when that is so.",
	Do:       "Shed the excess with a concurrency cap, ease the named limit, or add replicas.",
	needs:    []need{needsQueue},
	explain: func(v View) Explanation {
		s := &v.Signals
		if v.Limit == metrics.FrontendLimit {
			return v.explainFrontend()
		}
		demand := v.Attempts()
		action := say.If(v.Cause == metrics.FewerHits, "undo the change to the prompts, or ") + cmp.Or(v.CapAction(), "shed calls") + cmp.Or(
			say.If(v.Retries.Source == 0, say.Sentence(", or add %s engines", string(v.Side))), say.If(v.NeedsCapacity(), ", or add capacity"))
		var uneven Explanation
		if v.has(imbalance.ID) {
			uneven = imbalance.explain(v)
		}
		return Explanation{
			Summary: say.Join(
				v.culprit(),
				cmp.Or(uneven.Summary,
					say.If(demand > s[metrics.Capacity], say.Sentence("%s come at %s, and capacity is ~%s.", cmp.Or(say.If(s[metrics.ExecutionsPerCall] < 1.05, "Calls"), "Attempts"), say.Rate(demand), say.Rate(s[metrics.Capacity]))),
					"The engine is not keeping up."),
				v.failing(), say.If(uneven.Summary == "", v.queueSummary()), say.If(!v.afterCollapse(), cmp.Or(say.Sentence("Cause: %s.", causes[v.Cause]), v.lostHits())),
				say.If(v.Has[metrics.Hopeless] && v.failing() == "", "Few callers wait so long."),
				say.If(v.Retries.Source == 0 && !v.Retries.Visible, "Retries cannot be seen here.")),
			Action: cmp.Or(uneven.Action, action),
			Evidence: append(v.flowEvidence(), say.List(
				say.Sentence("The limit is %s.", string(v.Limit)),
				say.Sentence("While calm, calls came at %s with prompts of %s tokens and answers of %s.", say.Rate(v.Load[metrics.MoreCalls].Calm), say.Whole(v.Load[metrics.LongerPrompts].Calm), say.Whole(v.Load[metrics.LongerAnswers].Calm)),
				say.If(v.Retries.Source == 0 && v.Retries.Visible, "No sign of retries so far."),
				say.If(v.Retries.Source == 0 && !v.Retries.Visible, "Whether clients retry cannot be seen. --client-timeout with --client-attempts would settle it."),
			)...),
			Remedies: say.List(
				say.If(v.Cause == metrics.FewerHits, say.Sentence("Prompts stopped sharing their prefix: hits fell from %s to %s while the cache had room. Look for a new time, id or name near the top of the prompt, and move it to the end.",
					say.Percent(v.Load[metrics.FewerHits].Calm), say.Percent(s[metrics.CacheHitShare]))),
				v.Cap(), v.Replicas(s[metrics.CallRate]), v.EaseLimit(), v.QueueCap()),
		}
	},
}

// lostHits is for inputs such as logs, which cannot tell eviction from prompts that changed, nor weigh either.
func (v View) lostHits() string {
	hits := v.Signals[metrics.CacheHitShare]
	return say.If(!metrics.Known(v.Signals[metrics.StartRate]) && 1-hits > 2*(1-v.UnqueuedHits) && v.UnqueuedHits-hits > tuning.Slow,
		say.Sentence("Prefix-cache hits fell from %s to %s.", say.Percent(v.UnqueuedHits), say.Percent(hits)))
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
		say.If(v.Has[metrics.Growing] && s[metrics.QueueGrowth] > 0, say.Sentence(", growing %s", say.Rate(s[metrics.QueueGrowth]))) + "."
}

func (v View) explainFrontend() Explanation {
	return Explanation{
		Summary: say.Join("Requests are waiting before the engine, which has room.", say.Sentence("The API server uses %s of its one core.", say.Percent(v.Signals[metrics.FrontendCPU]))),
		Action:  "add API server processes or CPU",
		Evidence: append(say.List(say.Sentence("First tokens take %s, of which the queue and prefill explain %s.",
			say.Seconds(v.Quantiles[metrics.FirstTokenTime].Mean), say.Seconds(v.Quantiles[metrics.QueueTime].Mean+v.Quantiles[metrics.PrefillTime].Mean))), v.flowEvidence()...),
		Remedies: say.List(v.EaseLimit()),
	}
}

var cacheCollapse = Entry{
	ID: "cache-collapse", Title: "Cache collapse", Severity: "warning; critical once it sustains itself",
	Fires: "An idle prefix leaves the KV cache sooner than a request stays, the open calls' prompts would fill half of it, misses are half as many again as when it had room, and computing them adds a quarter to the load. " +
		"It sustains itself once that has lasted for a stay and half a window.",
	Needs:    "Prefix-cache hits and the KV gauge. After a late start it compares with the engine's lifetime.",
	FooledBy: "Prompts that stop sharing their prefix just as the cache fills. Hits that KV offload or a shared cache supplies count as hits, so with those it fires only once they overflow too.",
	Do:       "Serve the newest call first under a cap, or start fewer sessions, or add KV cache. A cap alone does nothing.",

	needs: []need{needsKV, engineNeed("prefix caching", func(s *metrics.Server) bool { return s.Values[metrics.CachedTokens] > 0 })},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: say.Join(
				// A session that waits for its tool has no call open, and so cannot be counted.
				say.Sentence("Over %s sessions are open and ~%s fit.", say.Whole(max(v.Held(), s[metrics.SessionsThatFit])), say.Whole(s[metrics.SessionsThatFit])),
				say.Sentence("Cache hits fell from %s to %s, so ~%s of the GPU goes to recomputing.",
					say.Percent(stats.Most(v.KeptHits, v.Load[metrics.FewerHits].Calm)), say.Percent(v.KeptHits-s[metrics.EvictedShare]), say.Percent(1-1/v.Load[metrics.MoreEvictions].Weight)),
				v.failing(), say.If(v.Progress != remedy.Trying, cmp.Or(say.If(v.Has[metrics.Recurring], "This is not healing by itself."), "Not known yet if it will heal."))),
			Action: cmp.Or(say.Sentence("start no new sessions until under %s are open", say.Whole(math.Floor(tuning.Busy*s[metrics.SessionsThatFit]))), "start no new sessions"),
			Evidence: append(say.List(
				"Conversations are evicted before their next turn, so each turn takes longer, so more sessions stay open.",
				say.Sentence("The KV cache is %s in use, and a call takes %s.", say.Percent(s[metrics.KVShare]), say.Seconds(v.Held()/s[metrics.FinishRate]))), v.flowEvidence()...),
			Remedies: v.ForCollapse(),
		}
	},
}
