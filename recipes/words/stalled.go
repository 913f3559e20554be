package words

import (
	"cmp"
	"slices"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

var stalled = recipe{
	Entry: Entry{
		ID: "stalled", Title: "Stalled", Severity: "critical",
		Fires: "Requests are in flight, and for 10 s, or three times the longest usual prefill, no work of any kind is done: no token, no admission, no filling of the KV cache. " +
			"Also when the HTTP server or the proxy holds calls that long on an engine that looks idle, and when most of a backlog is deferred and nothing has finished for a whole window.",
		Needs: "Queue gauges and a token counter. Where tokens are counted only at a request's end, or gauges lag, it waits at least a minute.",
		FooledBy: "Some vLLM versions keep their last gauges after every request is aborted, which one page cannot tell from a hang; the finding is then only likely. " +
			"Idle GPUs on its host rule it out. A paused engine looks hung; one that was put to sleep says so, and is told apart.",
		Do: "Take the replica out of rotation, save a stack dump, and restart it. Its health check will probably still pass.",
	},
	needs: []need{needsTokens},
	test: func(v View) result {
		engines := v.enginesWhere(isStalled)
		if slices.ContainsFunc(engines, func(e *metrics.Engine) bool { return e.Silence.Arriving || e.Silence.Asleep }) {
			return result{Critical, Confirmed}
		}
		return found(len(engines) > 0 && !v.onlyStaleGauges() || v.wedged(), Critical, Likely)
	},
	explain: func(v View) Explanation {
		engines := v.enginesWhere(isStalled)
		if len(engines) == 0 {
			return v.explainWedged()
		}
		if hung := slices.DeleteFunc(slices.Clone(engines), func(e *metrics.Engine) bool { return e.Silence.Asleep }); len(hung) > 0 {
			engines = hung
		} else {
			return explainAsleep(engines)
		}
		e, s := engines[0], &engines[0].Signals
		cause := "It is hung, or its gauges are stale."
		switch {
		case s[metrics.BatchSize] == 0 && s[metrics.QueueDepth] > 0:
			cause = "The scheduler is stuck: nothing is admitted."
		case e.Silence.Arriving:
			cause = "Calls keep coming, so it is hung, though its metrics answer."
		}
		return Explanation{
			Summary: say.Join(say.Sentence("No token from %s for %s with requests in flight.", namesOf(engines), say.Period(e.Silence.For)), cause),
			Action:  "take it out of rotation and restart it",
			Evidence: append(say.List(
				say.Sentence("Its gauges read %s running and ~%s waiting; they freeze in a hang.", say.Whole(s[metrics.BatchSize]), say.Whole(s[metrics.QueueDepth])),
				say.Sentence("A working engine is never silent for %s.", say.Period(e.Silence.Patience)),
			), v.gpuEvidence()...),
			Remedies: say.List(
				say.If(!e.Silence.Arriving, "Send it one short request. If that completes, the gauges were only stale."),
				say.If(remedy.Family(v.Product) == "vLLM", "If someone paused it, which no series shows, POST /resume is enough."),
				"Take it out of rotation; its health check probably still passes.",
				"Save a stack dump of the engine's processes (py-spy dump), look for Xid errors in dmesg, then restart it.",
				"Let traffic back gradually, since callers' retries will have piled up."),
		}
	},
}

func explainAsleep(engines []*metrics.Engine) Explanation {
	return Explanation{
		Summary:  say.Sentence("%s was put to sleep, and requests have waited on it for %s.", namesOf(engines), say.Period(engines[0].Silence.For)),
		Action:   "wake it, or take it out of rotation",
		Evidence: []string{"Its own page says that it is not awake."},
		Remedies: []string{"POST /wake_up to the engine, once whatever put it to sleep has freed the GPU. It needs no restart.", "Take an engine out of rotation before it sleeps."},
	}
}

func isStalled(e *metrics.Engine) bool { return e.Silence.Stalled() }

func (v View) allStalled() bool { return len(v.enginesWhere(isStalled)) == len(v.Engines) }

// onlyStaleGauges reports whether the GPUs are idle while the gauges show a
// batch. A hung kernel reads as fully used.
func (v View) onlyStaleGauges() bool {
	gpus := v.gpus()
	return len(gpus) > 0 && v.Signals[metrics.BatchSize] > 0 &&
		!slices.ContainsFunc(gpus, func(g metrics.GPUState) bool { return g.Utilisation != 0 })
}

func (v View) wedged() bool {
	return v.Limit == metrics.BlockedLimit && v.Queue.Backlog && v.Queue.Standing >= v.Judged && v.Signals[metrics.FinishRate] == 0
}

func (v View) explainWedged() Explanation {
	s := &v.Signals
	return Explanation{
		Summary: cmp.Or(say.Sentence("%s of %s waiting requests are deferred and none finishes. They are blocked, not short of capacity.",
			say.Whole(s[metrics.DeferredDepth]), say.Whole(s[metrics.QueueDepth])), "Requests are blocked, not short of capacity."),
		Action:   "check what they wait for, or restart it",
		Evidence: append(say.List(say.Sentence("KV is %s used, and output is %s tokens.", say.Percent(s[metrics.KVShare]), say.Rate(s[metrics.OutputTokenRate]))), v.flowEvidence()...),
		Remedies: say.List(v.advise().EaseLimit(), "If that does not clear it, restart the engine."),
	}
}
