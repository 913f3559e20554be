package words

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/remedy"
)

var down = Entry{
	ID: "down", Title: "Engine down", Severity: "critical",
	Fires:    "An engine that used to answer refuses two scrapes in a row (one, if scrapes are 5 s or more apart), or lets three time out. Or the proxy does, and its calls stop reaching the engines. Or an engine's log tells of a crash or a failed start; an orderly stop there is no finding.",
	Needs:    "One good page first, to know that the address is an engine. An error page or a missing token gives unknown instead.",
	FooledBy: "A dropped port-forward or a network fault on the way to it, and a front end so busy that scrapes time out; the finding is then only likely.",
	Do:       "Check the process and its log. Bring traffic back gradually.",
	explain: func(v View) Explanation {
		engines, source := v.Where(condition.IsDown), v.DownSource()
		if engines == nil {
			return v.explainDeadProxy(source)
		}
		others := float64(len(v.Engines) - len(engines))
		e := Explanation{
			Summary: say.Join(
				say.Sentence("No answer from %s for %s: %s.", namesOf(engines), say.Period(v.Node.Time.Sub(source.LastGood)), source.Problem.Detail),
				say.If(source.Problem.Kind == metrics.TimedOut, "Its front end may only be very slow."),
				say.If(others > 0, say.Sentence("%s of %s engines still answer.", say.Whole(others), say.Whole(float64(len(v.Engines)))))),
			Action:   "check the process and its log",
			Evidence: append(say.List(say.Sentence("%s scrapes in a row have failed.", say.Whole(float64(source.Failures)))), v.gpuEvidence()...),
			Remedies: []string{
				"Check that the process runs, and read the end of its log and of dmesg for an out-of-memory kill or an Xid error.",
				"If you reach it through a port-forward or a tunnel, check that first.",
				"When it is back, let traffic in gradually: its cache is cold and callers' retries have piled up.",
			},
		}
		quote := ""
		if death := source.Death; death.Fatal() {
			e.Title, e.Summary, e.Action = "Engine crashed", namesOf(engines)+" crashed.", "read its error, and restart it"
			e.Evidence, e.Remedies = v.gpuEvidence(), []string{"Read its log from that error upward, and dmesg for an out-of-memory kill or an Xid error.", e.Remedies[2]}
			if death.Kind == metrics.NeverStarted {
				e.Title, e.Summary, e.Action = "Engine failed to start", namesOf(engines)+" failed to start.", "mend what its error says, and start it again"
				e.Remedies = []string{"Read its log from that error upward. Unless the cause was passing, it will fail the same way again."}
			}
			quote = say.Sentence("Its log says: %s", death.Detail)
		}
		e.Summary = say.Join(e.Summary, say.If(source.Deaths > 1, fmt.Sprintf("It has gone down %d times in a row.", source.Deaths)), quote)
		if source.Deaths > 2 {
			e.Title = "Engine keeps restarting"
		}
		for _, route := range v.Node.Routes {
			if route.Pool == v.Name && route.Failures > 0 {
				e.Evidence = append(e.Evidence, say.Sentence("%s fails %s of calls.", route.Product, say.Percent(route.Failures/(route.Failures+route.Successes))))
			}
		}
		return e
	},
}

func (v View) explainDeadProxy(proxy metrics.Source) Explanation {
	return Explanation{
		Title: "Proxy down",
		Summary: say.Join(
			say.Sentence("No answer from %s for %s: %s.", proxy.Product, say.Period(v.Node.Time.Sub(proxy.LastGood)), proxy.Problem.Detail),
			"Its calls no longer reach the engines, which still answer."),
		Action:   "check the proxy's process and its log",
		Evidence: append([]string{"Its page is " + proxy.Target + "."}, v.flowEvidence()...),
		Remedies: []string{
			"Check that the proxy runs, and read the end of its log and of dmesg for an out-of-memory kill.",
			"When it is back, let traffic in gradually: callers' retries have piled up.",
		},
	}
}

var stalled = Entry{
	ID: "stalled", Title: "Stalled", Severity: "critical",
	Fires: "Requests are in flight, and for 10 s, or three times the longest usual prefill, no work of any kind is done: no token, no admission, no filling of the KV cache. " +
		"Also when the HTTP server or the proxy holds calls that long on an engine that looks idle, and when most of a backlog is deferred and nothing has finished for a whole window.",
	Needs: "Queue gauges and a token counter. Where tokens are counted only at a request's end, or gauges lag, it waits at least a minute.",
	FooledBy: "Some vLLM versions keep their last gauges after every request is aborted, which one page cannot tell from a hang; the finding is then only likely. " +
		"Idle GPUs on its host rule it out. A paused engine looks hung; one that was put to sleep says so, and is told apart.",
	Do:    "Take the replica out of rotation, save a stack dump, and restart it. Its health check will probably still pass.",
	needs: []need{needsTokens},
	explain: func(v View) Explanation {
		engines := v.Where(condition.IsStalled)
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

func (v View) explainWedged() Explanation {
	s := &v.Signals
	return Explanation{
		Summary: cmp.Or(say.Sentence("%s of %s waiting requests are deferred and none finishes. They are blocked, not short of capacity.",
			say.Whole(s[metrics.DeferredDepth]), say.Whole(s[metrics.QueueDepth])), "Requests are blocked, not short of capacity."),
		Action:   "check what they wait for, or restart it",
		Evidence: append(say.List(say.Sentence("KV is %s used, and output is %s tokens.", say.Percent(s[metrics.KVShare]), say.Rate(s[metrics.OutputTokenRate]))), v.flowEvidence()...),
		Remedies: say.List(v.EaseLimit(), "If that does not clear it, restart the engine."),
	}
}

var slowdown = Entry{
	ID: "slowdown", Title: "Slowdown", Severity: "warning",
	Fires:    "An engine's steps take a quarter longer than the model of its time predicts for the same batch, context and prefill, beyond the model's error. It lasts until the engine is fast again, or restarts.",
	Needs:    "The inter-token latency histogram, and half a window of normal work on record. GPU clocks and power add evidence.",
	FooledBy: "Work that costs more in ways no series shows, such as structured output or LoRA adapters. A slowdown that began before stormtop did looks normal.",
	Do:       "Look at clocks, power and temperature, and at what else uses the GPU. No throttle flag is not an all-clear.",
	needs:    []need{needsStepTime},
	explain: func(v View) Explanation {
		slowest := &v.Engines[0]
		for i := range v.Engines {
			if v.Engines[i].Signals[metrics.Slowdown] == v.Signals[metrics.Slowdown] {
				slowest = &v.Engines[i]
			}
		}
		s := &slowest.Signals
		return Explanation{
			Summary: say.Join(
				slowest.Name+" is slower at the same load.",
				say.If(s[metrics.Slowdown] > 1, say.Sentence("Its steps take ~%s as long as they should.", say.Times(s[metrics.Slowdown])))),
			Action: "check the GPU's clock, power and temperature",
			Evidence: append(say.List(
				say.Sentence("A step takes %s with %s running.", say.Seconds(s[metrics.StepTime]), say.Whole(s[metrics.BatchSize])),
			), v.gpuEvidence()...),
			Remedies: say.List(
				"Run nvidia-smi -q -d PERFORMANCE,CLOCK,POWER, and look for other processes on the GPU. A power cap alone is normal under prefill; no throttle flag is not an all-clear.",
				say.If(len(v.Engines) > 1, "Send less to this replica, or drain it."),
				say.If(v.Behind(), v.Cap())),
		}
	},
}

var restarted = Entry{
	ID: "restarted", Title: "Restarted", Severity: "info",
	Fires:    "An engine's start time moves forward or its counters start again. It is listed for three windows, and is never the headline. A gap after which the counters carry on is no restart.",
	Needs:    "A page from before the restart.",
	FooledBy: "An address that switches to another replica, on an engine that gives no start time; the second switch corrects it.",
	Do:       "Find out why in the log of the previous process.",
	explain: func(v View) Explanation {
		engines := v.Where(v.JustRestarted)
		if len(engines) == 0 {
			return Explanation{Summary: "An engine restarted."}
		}
		at := engines[0].RestartedAt
		return Explanation{
			Summary:  say.Sentence("%s came back from a restart %s ago. Requests in flight were lost, and its cache is cold.", namesOf(engines), say.Seconds(max(1, v.Node.Time.Sub(at).Seconds()))),
			Action:   "read the previous process's log",
			Evidence: []string{"Its counters started again at " + at.UTC().Format(time.TimeOnly) + " UTC. No rate spans that moment."},
			Remedies: []string{"Read the end of the previous log (kubectl logs --previous, or journalctl), and dmesg for an out-of-memory kill or an Xid error."},
		}
	},
}
