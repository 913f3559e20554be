package dialect

// A Product is what a user should know of one variant of an engine, a proxy or a source of GPU data.
type Product struct {
	Name, Variant string // Name is as in a Reading
	Page          string // where its metrics are, or what switches them on
	Unseen        string
	// Checked says against what, strongest first: incidents with ground truth, the real server,
	// a mock, a real page that someone published, or only its source.
	Checked string
}

// Products has a row for each that is read.
var Products = []Product{
	{"vLLM", "V1", "On by default", "The slot limit; front end CPU with the Rust front end or several API servers", "Incidents (0.31, 0.35, 0.36); pages (about 0.11 to 0.26)"},
	{"vLLM", "V0", "On by default", "Callers who leave while queued; resent prompts. Swapped requests count as waiting", "Pages (about 0.4 and 0.6)"},
	{"vLLM", "under Ray or KServe", "Ray's metrics port", "Under Ray, callers who leave while queued. Each WorkerId is an engine", "A page (Ray 2.32); source"},
	{"NIM", "", "Give the page's full URL if it is not /metrics", "Callers who leave while queued; resent prompts", "A page (1.x)"},
	{"SGLang", "0.5 and later", "--enable-metrics", "Its gauges lag by up to 30 s", "Incidents (0.5.21, 1.0.1); pages (0.5.9, 0.5.16)"},
	{"SGLang", "0.3 and 0.4", "--enable-metrics", "Attempts and aborts; tokens until an answer ends", "Pages"},
	{"SGLang", "through its router", "The URL of /engine_metrics", "A worker that is down, which only vanishes", "Source"},
	{"vLLM", "as a prefill/decode pair; SGLang likewise", "Watch both sides", "A prefill engine that hangs while idle, unless the proxy is watched; SGLang's role switches", "Source and simulation; no real pair"},
	{"Dynamo", "worker", "DYN_SYSTEM_PORT, and the engine's own series", "As its engine, but hang-ups and refusals show", "Its mock worker (1.6.1); source"},
	{"Dynamo", "front end", ":8000/metrics", "Alone: KV use, resent prompts and single workers. Calls in prefill look like a queue", "Its mock worker (1.6.1); source"},
	{"TensorRT-LLM", "", "return_perf_metrics and enable_iter_perf_stats", "Callers who leave; resent prompts; tokens until an answer ends", "Source; a page (1.3, KV series only)"},
	{"Triton", "TensorRT-LLM backend", ":8002/metrics", "Latency; resent prompts; capacity without the token histograms", "A mock model in PyTriton 0.7.0; source"},
	{"TGI", "", "On by default, after a first request", "KV use; resent prompts; tokens until an answer ends", "A page (2025); source"},
	{"llama.cpp", "", "--metrics", "Requests, and so rates, capacity and retries", "The server on a CPU (May 2026); a page"},
	{"Envoy", "", "The admin port's /stats/prometheus", "What follows a dot in a cluster's name: qwen2.5-7b shows as qwen2.5?7b", "Incidents (1.40)"},
	{"Envoy", "in Istio", ":15090/stats/prometheus, with proxyStatsMatcher", "Its switches", "Source"},
	{"HAProxy", "", "The Prometheus page, or ;csv", "", "Incidents (2.6); pages"},
	{"nginx", "", "stub_status, or its exporter's :9113/metrics", "Attempts, the queue and single routes", "Incidents (1.22); source for the exporter"},
	{"LiteLLM", "", "/metrics/, with the prometheus callback and a key", "Calls until they end; attempts; hang-ups, which count as 200. The queue is inferred", "Incidents (1.105, 1.115); a page (1.95)"},
	{"Bifrost", "", ":8080/metrics", "Calls until they end; the queue. A fallback is another call", "Source"},
	{"llm-d", "endpoint picker", ":9090/metrics, with a token", "Attempts, for which watch its Envoy; the queue without flow control", "Source"},
	{"SGLang router", "", ":29000/metrics", "The queue; single routes", "The server (0.3.2); source for pairs"},
	{"production-stack", "router", ":8001/metrics", "The queue. It reuses the engines' names, so watch the engines too", "Source"},
	{"NVML", "", "The NVIDIA driver", "SM, tensor and memory activity before Hopper; which GPU an engine uses", "An H100 and an H200; a mock for faults and several GPUs; no MIG"},
	{"dcgm-exporter", "", ":9400/metrics", "By default: the last 30 s, the power limit, throttle reasons and SM activity", "A page"},
}
