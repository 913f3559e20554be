package dialect

import (
	"slices"
	"strings"
)

// declined explains pages that no dialect reads, by how a series' name starts. The first match wins.
var declined = []struct{ prefix, reason string }{
	{"trtllm_", "TensorRT-LLM, but no queue or batch gauge: it needs enable_iter_perf_stats and a first request"},
	{"nv_inference_", "Triton, but no model of the TensorRT-LLM backend, which alone shows its batch"},
	{"dynamo_frontend_", "Dynamo's front end, but no call yet"},
	{"dynamo_", "a Dynamo worker, but none of its engine's series: switch those on, or watch the front end"},
	{"vllm_router_", "vllm-router, which is not supported: watch its engines"},
	{"smg_", "SGLang's router, but no worker or call yet"},
	{"sgl_router_", "an older SGLang router, which is not supported: watch its /engine_metrics"},
	{"nginx_ingress_controller_", "ingress-nginx, which is not supported"},
	{"nginx_up", "the nginx exporter, which cannot reach nginx"},
	{"envoy_", "Envoy, but no upstream counts: Istio needs proxyStatsMatcher"},
	{"istio_", "Istio, but no upstream counts: it needs proxyStatsMatcher"},
	{"vllm:", "vLLM, but no queue or batch gauge yet"},
	{"ray_", "Ray, but no vLLM series: it needs log_engine_metrics and a first request"},
	{"sglang", "SGLang, but no queue or batch gauge yet"},
	{"litellm_", "LiteLLM, but no request count yet"},
	{"http_request_duration_highr_", "no engine metrics: vLLM has none under --disable-log-stats"},
}

func whyDeclined(p rows) string {
	for _, d := range declined {
		if slices.ContainsFunc(p, func(r row) bool { return strings.HasPrefix(r.Name, d.prefix) }) {
			return d.reason
		}
	}
	return "metrics, but none of a known engine or proxy"
}
