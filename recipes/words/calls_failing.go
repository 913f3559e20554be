package words

import (
	"cmp"

	"stormtop/internal/say"
)

var callsFailing = recipe{
	Entry: Entry{
		ID: "calls-failing", Title: "Calls are failing", Severity: "critical",
		Fires:    "More than a tenth of calls get no answer, and neither load nor refusals explain it: the proxy counts errors, or callers hang up at one common age.",
		Needs:    "The page of the proxy in front, or the engine's HTTP series.",
		FooledBy: "Clients that stop reading on purpose after a fixed time.",
		Do:       "Read the proxy's log and the engine's. If callers time out on an engine with room, their timeout is shorter than an answer.",
	},
	needs: []need{needsHangUps},
	test: func(v View) result {
		return found(v.state == Failing && v.worst < Critical, Critical, Confirmed)
	},
	explain: func(v View) Explanation {
		e := Explanation{
			Summary:  say.Join(cmp.Or(v.failing(), "Many calls get no answer."), "The engine is not congested, and the cause cannot be seen here."),
			Action:   "read the logs of the proxy and the engine",
			Evidence: v.flowEvidence(),
			Remedies: []string{"Look for the status and the reason of the failed calls in the proxy's log, then for errors in the engine's."},
		}
		if v.Conditions.TimingOut {
			e.Summary = say.Join(cmp.Or(v.failing(), "Many calls get no answer."),
				cmp.Or(say.Sentence("Callers give up after %s, though the engine is not congested.", v.timeout()), "Callers give up, though the engine is not congested."))
			e.Action = "raise the callers' timeout, or shorten answers"
			e.Remedies = append([]string{"Raise the timeout of the callers and of the proxy above the longest answers, or limit max_tokens."}, e.Remedies...)
		}
		return e
	},
}
