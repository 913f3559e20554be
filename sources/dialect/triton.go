package dialect

import (
	"stormtop/metrics"
)

func tritonRequests(kind string) term {
	return sum("nv_trt_llm_request_metrics", is("request_type", kind))
}

func tritonBlocks(kind string) term {
	return sum("nv_trt_llm_kv_cache_block_metrics", is("kv_cache_block_type", kind))
}

// longestHandOver is in microseconds: less than a prompt and a few steps take, and far more than passing a request on.
const longestHandOver = 50_000

var (
	tritonSuccesses = counter("nv_inference_request_success")
	// tritonEarly is 1 if a success is counted when the backend takes a request, as
	// for a decoupled Python model, and 0 if that is when its answer ends.
	tritonEarly = derived(func(v []float64) float64 {
		if spent, count := v[0]-v[1], v[2]; spent < longestHandOver*count {
			return 1
		}
		return 0
	}, counter("nv_inference_request_duration_us"), counter("nv_inference_queue_duration_us"), tritonSuccesses).orZero()

	// A request may be active, yet left out of the batch for lack of KV.
	tritonPaused   = derived(func(v []float64) float64 { return max(0, v[0]-v[1]) }, tritonRequests("active"), tritonRequests("scheduled"))
	tritonQueued   = anyOf(tritonRequests("waiting"), tritonPaused)
	tritonFinishes = tritonSuccesses.minus(tritonEarly.times(anyOf(tritonQueued, tritonRequests("scheduled"))))
)

// triton reads the models of Triton's TensorRT-LLM backend. Others show no
// batch, and an ensemble and its other parts would count each call again.
var triton = engine{
	product:  "Triton",
	prefixes: []string{"nv_"},
	model:    []string{"model"},
	roles: roles{
		metrics.Finishes:      tritonFinishes,
		metrics.FinishedCalls: tritonFinishes,
		metrics.Responses:     plus(tritonFinishes, counter("nv_inference_request_failure").orZero()).unless(tritonEarly),
		metrics.Steps:         sum("nv_trt_llm_general_metrics", is("general_type", "iteration_counter")),
		metrics.OutputTokens:  sum("nv_llm_output_token_len_sum"),
		metrics.PromptTokens:  sum("nv_llm_input_token_len_sum"),

		metrics.Waiting:    plus(tritonQueued, sum("nv_inference_pending_request_count").orZero()),
		metrics.Running:    tritonRequests("scheduled"),
		metrics.SlotLimit:  tritonRequests("max"),
		metrics.KVUsage:    first(derived(func(v []float64) float64 { return v[0] / v[1] }, tritonBlocks("used"), tritonBlocks("max")), tritonBlocks("fraction")),
		metrics.KVCapacity: tritonBlocks("max").times(tritonBlocks("tokens_per")),
		metrics.BlockSize:  tritonBlocks("tokens_per"),
	},
	histograms: map[metrics.Distribution]histogramTerm{
		metrics.PromptSize: histogram("nv_llm_input_token_len"),
		metrics.OutputSize: histogram("nv_llm_output_token_len"),
	},
	quirks: func(rows) metrics.Quirks { return metrics.TokensAtEnd },
}
