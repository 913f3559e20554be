package dialect

import (
	"stormtop/metrics"
)

// trtllm reads trtllm-serve. It counts a request only once that has ended, and
// nothing says that it counts one whose client left.
var trtllm = engine{
	product:  "TensorRT-LLM",
	prefixes: []string{"trtllm_"},
	model:    []string{"model_name"},
	roles: roles{
		metrics.Finishes:     sum("trtllm_request_success_total", not(is("finished_reason", "cancelled", "timeout"))).orZero(),
		metrics.OutputTokens: first(sum("trtllm_generation_tokens_total"), constant(0).unless(sum("trtllm_request_success_total"))),
		metrics.PromptTokens: sum("trtllm_prompt_tokens_total"),

		metrics.Waiting:    sum("trtllm_num_requests_waiting"),
		metrics.Running:    sum("trtllm_num_requests_running"),
		metrics.SlotLimit:  largest("trtllm_max_num_active_requests"),
		metrics.KVUsage:    largest("trtllm_kv_cache_utilization"),
		metrics.KVCapacity: largest("trtllm_kv_cache_max_blocks").times(largest("trtllm_kv_cache_tokens_per_block")),
		metrics.BlockSize:  largest("trtllm_kv_cache_tokens_per_block"),
	},
	histograms: map[metrics.Distribution]histogramTerm{
		metrics.FirstTokenTime: histogram("trtllm_time_to_first_token_seconds"),
		metrics.QueueTime:      histogram("trtllm_request_queue_time_seconds"),
		metrics.PrefillTime:    histogram("trtllm_request_prefill_time_seconds"),
		metrics.DecodeTime:     histogram("trtllm_request_decode_time_seconds"),
		metrics.RequestTime:    histogram("trtllm_e2e_request_latency_seconds"),
	},
	quirks: func(rows) metrics.Quirks { return metrics.TokensAtEnd },
}
