package words

import (
	"stormtop/internal/say"
	"stormtop/metrics"
)

var abandonedWork = recipe{
	Entry: Entry{
		ID: "abandoned-work", Title: "Users hang up", Severity: "info",
		Fires:    "The engine has room, and more than 5% of requests are abandoned, at all ages.",
		Needs:    "The engine's HTTP series or abort counter. Without either, only those who leave after a first token are seen.",
		FooledBy: "Errors inside a stream, which vLLM also counts as 2xx with no finish.",
		Do:       "Usually nothing: people press stop. If it is new, look for a timeout that is shorter than an answer.",
	},
	needs: []need{needsHangUps},
	test: func(v View) result {
		return found(v.Conditions.HangingUp && !v.Conditions.TimingOut && v.state == Calm && !v.Queue.Aftermath && !v.has("stalled") && !v.silent(), Info, Confirmed)
	},
	explain: func(v View) Explanation {
		return Explanation{
			Summary: say.Join(
				say.Sentence("%s of requests are abandoned, though the engine has room.", say.Percent(v.abandonedShare())),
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
