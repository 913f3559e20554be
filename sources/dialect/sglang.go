package dialect

import (
	"stormtop/metrics"
)

const sglangStage = "sglang:per_stage_req_latency_seconds"

var (
	sglangReceived = sum("sglang:http_requests_total", sglangInference).orZero().onlyWith("sglang:http_requests_total")
	// The prefill side of a pair counts a request only once it is past its first queue.
	sglangAccepted = first(
		sum(sglangStage+"_count", is("stage", "request_process")),
		sum(sglangStage+"_count", is("stage", "decode_prepare"), is("engine_type", "decode")))
	sglangStarts = first(sum("sglang:queue_time_seconds_count"), sum("sglang:time_to_first_token_seconds_count"))
	sglangEnded  = first(sum("sglang:num_requests_total"), sum("sglang:e2e_request_latency_seconds_count"))
	// The counter appears at the first abort. Releases older than these other series never have it.
	sglangAborts = first(sum("sglang:num_aborted_requests_total"), constant(0).onlyWith("sglang:num_retracted_reqs", "sglang:realtime_tokens_total"))
)

// sglangGauge prefers the total that stands beside its parts under priority scheduling.
func sglangGauge(name string, olderNames ...string) term {
	terms := []term{sum(name, is("priority", "")), sum(name)}
	for _, older := range olderNames {
		terms = append(terms, sum(older))
	}
	return first(terms...)
}

// In a pair, most requests wait outside the usual queue: for decode to set KV aside, or for prefill to send it.
var (
	sglangPrealloc = sglangGauge("sglang:num_decode_prealloc_queue_reqs")
	sglangAwaiting = anyOf(
		sglangGauge("sglang:num_prefill_bootstrap_queue_reqs", "sglang:num_prefill_prealloc_queue_reqs"),
		sglangGauge("sglang:num_prefill_inflight_queue_reqs", "sglang:num_prefill_infight_queue_reqs"),
		sglangGauge("sglang:num_decode_transfer_queue_reqs"))
	sglangPrefills = []filter{is("stage", "prefill_forward"), is("engine_type", "prefill")}
)

// sglangLength reads a histogram of tokens per request, which is off by default.
func sglangLength(kind string) histogramTerm {
	return histogram("sglang:" + kind + "_tokens_histogram").
		or(histogram("sglang:request_" + kind + "_tokens")).
		or(totals(sum("sglang:"+kind+"_tokens_total"), sglangEnded))
}

func sglangLiveTokens(modes ...string) term {
	const name = "sglang:realtime_tokens_total"
	return sum(name, is("mode", modes...)).orZero().onlyWith(name)
}

var sglang = engine{
	product:  "SGLang",
	prefixes: []string{"sglang:", "sglang_"}, // the second on the router's /engine_metrics
	model:    []string{"model_name", "name"},
	worker:   []string{"worker_addr", "source"},
	rank:     "dp_rank",
	side:     "engine_type",
	roles: roles{
		metrics.Arrivals: sglangReceived,
		metrics.Accepted: sglangAccepted,
		// A refused stream is answered 200, so only this difference shows it, with the invalid calls.
		metrics.Rejections: sglangReceived.minus(sglangAccepted),
		metrics.BadCalls:   sum("sglang:http_responses_total", sglangInference, is("status_code", "400", "404", "422")).orZero(),
		metrics.Starts:     sglangStarts,
		// Slightly low: a request dropped in the queue is an abort but never ended.
		metrics.Finishes:        sglangEnded.minus(sglangAborts.orZero()),
		metrics.Aborts:          sglangAborts,
		metrics.FinishedCalls:   sglangReceived,
		metrics.FinishedSamples: sglangAccepted,
		// The decode count leaves out the token that each prefill yields.
		metrics.OutputTokens: first(plus(sglangLiveTokens("decode"), sglangStarts), sum("sglang:generation_tokens_total")),
		metrics.PromptTokens: first(sglangLiveTokens("prefill_compute", "prefill_cache"), sum("sglang:prompt_tokens_total")),
		// It counts a prompt as it is computed, and takes every admitted one to a first token.
		metrics.AdmittedTokens:     sglangLiveTokens("prefill_compute", "prefill_cache"),
		metrics.AdmittedCached:     sglangLiveTokens("prefill_cache"),
		metrics.Steps:              sum("sglang:cuda_graph_passes_total"),
		metrics.CachedTokens:       first(sglangLiveTokens("prefill_cache"), sum("sglang:cached_tokens_total")),
		metrics.AcceptedTokens:     sglangLiveTokens("decode").minus(sum("sglang:realtime_spec_verify_calls_total")).unless(constant(1).minus(sum("sglang:realtime_spec_verify_calls_total"))),
		metrics.Preemptions:        sum("sglang:num_retracted_requests_total").orZero().onlyWith("sglang:num_retracted_reqs"),
		metrics.FrontendCPUSeconds: sum("sglang:process_cpu_seconds_total", is("component", "tokenizer")),

		metrics.Waiting:    anyOf(sglangGauge("sglang:num_queue_reqs", "sglang:num_requests_waiting"), sglangPrealloc, sglangAwaiting),
		metrics.Awaiting:   sglangAwaiting,
		metrics.Deferred:   sglangAwaiting,
		metrics.Running:    sglangGauge("sglang:num_running_reqs", "sglang:num_requests_running"),
		metrics.InFlight:   sum("sglang:http_requests_active", sglangInference),
		metrics.KVUsage:    first(largest("sglang:full_token_usage"), largest("sglang:token_usage")),
		metrics.KVCapacity: largest("sglang:max_total_num_tokens"),
		metrics.SlotLimit:  first(sum("sglang:max_running_requests_under_SLO"), sum("sglang:max_running_requests")),
		metrics.BlockSize:  first(largest("sglang:page_size"), setting("sglang:cache_config_info", "page_size")),
	},
	histograms: map[metrics.Distribution]histogramTerm{
		// A non-streaming request reports its first token only with its fiftieth.
		metrics.FirstTokenTime: histogram("sglang:time_to_first_token_seconds", not(is("is_streaming", "false"))),
		metrics.TokenGap:       histogram("sglang:inter_token_latency_seconds").or(histogram("sglang:time_per_output_token_seconds")),
		metrics.QueueTime:      histogram("sglang:queue_time_seconds").or(histogram("sglang:waiting_request_latency_seconds")),
		metrics.PrefillTime:    histogram(sglangStage, sglangPrefills...).or(totals(sum(sglangStage+"_sum", sglangPrefills...), sum(sglangStage+"_count", sglangPrefills...))),
		metrics.RequestTime:    histogram("sglang:e2e_request_latency_seconds"),
		metrics.PromptSize:     sglangLength("prompt"),
		metrics.OutputSize:     sglangLength("generation"),
	},
	quirks: func(p rows) metrics.Quirks {
		quirks := metrics.AbortsInHistograms | metrics.LaggingGauges | metrics.PrefillsAlone
		if !p.has("sglang:realtime_tokens_total") {
			quirks |= metrics.TokensAtEnd
		}
		return quirks
	},
}
