package dialect

import (
	"maps"

	"stormtop/metrics"
)

// vllmResponses is zero before the first response, and absent if the page has no HTTP series at all.
func vllmResponses(status string) term {
	responses := sum("http_requests_total", is("handler", inferenceRoutes...), is("status", status))
	return first(responses, constant(0).onlyWith("http_request_duration_highr_seconds_count"))
}

var vllmExternalHits = sum("vllm:external_prefix_cache_hits_total")

var (
	vllmEndedBadly = is("finished_reason", "abort", "error")
	vllmRejected   = is("finished_reason", "rejected")
)

// V0 alone has this gauge, of preempted requests that wait in host memory. Its
// counters appear only at their first event.
const vllmSwapped = "vllm:num_requests_swapped"

// vllmCacheHits is unknown once lookups have outrun prompts by more than the
// prefills in progress explain. Until mid 2026, a request that waited for KV
// was looked up again at every step, and its hits with it.
func vllmCacheHits(prefix string) term {
	const margin, inProgress = 1.05, 200_000 // tokens
	prompts := plus(sum("vllm:prompt_tokens_total").times(constant(margin)), constant(inProgress))
	return sum(prefix + "_hits_total").unless(sum(prefix + "_queries_total").minus(prompts))
}

// vllmServers is above zero on a page of several API servers, each of which counts a step. Only that lacks the process's own series.
var vllmServers = first(constant(0).onlyWith("process_start_time_seconds", "process_cpu_seconds_total"), constant(1).onlyWith("http_request_size_bytes_count"), constant(0))

// vllm reads the Python front end, where a hang-up counts as 2xx and moves no engine counter.
var vllm = engine{
	product:  "vLLM",
	prefixes: []string{"vllm:", "vllm_", "ray_vllm:", "ray_vllm_", "kserve_vllm:"},
	model:    []string{"model_name"},
	worker:   []string{"WorkerId", "worker_addr"},
	rank:     "engine",
	roles: roles{
		metrics.Arrivals:           sum("vllm:request_render_duration_seconds_count"),
		metrics.Responses:          vllmResponses("2xx"),
		metrics.Refusals:           first(sum("vllm:admission_rejections_total"), sum("vllm:request_success_total", vllmRejected), vllmResponses("5xx")),
		metrics.Rejections:         vllmResponses("4xx"),
		metrics.Steps:              sum("vllm:iteration_tokens_total_count").unless(vllmServers),
		metrics.AdmittedTokens:     first(sum("vllm:prefix_cache_queries_total"), sum("vllm:gpu_prefix_cache_queries_total")),
		metrics.AdmittedCached:     plus(first(sum("vllm:prefix_cache_hits_total"), sum("vllm:gpu_prefix_cache_hits_total")), vllmExternalHits.orZero()),
		metrics.ImportedTokens:     first(sum("vllm:prompt_tokens_by_source_total", is("source", "external_kv_transfer")), vllmExternalHits),
		metrics.Starts:             sum("vllm:time_to_first_token_seconds_count"),
		metrics.Finishes:           first(sum("vllm:request_success_total", not(vllmEndedBadly), not(vllmRejected)), constant(0).onlyWith(vllmSwapped)),
		metrics.Aborts:             sum("vllm:request_success_total", vllmEndedBadly).orZero(),
		metrics.FinishedCalls:      first(sum("vllm:request_params_n_count"), sum("vllm:request_success_total", not(vllmRejected))),
		metrics.FinishedSamples:    sum("vllm:request_params_n_sum"),
		metrics.OutputTokens:       sum("vllm:generation_tokens_total"),
		metrics.PromptTokens:       sum("vllm:prompt_tokens_total"),
		metrics.CachedTokens:       first(sum("vllm:prompt_tokens_cached_total"), vllmCacheHits("vllm:prefix_cache"), vllmCacheHits("vllm:gpu_prefix_cache")),
		metrics.Preemptions:        sum("vllm:num_preemptions_total"),
		metrics.DraftTokens:        sum("vllm:spec_decode_num_draft_tokens_total"),
		metrics.AcceptedTokens:     sum("vllm:spec_decode_num_accepted_tokens_total"),
		metrics.FrontendCPUSeconds: sum("process_cpu_seconds_total"),
		metrics.ResponseSeconds:    sum("http_request_duration_seconds_sum", is("handler", inferenceRoutes...)),

		metrics.Waiting:  plus(sum("vllm:num_requests_waiting"), sum(vllmSwapped).orZero()),
		metrics.Deferred: sum("vllm:num_requests_waiting_by_reason", is("reason", "deferred")),
		metrics.Running:  sum("vllm:num_requests_running"),
		metrics.KVUsage:  first(largest("vllm:kv_cache_usage_perc"), largest("vllm:gpu_cache_usage_perc")),
		metrics.KVCapacity: first(
			setting("vllm:cache_config_info", "kv_cache_size_tokens"),
			setting("vllm:cache_config_info", "num_gpu_blocks").times(setting("vllm:cache_config_info", "block_size"))),
		metrics.BlockSize: setting("vllm:cache_config_info", "block_size"),
		metrics.Awake:     sum("vllm:engine_sleep_state", is("sleep_state", "awake")),
		metrics.BornAt:    largest("process_start_time_seconds"),
	},
	histograms: map[metrics.Distribution]histogramTerm{
		metrics.FirstTokenTime:     histogram("vllm:time_to_first_token_seconds"),
		metrics.TokenGap:           histogram("vllm:inter_token_latency_seconds").or(histogram("vllm:time_per_output_token_seconds")),
		metrics.QueueTime:          histogram("vllm:request_queue_time_seconds"),
		metrics.PrefillTime:        histogram("vllm:request_prefill_time_seconds"),
		metrics.DecodeTime:         histogram("vllm:request_decode_time_seconds"),
		metrics.RequestTime:        histogram("vllm:e2e_request_latency_seconds"),
		metrics.PromptSize:         histogram("vllm:request_prompt_tokens"),
		metrics.OutputSize:         histogram("vllm:request_generation_tokens"),
		metrics.ComputedPromptSize: histogram("vllm:request_prefill_kv_computed_tokens"),
	},
	stays: histogram("http_request_duration_highr_seconds"),
	quirks: func(p rows) metrics.Quirks {
		if p.named("http_requests_total", is("handler", listRoutes...), is("status", "2xx")) != nil {
			return metrics.CountsInputs
		}
		return 0
	},
}

// vllmRust reads the Rust front end, which counts a hang-up as an abort. Its
// HTTP series say nothing reliable about hang-ups or refusals.
var vllmRust = func() engine {
	e := vllm
	e.product = "vLLM (Rust)"
	e.only = func(p rows) bool {
		// Since 0.36 it has the process's series. Nobody who picks a few series picks process_max_fds.
		return p.has("http_requests_total") && !p.has("http_request_size_bytes_count") && (!p.has("process_start_time_seconds") || p.has("process_max_fds") && !p.has("python_info"))
	}
	e.quirks = func(rows) metrics.Quirks { return metrics.AbortsInHistograms }
	e.roles = maps.Clone(e.roles)
	e.roles[metrics.Refusals] = sum("vllm:admission_rejections_total")
	delete(e.roles, metrics.Responses)
	delete(e.roles, metrics.Rejections)
	delete(e.roles, metrics.ResponseSeconds)
	return e
}()

// nim reads NVIDIA NIM, which gives vLLM's series no prefix and adds its slot limit.
var nim = func() engine {
	e := vllm
	e.product, e.prefixes = "vLLM (NIM)", []string{"vllm:", ""}
	e.only = func(p rows) bool {
		return p.has("vllm:time_to_first_token_seconds_count") || p.has("vllm:num_request_max") || p.has("vllm:gpu_cache_usage_perc")
	}
	e.roles = maps.Clone(e.roles)
	e.roles[metrics.SlotLimit] = sum("vllm:num_request_max")
	return e
}()
