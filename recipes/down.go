package recipes

import (
	"time"

	"stormtop/metrics"
)

var down = recipe{
	Entry: Entry{
		ID: "down", Title: "Engine down", Severity: "critical",
		Fires:    "An engine that used to answer refuses two scrapes in a row (one, if scrapes are 5 s or more apart), or lets three time out.",
		Needs:    "One good page first, to know that the address is an engine. An error page or a missing token gives unknown instead.",
		FooledBy: "A dropped port-forward or a network fault on the way to it, and a front end so busy that scrapes time out; the finding is then only likely.",
		Do:       "Check the process and its log. Bring traffic back gradually.",
	},
	prompt: true,
	judge: func(t *trial) ruling {
		engines := t.enginesWhere(t.isDown)
		if len(engines) > 0 && t.source(engines[0].Target).Problem.Kind == metrics.TimedOut {
			return ruling{Critical, Likely}
		}
		return ruleIf(len(engines) > 0, Critical, Confirmed)
	},
	explain: func(v view) Explanation {
		engines := v.enginesWhere(v.isDown)
		if len(engines) == 0 {
			return Explanation{Summary: "An engine does not answer."}
		}
		source := v.source(engines[0].Target)
		others := float64(len(v.Engines) - len(engines))
		e := Explanation{
			Summary: join(
				sentence("No answer from %s for %s: %s.", namesOf(engines), period(v.node.Time.Sub(source.LastGood)), source.Problem.Detail),
				when(source.Problem.Kind == metrics.TimedOut, "Its front end may only be very slow."),
				when(others > 0, sentence("%s of %s engines still answer.", whole(others), whole(float64(len(v.Engines)))))),
			Action:   "check the process and its log",
			Evidence: append(list(sentence("%s scrapes in a row have failed.", whole(float64(source.Failures)))), v.gpuEvidence()...),
			Remedies: []string{
				"Check that the process runs, and read the end of its log and of dmesg for an out-of-memory kill or an Xid error.",
				"If you reach it through a port-forward or a tunnel, check that first.",
				"When it is back, let traffic in gradually: its cache is cold and callers' retries have piled up.",
			},
		}
		for _, route := range v.node.Routes {
			if route.Pool == v.Name && route.Failures > 0 {
				e.Evidence = append(e.Evidence, sentence("%s fails %s of calls.", route.Product, percent(route.Failures/(route.Failures+route.Successes))))
			}
		}
		return e
	},
}

func (v view) isDown(e *metrics.Engine) bool {
	switch source := v.source(e.Target); source.Problem.Kind {
	case metrics.Unreachable:
		return source.Failures >= 2 || v.node.Interval >= 5*time.Second
	case metrics.TimedOut:
		return source.Failures >= 3
	}
	return false
}
