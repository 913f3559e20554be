package words

import (
	"cmp"
	"fmt"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

var tipping = Entry{
	ID: "tipping", Title: "About to tip", Severity: "warning",
	Fires:    "The queue grows beyond chance, nobody has timed out yet, and at this growth it reaches capacity x (timeout - service time) within three windows.",
	Needs:    "The callers' timeout: --client-timeout, or one inferred in an earlier incident.",
	FooledBy: "A burst that is about to end.",
	Do:       "Cap concurrency now, while no retries have begun.",
	needs:    []need{needsQueue, needsTimeout},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary:  say.Sentence("At this growth, timeouts begin in about %s: %s wait now, and %s is too many.", say.Seconds((v.Queue.Tipping-s[metrics.TotalQueueDepth])/v.Queue.Growth), say.Whole(s[metrics.TotalQueueDepth]), say.Whole(v.Queue.Tipping)),
			Action:   cmp.Or(v.CapAction(), "shed calls"),
			Evidence: append(say.List(say.Sentence("The queue grows by %s, and callers wait at most %s.", say.Rate(v.Queue.Growth), v.timeout())), v.flowEvidence()...),
			Remedies: say.List(v.Cap(), v.Replicas(s[metrics.CallRate])),
		}
	},
}

var recovering = Entry{
	ID: "recovering", Title: "Recovering", Severity: "info",
	Fires:    "A backlog is falling by more than chance, callers are not abandoning it, and retries do not keep attempts above capacity.",
	Needs:    "The queue gauges.",
	FooledBy: "A lull. A falling queue alone is no recovery: in a loop it can fall by two thirds while most calls still fail, so overload and storms overrule it.",
	Do:       "Wait. If you are shedding, let traffic back once the queue is short.",
	needs:    []need{needsQueue},
	explain: func(v View) Explanation {
		s := &v.Signals
		depth, fall := s[metrics.TotalQueueDepth], -s[metrics.QueueGrowth]
		if spare := v.Capacity()*s[metrics.SamplesPerCall] - s[metrics.ArrivalRate]; spare > fall {
			fall = spare // the window may still hold the queue's rise
		}
		e := Explanation{
			Summary:  say.Join(say.Sentence("The queue is draining: %s wait.", say.Whole(depth)), say.If(fall > 0, say.Sentence("It should be gone in about %s.", say.Seconds(depth/fall)))),
			Action:   say.Sentence("if you are shedding, keep on until under %s wait", say.Whole(v.SafeQueue())),
			Evidence: v.flowEvidence(),
			Remedies: say.List(say.Sentence("If you are shedding, it is working. Let traffic back once fewer than %s wait, and keep it under ~%s.", say.Whole(v.SafeQueue()), say.Rate(v.Capacity()))),
		}
		if extra := s[metrics.BatchSize] - v.GoodBatch; extra > depth { // an engine with slots to spare holds its backlog in the batch
			e.Summary = say.Join(say.Sentence("The backlog is draining: %s run at once.", say.Whole(s[metrics.BatchSize])), say.If(fall > 0, say.Sentence("It should be gone in about %s.", say.Seconds((depth+extra)/fall))))
		}
		if e.Summary = say.Join(e.Summary, say.If(v.Has[metrics.Failing] || v.Has[metrics.Hopeless] || v.Has[metrics.Late], "Callers may still fail until then.")); !v.Behind() || depth == 0 && s[metrics.BatchSize] <= v.GoodBatch {
			e.Summary = say.Sentence("The engine has room again. Rates still cover the last %s.", say.Period(v.Window))
		}
		if !v.Behind() {
			e.Action = "if you are shedding, stop only once the extra load has gone"
		}
		return e
	},
}

var saturated = Entry{
	ID: "saturated", Title: "Saturated", Severity: "info",
	Fires:    "A queue has stood for half a window but is short; or it is deep and pinned, far steadier than independent callers would leave it, as in a batch job.",
	Needs:    "The queue gauges.",
	FooledBy: "A limit upstream that pins the engine's queue while the rest wait or are refused unseen. Watch the proxy too.",
	Do:       "Nothing, for a batch job. For interactive traffic there is no headroom left.",
	needs:    []need{needsQueue},
	explain: func(v View) Explanation {
		return Explanation{
			Summary: say.Join(cmp.Or(say.If(!v.Has[metrics.Backlog] && v.Signals[metrics.QueueGrowth] > 0, "Full, with a queue that is still short."), "Full, but keeping up."), v.queueSummary(), v.lostHits(),
				say.If(v.Has[metrics.Backlog], "The queue is flat at a ceiling: a batch job, or a limit upstream that hides the rest.")),
			Evidence: v.flowEvidence(),
			Remedies: say.List(v.EaseLimit(), "For interactive traffic, add capacity before the next burst: stormtop capacity says how much."),
		}
	},
}

var fragile = Entry{
	ID: condition.Fragile, Title: "Would not recover from a surge", Severity: "info",
	Fires:    "The pool is healthy, but in simulation twice today's calls for a minute leave a retry loop, or twice its sessions a cache collapse. It is never the headline.",
	Needs:    "A capacity, and the callers' timeout and attempts: from --client-timeout and --client-attempts, or an access log.",
	FooledBy: "Callers who differ from one another, or a cap or retry budget that is already in place. It supposes that callers close an attempt before they retry.",
	Do:       "Run stormtop capacity, which sizes a cap, a retry budget and a timeout.",
	needs:    []need{needsTokens, needsTimeout},
	explain: func(v View) Explanation {
		if s := &v.Signals; metrics.Known(s[metrics.SessionsThatFit]) {
			return Explanation{
				Summary:  say.Sentence("With over ~%s sessions open, the cache would collapse and stay so: it could then serve ~%s, and calls come at %s.", say.Whole(s[metrics.SessionsThatFit]), say.Rate(s[metrics.ColdCapacity]), say.Rate(v.Load[metrics.MoreCalls].Calm)),
				Evidence: []string{say.Sentence("In simulation, ~%s today's sessions are enough. That rests on a guess at their pauses.", say.Times(v.Outlook.Margin))},
				Action:   "run stormtop doctor",
				Remedies: []string{"Limit the sessions that are open at once, or add KV cache: stormtop capacity --kv 2x says what that would do. stormtop doctor prints the HAProxy line that a remedy needs."},
			}
		}
		o := v.Outlook
		summary := say.Sentence("A minute at more than ~%s today's calls (%s) would leave a retry loop.", say.Times(o.Margin), say.Rate(o.Margin*o.Rate))
		if o.Margin <= 1 {
			summary = "Even today's calls could tip it into a retry loop."
		}
		return Explanation{
			Summary:  summary,
			Action:   "run stormtop capacity",
			Evidence: []string{fmt.Sprintf("Simulated at %s, with callers who give up after %s and make %d attempts.", say.Rate(o.Rate), say.Seconds(o.Callers.Timeout), o.Callers.Attempts)},
			Remedies: []string{"stormtop capacity sizes the attempts, retry budget, cap and timeout that would prevent it, with what each costs."},
		}
	},
}
