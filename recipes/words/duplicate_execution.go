package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/metrics"
)

var duplicateExecution = recipe{
	Entry: Entry{
		ID: "duplicate-execution", Title: "Duplicate execution", Severity: "warning",
		Fires:    "The engine has room, yet each of the proxy's calls runs at least 1.25 times. Retries that never reach the engine do not count.",
		Needs:    "The page of a proxy that sees the same traffic as the engines.",
		FooledBy: "A gateway that fans one call out on purpose, for mirroring, guardrails or tools.",
		Do:       "Find what fails between the engine and the proxy after the work is done. Under load this becomes a storm.",
	},
	needs: []need{needsProxy},
	test: func(v View) result {
		return found(v.Retries.Counted && !v.Queue.Aftermath && !v.has("retry-storm", "stalled"), Warning, Confirmed)
	},
	explain: func(v View) Explanation {
		return Explanation{
			Summary: say.Join(
				cmp.Or(say.Sentence("Each call runs %s times, though the engine has room.", say.Number(v.Retries.Ratio, "")), "Calls run more than once."),
				say.Sentence("%s retries work that the engine had already accepted.", v.Proxy)),
			Action:   "find what fails between the engine and " + v.Proxy,
			Evidence: append(say.List(v.retryEvidence(), say.Sentence("The proxy makes %s attempts a call.", say.Number(v.Signals[metrics.AttemptsPerCall], ""))), v.flowEvidence()...),
			Remedies: say.List(
				"Look in the proxy's log for 502s, resets or per-try timeouts shorter than an answer takes.",
				"Retry only failures that come before admission, such as a refused connection or a 503.",
				say.If(v.Retries.Source == metrics.ProxyRetries, v.advise().StopRetries())),
		}
	},
}
