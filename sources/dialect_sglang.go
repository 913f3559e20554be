package sources

import "stormtop/metrics"

var (
	sglangReceived = sum("sglang:http_requests_total", is("endpoint", inferenceRoutes...)).orZero().onlyWith("sglang:http_requests_total")
	sglangAccepted = sum("sglang:per_stage_req_latency_seconds_count", is("stage", "request_process"))
	sglangStarts   = first(sum("sglang:queue_time_seconds_count"), sum("sglang:time_to_first_token_seconds_count"))
	sglangEnded    = sum("sglang:num_requests_total")
	sglangAborts   = sum("sglang:num_aborted_requests_total").orZero()

	// With priority scheduling, a gauge's total stands beside its parts.
	allPriorities = is("priority", "")
)

func sglangLiveTokens(modes ...string) term {
	const name = "sglang:realtime_tokens_total"
	return sum(name, is("mode", modes...)).orZero().onlyWith(name)
}

var sglang = engine{
	product:  "SGLang",
	prefixes: []string{"sglang:"},
	model:    []string{"model_name"},
	rank:     "dp_rank",
	roles: roles{
		metrics.Arrivals: sglangReceived,
		metrics.Accepted: sglangAccepted,
		// A refused stream is answered 200, so only this difference shows it.
		metrics.Refusals: sglangReceived.minus(sglangAccepted),
		metrics.Starts:   sglangStarts,
		// Slightly low: a request dropped in the queue is an abort but never ended.
		metrics.Finishes:        sglangEnded.minus(sglangAborts),
		metrics.Aborts:          sglangAborts,
		metrics.FinishedCalls:   sglangReceived,
		metrics.FinishedSamples: sglangAccepted,
		// The decode count leaves out the token that each prefill yields.
		metrics.OutputTokens:       first(plus(sglangLiveTokens("decode"), sglangStarts), sum("sglang:generation_tokens_total")),
		metrics.PromptTokens:       first(sglangLiveTokens("prefill_compute", "prefill_cache"), sum("sglang:prompt_tokens_total")),
		metrics.CachedTokens:       first(sglangLiveTokens("prefill_cache"), sum("sglang:cached_tokens_total")),
		metrics.Preemptions:        sum("sglang:num_retracted_requests_total").orZero().onlyWith("sglang:num_retracted_reqs"),
		metrics.FrontendCPUSeconds: sum("sglang:process_cpu_seconds_total", is("component", "tokenizer")),

		metrics.Waiting:    sum("sglang:num_queue_reqs", allPriorities),
		metrics.Running:    sum("sglang:num_running_reqs", allPriorities),
		metrics.InFlight:   sum("sglang:http_requests_active", is("endpoint", inferenceRoutes...)),
		metrics.KVUsage:    first(largest("sglang:full_token_usage"), largest("sglang:token_usage")),
		metrics.KVCapacity: largest("sglang:max_total_num_tokens"),
		metrics.SlotLimit:  sum("sglang:max_running_requests_under_SLO"),
		metrics.BlockSize:  first(largest("sglang:page_size"), setting("sglang:cache_config_info", "page_size")),
	},
	histograms: map[metrics.Distribution]histogramTerm{
		// A non-streaming request reports its first token only with its fiftieth.
		metrics.FirstTokenTime: histogram("sglang:time_to_first_token_seconds", not(is("is_streaming", "false"))),
		metrics.TokenGap:       histogram("sglang:inter_token_latency_seconds"),
		metrics.QueueTime:      histogram("sglang:queue_time_seconds"),
		metrics.RequestTime:    histogram("sglang:e2e_request_latency_seconds"),
		metrics.PromptSize:     histogram("sglang:prompt_tokens_histogram").orTotals(sum("sglang:prompt_tokens_total"), sglangEnded),
		metrics.OutputSize:     histogram("sglang:generation_tokens_histogram").orTotals(sum("sglang:generation_tokens_total"), sglangEnded),
	},
	quirks: func(p page) metrics.Quirks {
		quirks := metrics.AbortsInHistograms | metrics.LaggingGauges
		if !p.has("sglang:realtime_tokens_total") {
			quirks |= metrics.TokensAtEnd
		}
		return quirks
	},
}
