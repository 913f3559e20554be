package recipes

import (
	"cmp"
	"slices"

	"stormtop/metrics"
)

var stalled = recipe{
	Entry: Entry{
		ID: "stalled", Title: "Stalled", Severity: "critical",
		Fires: "Requests are in flight, and for 10 s, or three times the longest usual prefill, no token comes and the KV cache does not fill. " +
			"Also when callers wait that long in vain on an engine that looks idle, and when most of a backlog is deferred and nothing has finished for a whole window.",
		Needs: "Queue gauges and a token counter. Where tokens are counted only at a request's end, or gauges lag, it waits at least a minute.",
		FooledBy: "Some vLLM versions keep their last gauges after every request is aborted, which one page cannot tell from a hang; the finding is then only likely. " +
			"An idle GPU on the same host rules it out.",
		Do: "Take the replica out of rotation, save a stack dump, and restart it. Its health check will probably still pass.",
	},
	needs:  []need{needsTokens},
	prompt: true,
	judge: func(t *trial) ruling {
		engines := t.enginesWhere(isStalled)
		if slices.ContainsFunc(engines, func(e *metrics.Engine) bool { return e.Silence.Arriving }) {
			return ruling{Critical, Confirmed}
		}
		return ruleIf(len(engines) > 0 && !t.onlyStaleGauges() || t.wedged(), Critical, Likely)
	},
	explain: func(v view) Explanation {
		engines := v.enginesWhere(isStalled)
		if len(engines) == 0 {
			return v.explainWedged()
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
			Summary: join(sentence("No token from %s for %s with requests in flight.", namesOf(engines), period(e.Silence.For)), cause),
			Action:  "take it out of rotation and restart it",
			Evidence: append(list(
				sentence("Its gauges read %s running and ~%s waiting; they freeze in a hang.", whole(s[metrics.BatchSize]), whole(s[metrics.QueueDepth])),
				sentence("A working engine is never silent for %s.", period(e.Silence.Patience)),
			), v.gpuEvidence()...),
			Remedies: list(
				when(!e.Silence.Arriving, "Send it one short request. If that completes, the gauges were only stale."),
				"Take it out of rotation; its health check probably still passes.",
				"Save a stack dump of the engine's processes (py-spy dump), look for Xid errors in dmesg, then restart it.",
				"Let traffic back gradually, since callers' retries will have piled up."),
		}
	},
}

func isStalled(e *metrics.Engine) bool { return e.Silence.Stalled() }

func (v view) allStalled() bool { return len(v.enginesWhere(isStalled)) == len(v.Engines) }

// onlyStaleGauges reports whether the GPUs are idle while the gauges show a
// batch. A hung kernel reads as fully used.
func (v view) onlyStaleGauges() bool {
	gpus := v.gpus()
	return len(gpus) > 0 && v.Signals[metrics.BatchSize] > 0 &&
		!slices.ContainsFunc(gpus, func(g metrics.GPUState) bool { return g.Utilisation != 0 })
}

func (v view) wedged() bool {
	return v.Limit == metrics.BlockedLimit && v.Queue.Backlog && v.Queue.Standing >= v.Judged && v.Signals[metrics.FinishRate] == 0
}

func (v view) explainWedged() Explanation {
	s := &v.Signals
	return Explanation{
		Summary: cmp.Or(sentence("%s of %s waiting requests are deferred and none finishes. They are blocked, not short of capacity.",
			whole(s[metrics.DeferredDepth]), whole(s[metrics.QueueDepth])), "Requests are blocked, not short of capacity."),
		Action:   "check what they wait for, or restart it",
		Evidence: append(list(sentence("KV is %s used, and output is %s tokens.", percent(s[metrics.KVShare]), rate(s[metrics.OutputTokenRate]))), v.flowEvidence()...),
		Remedies: list(v.limitRemedy(), "If that does not clear it, restart the engine."),
	}
}
