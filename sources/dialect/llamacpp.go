package dialect

import (
	"stormtop/metrics"
)

// llamaCpp reads llama-server, which counts no requests and names no model. It
// counts an answer's tokens when it ends, and never those of an abandoned one.
var llamaCpp = engine{
	product:  "llama.cpp",
	prefixes: []string{"llamacpp:", "llamacpp_"},
	roles: roles{
		metrics.Steps:        sum("llamacpp:n_decode_total"),
		metrics.OutputTokens: sum("llamacpp:tokens_predicted_total"),
		metrics.PromptTokens: sum("llamacpp:prompt_tokens_total"),

		metrics.Waiting: sum("llamacpp:requests_deferred"),
		metrics.Running: sum("llamacpp:requests_processing"),
		metrics.KVUsage: largest("llamacpp:kv_cache_usage_ratio"), // in older releases
	},
	histograms: map[metrics.Distribution]histogramTerm{
		metrics.TokenGap: totals(sum("llamacpp:tokens_predicted_seconds_total"), sum("llamacpp:tokens_predicted_total")),
	},
	quirks: func(rows) metrics.Quirks { return metrics.TokensAtEnd },
}
