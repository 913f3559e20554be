package words

import (
	"time"

	"stormtop/internal/say"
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
	isItsOwn: true,
	test: func(v View) result {
		engines := v.enginesWhere(v.isDown)
		if len(engines) > 0 && v.source(engines[0].Target).Problem.Kind == metrics.TimedOut {
			return result{Critical, Likely}
		}
		return found(len(engines) > 0, Critical, Confirmed)
	},
	explain: func(v View) Explanation {
		engines := v.enginesWhere(v.isDown)
		if len(engines) == 0 {
			return Explanation{Summary: "An engine does not answer."}
		}
		source := v.source(engines[0].Target)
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
		for _, route := range v.Node.Routes {
			if route.Pool == v.Name && route.Failures > 0 {
				e.Evidence = append(e.Evidence, say.Sentence("%s fails %s of calls.", route.Product, say.Percent(route.Failures/(route.Failures+route.Successes))))
			}
		}
		return e
	},
}

func (v View) isDown(e *metrics.Engine) bool {
	switch source := v.source(e.Target); source.Problem.Kind {
	case metrics.Unreachable:
		return source.Failures >= 2 || v.Node.Interval >= 5*time.Second
	case metrics.TimedOut:
		return source.Failures >= 3
	}
	return false
}
