package words

import (
	"slices"

	"stormtop/metrics"
)

// A need is something that a diagnosis cannot do without.
type need struct {
	met     func(*metrics.Reading) bool
	missing string // what to switch on or add
}

// Missing is what to switch on or add before a page like this one supports the finding by itself. It is empty if nothing.
func (e Entry) Missing(r *metrics.Reading) string {
	for _, n := range append([]need{needsEngine}, e.needs...) {
		if !n.met(r) {
			return n.missing
		}
	}
	return ""
}

func engineNeed(missing string, met func(*metrics.Server) bool) need {
	return need{missing: missing, met: func(r *metrics.Reading) bool {
		return slices.ContainsFunc(r.Servers, func(s metrics.Server) bool { return met(&s) })
	}}
}

func roleNeed(role metrics.Role, missing string) need {
	return engineNeed(missing, func(s *metrics.Server) bool { return metrics.Known(s.Values[role]) })
}

func histogramNeed(d metrics.Distribution, missing string) need {
	return engineNeed(missing, func(s *metrics.Server) bool { return len(s.Histograms[d].Bounds) > 0 })
}

func beyondThePage(missing string) need {
	return need{missing: missing, met: func(*metrics.Reading) bool { return false }}
}

var (
	needsEngine = engineNeed("an engine's page", func(*metrics.Server) bool { return true })
	needsQueue  = roleNeed(metrics.Waiting, "a queue gauge")
	needsTokens = engineNeed("a counter of generated tokens", func(s *metrics.Server) bool {
		return metrics.Known(s.Values[metrics.OutputTokens]) || s.Quirks&metrics.TokensAtEnd != 0 && metrics.Known(s.Values[metrics.Steps])
	})
	needsKV       = roleNeed(metrics.KVUsage, "a KV cache gauge")
	needsStepTime = histogramNeed(metrics.TokenGap, "an inter-token latency histogram")
	needsProxy    = beyondThePage("the page of the proxy in front")
	needsTimeout  = beyondThePage("--client-timeout")

	needsRetryEvidence = engineNeed("prefix caching, the page of the proxy that retries, or --client-timeout with --client-attempts",
		func(s *metrics.Server) bool { return s.Values[metrics.CachedTokens] > 0 })
	needsHangUps = engineNeed("HTTP series, an abort counter or a first-token histogram", func(s *metrics.Server) bool {
		return s.Quirks&metrics.AbortsInHistograms != 0 || metrics.Known(s.Values[metrics.Responses]) || metrics.Known(s.Values[metrics.Starts])
	})
)
