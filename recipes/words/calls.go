package words

import (
	"cmp"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

var callsFailing = Entry{
	ID: "calls-failing", Title: "Calls are failing", Severity: "critical",
	Fires:    "More than a tenth of calls get no answer, and neither load nor refusals explain it: the proxy or a log counts errors, however few the calls, or callers hang up at one common age.",
	Needs:    "The page of the proxy in front, the engine's HTTP series, or either's log.",
	FooledBy: "Clients that stop reading on purpose after a fixed time.",
	Do:       "Read the proxy's log and the engine's. If callers time out on an engine with room, their timeout is shorter than an answer.",
	needs:    []need{needsHangUps},
	explain: func(v View) Explanation {
		e := Explanation{
			Summary:  say.Join(cmp.Or(v.failing(), "Many calls get no answer."), "The engine is not congested, and the cause cannot be seen here."),
			Action:   "read the logs of the proxy and the engine",
			Evidence: v.flowEvidence(),
			Remedies: []string{"Look for the status and the reason of the failed calls in the proxy's log, then for errors in the engine's."},
		}
		if errors := v.ProxyErrors(); errors > v.Signals[metrics.AbandonRate]/2 && v.Proxy == "LiteLLM" { // other proxies count a hang-up as an error too
			e.Summary = say.Join(cmp.Or(v.failing(), "Many calls get no answer."), say.Sentence("%s ends %s with an error, though the engine has room.", v.Proxy, say.Rate(errors)))
			e.Action = "read the log of " + v.Proxy
		} else if v.Errors && !v.Has[metrics.TimingOut] {
			e.Summary = say.Join(cmp.Or(v.failing(), "Many calls get no answer."), "The log shows them end in errors or timeouts"+say.If(v.Signals[metrics.QueueDepth] == 0, ", though the engine has no queue")+".")
		} else if v.Has[metrics.TimingOut] {
			e.Summary = say.Join(cmp.Or(v.failing(), "Many calls get no answer."),
				cmp.Or(say.Sentence("Callers give up after %s, though the engine is not congested.", v.timeout()), "Callers give up, though the engine is not congested."))
			e.Action = "raise the callers' timeout, or shorten answers"
			e.Remedies = append([]string{"Raise the timeout of the callers and of the proxy above the longest answers, or limit max_tokens."}, e.Remedies...)
		}
		return e
	},
}

var shedding = Entry{
	ID: "shedding", Title: "Calls are refused", Severity: "warning; critical once a tenth of calls fail",
	Fires:    "The engine or the proxy refuses more than 5% of calls. Calls that the proxy fails without the engine seeing them count too.",
	Needs:    "The engine's HTTP or rejection counters, or the proxy's page.",
	FooledBy: "vLLM before 0.35 shows a refusal only as 5xx, like any error, and hides one inside a stream. A 4xx, or SGLang's count, may be an invalid request, so it counts only while a queue stands.",
	Do:       "If the engine is full, shedding is doing its job. If it has room, raise the limit or fix the proxy.",
	needs:    []need{roleNeed(metrics.Refusals, "the engine's HTTP series, or the page of the proxy in front")},
	explain: func(v View) Explanation {
		s := &v.Signals
		who, refused := v.Proxy, v.ProxyRefusals
		if byEngine := s[metrics.RefusalRate] - refused; byEngine > refused {
			who, refused = "The engine", byEngine
		}
		share := refused / (refused + s[metrics.ArrivalRate]/s[metrics.SamplesPerCall])
		e := Explanation{
			Summary:  cmp.Or(say.Sentence("%s refuses %s, %s of attempts.", who, say.Rate(refused), say.Percent(share)), "Calls are refused."),
			Evidence: v.flowEvidence(),
		}
		if v.busy() {
			e.Summary += " The engine is busy, so this is what keeps its waits short."
			e.Action = "leave the limit on; add capacity if it lasts"
			e.Remedies = say.List(
				say.Sentence("Keep the limit until attempts fall under ~%s. When refusals stop, all traffic is back.", say.Rate(v.Capacity())),
				v.Replicas(refused+s[metrics.ArrivalRate]/s[metrics.SamplesPerCall]))
			return e
		}
		e.Summary += say.Sentence(" The engine has room, with %s running and no queue.", say.Whole(s[metrics.BatchSize]))
		e.Action = "check the limit or the errors in front of the engine"
		e.Remedies = say.List(
			say.Sentence("If you are shedding on purpose, it has worked: traffic can come back, up to %s in flight.", say.Whole(2*v.GoodBatch)),
			cmp.Or(say.If(who == v.Proxy, say.Sentence("Otherwise check %s's limits, upstream health and log.", v.Proxy)), "Otherwise read the engine's log: these may be errors rather than refusals."))
		return e
	},
}

// busy reports whether requests have lately had to wait, or slowed one another.
func (v View) busy() bool {
	s := &v.Signals
	return v.Behind() || s[metrics.TotalQueueDepth] > 0 || s[metrics.QueueWait] > s[metrics.ServiceTime]/20 || s[metrics.BatchSize] >= s[metrics.Slots]
}

var lateWork = Entry{
	ID: "late-work", Title: "Work outlives its callers", Severity: "warning; critical once callers fail",
	Fires:    "A tenth of requests finish after the callers' timeout, counting only whole histogram buckets above it; or the batch holds more requests than there are open calls.",
	Needs:    "--client-timeout and the end-to-end histogram, or an engine that counts open calls, as SGLang does.",
	FooledBy: "A timeout that applies to each read rather than to the whole answer: a long stream is then not late.",
	Do:       "Make cancellation reach the engine. stormtop probe shows where it is lost.",
	needs:    []need{needsTimeout, histogramNeed(metrics.RequestTime, "an end-to-end latency histogram")},
	explain: func(v View) Explanation {
		s := &v.Signals
		return Explanation{
			Summary: say.Join(cmp.Or(
				say.If(v.LateFinishes > 0, say.Sentence("%s of requests finish after the callers' %s timeout.", say.Percent(s[metrics.LateShare]), v.timeout())),
				say.Sentence("The engine is probably generating for %s clients that have left.", say.Whole(s[metrics.Orphans]))),
				"Cancellation is not reaching the engine."),
			Action:   "pass the callers' close on to the engine",
			Evidence: append(say.List(say.Sentence("Requests take %s at the median.", say.Seconds(v.Quantiles[metrics.RequestTime].P50))), v.flowEvidence()...),
			Remedies: say.List(
				v.Cancel(),
				say.If(s[metrics.Orphans] > 0 && remedy.Family(v.Product) == "SGLang", "SGLang 0.5.18 and 0.5.19 keep decoding after a stream closes: upgrade."),
				v.Deadline(), v.QueueCap()),
		}
	},
}

var abandonedWork = Entry{
	ID: "abandoned-work", Title: "Users hang up", Severity: "info",
	Fires:    "The engine has room, and more than 5% of requests are abandoned, at all ages.",
	Needs:    "The engine's HTTP series or abort counter. Without either, only those who leave after a first token are seen.",
	FooledBy: "Errors inside a stream, which vLLM also counts as 2xx with no finish.",
	Do:       "Usually nothing: people press stop. If it is new, look for a timeout that is shorter than an answer.",
	needs:    []need{needsHangUps},
	explain: func(v View) Explanation {
		return Explanation{
			Summary: say.Join(
				cmp.Or(say.Sentence("Callers give up on %s of attempts, though the engine has room.", say.Percent(v.abandonedShare())), "Callers gave up, though the engine has room."),
				say.Sentence("That wastes ~%s of tokens.", say.Percent(v.Signals[metrics.WastedShare]))),
			Evidence: append(v.flowEvidence(), "Latency percentiles describe only the requests that finished."),
			Remedies: say.List(say.Join("People press stop. If this is new, look for a timeout shorter than an answer.",
				say.Sentence("The slowest 5%% take over %s.", say.Seconds(v.Quantiles[metrics.RequestTime].P95)))),
		}
	},
}

func (v View) abandonedShare() float64 {
	s := &v.Signals
	return s[metrics.AbandonRate] / (s[metrics.AbandonRate] + s[metrics.FinishRate])
}

var duplicateExecution = Entry{
	ID: "duplicate-execution", Title: "Duplicate execution", Severity: "warning",
	Fires:    "The engine has room, yet each of the proxy's calls runs at least 1.25 times. Retries that never reach the engine do not count.",
	Needs:    "The page of a proxy that sees the same traffic as the engines.",
	FooledBy: "A gateway that fans one call out on purpose, for mirroring, guardrails or tools.",
	Do:       "Find what fails between the engine and the proxy after the work is done. Under load this becomes a storm.",
	needs:    []need{needsProxy},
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
				say.If(v.Retries.Source == metrics.ProxyRetries, v.StopRetries())),
		}
	},
}
