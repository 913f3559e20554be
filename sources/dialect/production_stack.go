package dialect

import (
	"stormtop/metrics"
)

var routerCalls = sum("vllm:num_incoming_requests_total")

// productionStack reads the router of vLLM's production stack. Its gauges have
// the engine's names but not their meaning: the queue is never set, and every
// error or hang-up leaves the running gauge one higher for good.
var productionStack = proxy{
	product:   "production-stack",
	prefixes:  []string{"vllm:", "vllm_"},
	signature: append([]string{"vllm:healthy_pods_total", "vllm:current_qps"}, routerCalls.names...),
	route:     "model",
	isRoute:   routerCalls,
	roles: roles{
		metrics.Calls:    routerCalls,
		metrics.Attempts: sum("vllm:request_latency_seconds_count"),
	},
}
