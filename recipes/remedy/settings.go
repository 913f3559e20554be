package remedy

import (
	"cmp"
	"strings"

	"stormtop/internal/say"
)

// The settings below are the only place where diagnoses know products. In each,
// {n} stands for a number and {route} for the proxy's route.

type engineSettings struct {
	queueCap      string
	capsInFlight  bool // queueCap counts running requests too
	capPerRank    bool // each data-parallel rank applies queueCap alone
	unpairedQueue bool // a pair's backlog waits where queueCap and deadline do not reach
	slotsPerRank  bool
	deadline      string
	slots, kv     string
	offload       string
	prefill       string
	frontend      string
}

var engineSettingsOf = map[string]engineSettings{
	"vLLM": {
		queueCap: "--max-num-queued-reqs {n}, from vLLM 0.29", capsInFlight: true,
		slots: "--max-num-seqs", slotsPerRank: true,
		kv:       "--kv-cache-dtype fp8, a higher --gpu-memory-utilization or a lower --max-model-len",
		offload:  "--kv-offloading-size",
		prefill:  "--max-num-batched-tokens",
		frontend: "--api-server-count",
	},
	"SGLang": {
		queueCap: "--max-queued-requests {n}", capPerRank: true, unpairedQueue: true,
		deadline: "SGLANG_REQ_WAITING_TIMEOUT={n}",
		slots:    "--max-running-requests",
		kv:       "--kv-cache-dtype fp8_e4m3, a higher --mem-fraction-static or a higher --schedule-conservativeness",
		offload:  "--enable-hierarchical-cache",
		prefill:  "--chunked-prefill-size",
		frontend: "--tokenizer-worker-num",
	},
	"TGI": {
		queueCap: "--max-concurrent-requests {n}", capsInFlight: true,
		slots:   "--max-batch-size",
		kv:      "--max-batch-total-tokens",
		prefill: "--max-batch-prefill-tokens",
	},
	"TensorRT-LLM": {slots: "--max_batch_size", kv: "a higher --kv_cache_free_gpu_memory_fraction", prefill: "--max_num_tokens"},
	"Triton":       {slots: "max_batch_size of the TensorRT-LLM engine", kv: "a higher kv_cache_free_gpu_mem_fraction"},
	"llama.cpp":    {slots: "--parallel", kv: "--ctx-size", prefill: "--batch-size"},
}

type proxySettings struct {
	cap                string
	capIsPerEngine     bool
	capCaveat          string
	restarts           bool // a reload does not change its settings
	stopRetries        string
	budget, passCancel string
}

var proxySettingsOf = map[string]proxySettings{
	"Envoy": {
		cap:         "circuit_breakers max_requests to {n} on cluster {route}",
		capCaveat:   "Each Envoy counts alone, so share it with any that are not watched.",
		stopRetries: "num_retries to 0 in the route's retry_policy",
		budget:      "retry_budget with budget_percent: {value: {n}} in the circuit_breakers of cluster {route}",
	},
	"HAProxy": {
		cap: "maxconn {n} on each server of backend {route}, with timeout queue 1s", capIsPerEngine: true,
		stopRetries: "retry-on conn-failure in backend {route}, without response-timeout or 5xx",
		passCancel:  "option abortonclose, in the defaults section",
	},
	"nginx": {
		cap: "max_conns={n} on each upstream server, and a zone in the upstream", capIsPerEngine: true,
		capCaveat:   "Without a zone, each worker process counts alone.",
		stopRetries: "proxy_next_upstream off",
		passCancel:  "proxy_ignore_client_abort off",
	},
	"LiteLLM": {
		cap: "max_in_flight_requests_per_worker, adding up to {n} over the workers, with a short queue", restarts: true,
		stopRetries: "router_settings.num_retries to 0",
		passCancel:  "general_settings.cancel_on_disconnect: true",
	},
	"SGLang router": {
		capCaveat:   "--max-concurrent-requests refills every second, so it limits the rate and is no such cap.",
		stopRetries: "--disable-retries", restarts: true,
	},
	"Dynamo": {stopRetries: "--migration-limit 0", restarts: true},
	"Bifrost": {
		cap:         "concurrency_and_buffer_size.concurrency {n} with a small buffer_size and client.drop_excess_requests: true",
		capCaveat:   "That is one process's workers for one provider, and a worker lets go of a stream once it begins: streams need a cap elsewhere.",
		stopRetries: "network_config.max_retries to 0",
		passCancel:  "version 2.2.0 or later",
	},
}

// Family is a product's name without its variant, as in "vLLM (Rust)".
func Family(product string) string {
	name, _, _ := strings.Cut(product, " (")
	return name
}

func (a Advisor) engineSettings() engineSettings {
	settings := engineSettingsOf[Family(a.Product)]
	if a.Side != "" && settings.unpairedQueue {
		settings.queueCap, settings.deadline = "", ""
	}
	if strings.HasSuffix(a.Product, "(Dynamo)") { // it takes the place of the engine's HTTP server
		settings.queueCap, settings.capsInFlight, settings.capPerRank, settings.frontend = "--engine-request-limit {n}", true, false, ""
	}
	return settings
}

func (a Advisor) proxySettings() proxySettings {
	settings := proxySettingsOf[Family(a.Proxy)]
	if a.Proxy == "Envoy" && strings.HasPrefix(a.fill("{route}", 0), "outbound|") { // Istio writes its configuration
		settings.cap += ", which is connectionPool.http.http2MaxRequests in its DestinationRule"
		settings.stopRetries = "retries.attempts to 0 in its VirtualService"
	}
	return settings
}

// howApplied says what a change of the proxy's settings takes.
func (s proxySettings) howApplied() string {
	return cmp.Or(say.If(s.restarts, "(needs a restart)"), "(a reload)")
}

// fill completes a setting, and is empty if the product has none or the number is unknown.
func (a Advisor) fill(setting string, n float64) string {
	if strings.Contains(setting, "{n}") && say.Whole(n) == "" {
		return ""
	}
	route := ""
	for _, r := range a.routes() {
		route = cmp.Or(route, r.Name)
	}
	return strings.ReplaceAll(strings.ReplaceAll(setting, "{n}", say.Whole(n)), "{route}", route)
}
