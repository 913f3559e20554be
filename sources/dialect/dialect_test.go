package dialect_test

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/page"
)

var unknown = metrics.Unknown()

func readingOf(text string) metrics.Reading {
	var f page.Fetch
	new(page.Parser).Fill(&f, http.StatusOK, []byte(text))
	return dialect.Read(f)
}

// gist gives a reading's problem, or its product with each server's running,
// waiting and KV, and each route's calls, attempts and successes.
func gist(r metrics.Reading) string {
	if r.Problem.Kind != "" {
		return "declined: " + r.Problem.Detail
	}
	parts := []string{r.Product}
	for _, s := range r.Servers {
		v := s.Values
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s", s.Name, s.Model))+fmt.Sprintf(" %v/%v/%.3g", v[metrics.Running], v[metrics.Waiting], v[metrics.KVUsage]))
	}
	for _, route := range r.Routes {
		v := route.Values
		parts = append(parts, fmt.Sprintf("%s %v/%v/%v", route.Name, v[metrics.Calls], v[metrics.Attempts], v[metrics.Successes]))
	}
	for _, c := range r.Callers {
		parts = append(parts, fmt.Sprintf("%s %v/%v/%v", c.Name, c.Attempts, c.Resends, c.Answered))
	}
	for _, gpu := range r.GPUs {
		parts = append(parts, gpu.Name)
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), "NaN", "-")
}

func wantGist(t *testing.T, text, want string) metrics.Reading {
	t.Helper()
	r := readingOf(text)
	if got := gist(r); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	return r
}

type roleValues map[metrics.Role]float64

func wantRoles(t *testing.T, got metrics.Values, want roleValues) {
	t.Helper()
	for role, value := range want {
		if got[role] != value && (!math.IsNaN(value) || !math.IsNaN(got[role])) {
			t.Errorf("role %d is %v, want %v", role, got[role], value)
		}
	}
}

func TestEverySamplePageIsReadOrDeclined(t *testing.T) {
	want := map[string]string{
		"other/llamacpp-2026-07.prom":                    "llama.cpp;  0/0/-",
		"other/tgi-2025.prom":                            "TGI;  0/0/-",
		"other/trtllm-serve-1.3-excerpt.prom":            "declined: TensorRT-LLM, but no queue or batch gauge: it needs enable_iter_perf_stats and a first request",
		"proxies/dcgm-exporter-t4-excerpt.prom":          "dcgm-exporter; Tesla T4",
		"proxies/haproxy-2.6.12-client-aborts.csv":       "HAProxy; close_abort 4/4/0; close_abort_srvclose 4/4/0; close_srvclose 4/4/0",
		"proxies/haproxy-2.6.12-client-aborts.prom":      "HAProxy; close_abort 4/4/0; close_abort_srvclose 4/4/0; close_srvclose 4/4/0",
		"proxies/haproxy-2.6.12-retries.csv":             "HAProxy; ok 4/4/4; slow_retry 4/12/0; slow_redispatch 4/12/0; r503 4/12/0; close_default 4/4/4; close_abort 4/4/4; slow_noretry 4/4/0",
		"proxies/haproxy-2.6.12-retries.prom":            "HAProxy; ok 4/4/4; slow_retry 4/12/0; slow_redispatch 4/12/0; r503 4/12/0; close_default 4/4/4; close_abort 4/4/4; slow_noretry 4/4/0",
		"proxies/haproxy-demo-site.csv":                  "HAProxy; www 1.721835e+06/1.721181e+06/1.145518e+06; git 14541/14539/5668",
		"proxies/litellm-1.95-excerpt.prom":              "LiteLLM; mock-fail -/-/0; mock-basic -/-/10; mock-cache-read -/-/3; mock-cache-write -/-/3; mock-reason -/-/3; mock-audio -/-/3; others 0/0/-; Python-urllib/3.12 24/0/-",
		"proxies/nginx-1.22.1-stub-status.txt":           "nginx; all 13/-/-",
		"sglang/0.5.16-hicache-excerpt.prom":             "SGLang; Qwen/Qwen3-0.6B -/0/0",
		"sglang/0.5.21-loaded.prom":                      "SGLang; lab 15/72/0.0293",
		"sglang/0.5.9-excerpt.prom":                      "SGLang; Qwen/Qwen3-0.6B -/0/0",
		"sglang/2024-11-first-names.prom":                "SGLang; google/gemma-2-9b-it 0/0/0.01",
		"sglang/2024-12-idle.prom":                       "SGLang; meta-llama/Llama-3.1-8B-Instruct 0/0/0",
		"sglang/2025-03-overloaded.prom":                 "SGLang; meta-llama/Llama-3.1-8B-Instruct 162/2826/0.28",
		"sglang/router-underscore-prefix.prom":           "SGLang; worker1 meta-llama/Llama-3.1-8B-Instruct 162/2826/0.28; worker2 meta-llama/Llama-3.1-8B-Instruct 162/2826/0.28",
		"vllm/0.26-kv-offload-excerpt.prom":              "vLLM; Qwen/Qwen3-0.6B -/0/0",
		"vllm/2026-06-spec-decode-vllmstat.prom":         "vLLM; qwen3-30b-tq 1/2/0.00101",
		"vllm/2026-06-vllmtop.prom":                      "vLLM; Qwen/Qwen3.6-35B-A3B 0/0/0",
		"vllm/v0-0.4-datadog.prom":                       "vLLM; facebook/opt-125m 0/0/0",
		"vllm/v0-multiprocess-before-first-request.prom": "vLLM; /models/llama/llama-2-13b 0/0/0",
		"vllm/v1-0.11.prom":                              "vLLM; Qwen/Qwen1.5-0.5B-Chat 0/0/0",
		"wrapped/nim-1.x.prom":                           "vLLM (NIM); meta/llama-3.1-8b-instruct 1/0/0.000285",
		"wrapped/ray-serve-2.32-v0.prom":                 "vLLM; 6ad5887a neuralmagic/Meta-Llama-3.1-70B-Instruct-FP8 0/0/5.88e-05",
	}
	paths, _ := filepath.Glob("../../../shared/samples/*/*.*")
	if len(paths) == 0 {
		t.Skip("needs the sample pages in ../shared/samples")
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
		fetches := sourcetest.ReadSound(t, path)
		if got := gist(dialect.Read(fetches[0])); got != want[name] || len(fetches) != 1 {
			t.Errorf("%s has %d pages:\n got %s\nwant %s", name, len(fetches), got, want[name])
		}
	}
}

func TestLabProductsAreRecognised(t *testing.T) {
	for incident, want := range map[string]string{
		"loop-envoy-timeout@110":      "Envoy vLLM",
		"loop-haproxy-timeout@110":    "HAProxy vLLM",
		"loop-rust-frontend@110":      "vLLM (Rust)",
		"sglang-overload@110":         "SGLang",
		"loop-nginx-keeps-upstream":   "nginx vLLM",
		"502-after-admission-litellm": "LiteLLM vLLM",
	} {
		products := map[string]bool{}
		for _, f := range sourcetest.ReadSound(t, sourcetest.IncidentPath(incident)) {
			products[dialect.Read(f).Product] = true
		}
		got := slices.SortedFunc(maps.Keys(products), func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %q, want %s", incident, got, want)
		}
	}
}

func TestTGI(t *testing.T) {
	wantGist(t, "tgi_request_count 1\n", "TGI;  0/0/-")
	text := fixture(t, "tgi-3.3.prom")
	for _, text := range []string{text, collected(text, "request_count|_success|_failure")} {
		wantRoles(t, wantGist(t, text, "TGI;  6/14/-").Servers[0].Values, roleValues{
			metrics.Accepted: 90, metrics.Refusals: 8, metrics.Starts: 71, metrics.Finishes: 60, metrics.Responses: 70, metrics.OutputTokens: 6000,
		})
	}
}

func TestLiteLLMThroughACollector(t *testing.T) {
	wantGist(t, strings.ReplaceAll(fixture(t, "litellm-1.105.1.prom"), "_total_", "_"), fixtures["litellm-1.105.1.prom"])
}

// The log is of a real llama-server with two slots, sent more than it could serve.
func TestLlamaCppStepsMoveWhileItsTokensDoNot(t *testing.T) {
	var before metrics.Values
	var longestQueue, quietSteps float64
	for _, f := range sourcetest.ReadSound(t, "testdata/llama-server.jsonl.zst") {
		r := dialect.Read(f)
		if r.Product != "llama.cpp" || r.Servers[0].Values[metrics.Running] > 2 {
			t.Fatal(gist(r))
		}
		now := r.Servers[0].Values
		if now[metrics.OutputTokens] == before[metrics.OutputTokens] {
			quietSteps += now[metrics.Steps] - before[metrics.Steps]
		}
		before, longestQueue = now, max(longestQueue, now[metrics.Waiting])
	}
	if longestQueue != 44 || !(quietSteps > 100) {
		t.Errorf("the queue reached %v, and %v steps showed no token", longestQueue, quietSteps)
	}
}

func TestVLLMV0CountsSwappedRequestsAsWaiting(t *testing.T) {
	r := wantGist(t, `
vllm:num_requests_running{model_name="q"} 4
vllm:num_requests_waiting{model_name="q"} 7
vllm:num_requests_swapped{model_name="q"} 2
vllm:gpu_cache_usage_perc{model_name="q"} 1
vllm:time_per_output_token_seconds_bucket{model_name="q",le="+Inf"} 10
vllm:time_per_output_token_seconds_sum{model_name="q"} 0.5
`, "vLLM; q 4/9/1")
	wantRoles(t, r.Servers[0].Values, roleValues{metrics.Finishes: 0, metrics.Responses: unknown})
	if gap := r.Servers[0].Histograms[metrics.TokenGap]; gap.Sum != 0.5 {
		t.Errorf("the gap between tokens is %+v", gap)
	}
}

func TestRayReplicasAreServersAndItsAgentIsNot(t *testing.T) {
	a, b := strings.Repeat("a", 56), strings.Repeat("b", 56)
	r := wantGist(t, `process_start_time_seconds 1700000000
ray_vllm_num_requests_running{WorkerId="`+a+`",model_name="q"} 3
ray_vllm_num_requests_running{WorkerId="`+b+`",model_name="q"} 5
ray_vllm_cache_config_info{WorkerId="`+b+`",block_size="16"} 1
`, "vLLM; aaaaaaaa q 3/-/-; bbbbbbbb q 5/-/-")
	wantRoles(t, r.Servers[1].Values, roleValues{metrics.BornAt: unknown, metrics.BlockSize: 16})
}

func TestNIM(t *testing.T) {
	r := wantGist(t, fixture(t, "nim-1.prom"), "vLLM (NIM); q 3/1/-")
	wantRoles(t, r.Servers[0].Values, roleValues{metrics.SlotLimit: 64, metrics.Finishes: 9, metrics.BornAt: 1700000000})
	wantGist(t, "num_requests_running 3\n", "declined: metrics, but none of a known engine or proxy")
}

func TestSGLangRouterPageKeepsEachWorkersHTTPSeries(t *testing.T) {
	r := wantGist(t, `
sglang_num_running_reqs{model_name="q",worker_addr="http://gpu1:30000"} 2
sglang_num_running_reqs{model_name="q",worker_addr="http://gpu2:30000"} 3
sglang_http_requests_total{endpoint="/generate",worker_addr="http://gpu1:30000"} 20
sglang_http_requests_total{endpoint="/generate",worker_addr="http://gpu2:30000"} 30
`, "SGLang; gpu1:30000 q 2/-/-; gpu2:30000 q 3/-/-")
	wantRoles(t, r.Servers[1].Values, roleValues{metrics.Arrivals: 30})
}

func TestEveryInferenceRouteCountsAndNoOther(t *testing.T) {
	page := "sglang:num_running_reqs 1\n"
	for i, route := range []string{"/encode", "/vertex_generate", "/renamed/predict", "/flush_cache", "/v1/tokenize"} {
		page += fmt.Sprintf("sglang:http_requests_total{endpoint=%q,method=\"POST\"} %d\n", route, 1<<i)
	}
	wantRoles(t, readingOf(page + `sglang:http_requests_total{endpoint="/v1/models",method="GET"} 99`).Servers[0].Values, roleValues{metrics.Arrivals: 7})

	for route, quirks := range map[string]metrics.Quirks{"/cohere/v2/chat": 0, "/v2/embed": metrics.CountsInputs} {
		s := readingOf(fmt.Sprintf("vllm:num_requests_running 1\nprocess_start_time_seconds 1\nhttp_requests_total{handler=%q,status=\"2xx\"} 5\n", route)).Servers[0]
		if wantRoles(t, s.Values, roleValues{metrics.Responses: 5}); s.Quirks != quirks {
			t.Errorf("%s gives quirks %b", route, s.Quirks)
		}
	}
}

func TestAnSGLangPairShowsEveryQueue(t *testing.T) {
	for side, queues := range map[metrics.Side][]string{
		metrics.PrefillSide: {"queue", "prefill_bootstrap_queue", "prefill_inflight_queue"},
		metrics.DecodeSide:  {"decode_prealloc_queue", "queue", "decode_transfer_queue"},
	} {
		var page string
		for i, queue := range queues {
			page += fmt.Sprintf("sglang:num_%s_reqs{engine_type=%q} %d\n", queue, side, 1<<i)
		}
		s := wantGist(t, page, "SGLang;  -/7/-").Servers[0]
		awaiting := map[metrics.Side]float64{metrics.PrefillSide: 6, metrics.DecodeSide: 4}[side]
		if wantRoles(t, s.Values, roleValues{metrics.Awaiting: awaiting}); s.Side != side {
			t.Errorf("the %s side reads as %q", side, s.Side)
		}
	}
}

func TestOldSGLangDoesNotClaimZeroAborts(t *testing.T) {
	const page = "sglang:num_running_reqs 1\nsglang:e2e_request_latency_seconds_count 8\n"
	wantRoles(t, readingOf(page).Servers[0].Values, roleValues{metrics.Aborts: unknown, metrics.Finishes: 8})
	wantRoles(t, readingOf(page + "sglang:num_retracted_reqs 0\n").Servers[0].Values, roleValues{metrics.Aborts: 0})
}

func TestBifrost(t *testing.T) {
	r := wantGist(t, fixture(t, "bifrost-2.prom"), "Bifrost; q -/17/5")
	wantRoles(t, r.Routes[0].Values, roleValues{metrics.Failures: 5, metrics.Timeouts: 3, metrics.Refusals: 2, metrics.InFlight: unknown})

	wantGist(t, `
bifrost_upstream_requests_total{model="q",number_of_retries="0"} 6
bifrost_upstream_requests_total{model="q",number_of_retries="2"} 4
`, "Bifrost; q -/18/0")
	wantGist(t, `bifrost_upstream_requests_total{model="q"} 6`, "Bifrost; q -/-/0")
}

func TestEndpointPickerUsesOneOfItsTwinNames(t *testing.T) {
	r := wantGist(t, fixture(t, "llm-d-0.10.prom"), "llm-d; q 45/-/-")
	wantRoles(t, r.Routes[0].Values, roleValues{metrics.Refusals: 5, metrics.Waiting: 3, metrics.InFlight: 11})
	wantGist(t, `inference_objective_request_total{model_name="q"} 40`, "llm-d; q 40/-/-")
}

func TestProductionStackRouterIsNoEngine(t *testing.T) {
	const text = `
vllm:num_requests_running{server="http://10.0.0.1:8000"} 900
vllm:current_qps{server="http://10.0.0.1:8000"} 2
`
	wantGist(t, text, "production-stack")
	wantGist(t, strings.ReplaceAll(text, "vllm:", "vllm_"), "production-stack")
}

func TestNginxExporter(t *testing.T) {
	r := wantGist(t, "go_goroutines 9\nnginx_up 1\nnginx_http_requests_total 12\nnginx_connections_writing 4\n", "nginx; all 12/-/-")
	wantRoles(t, r.Routes[0].Values, roleValues{metrics.InFlight: 3})
	wantGist(t, "go_goroutines 9\nnginx_up 0\n", "declined: the nginx exporter, which cannot reach nginx")
}

func TestSeriesBehindNamesTheProductsOwn(t *testing.T) {
	for product, want := range map[string]string{"vLLM": "vllm:num_requests_running", "llama.cpp": "llamacpp:requests_processing"} {
		if got := strings.Join(dialect.SeriesBehind(product, metrics.BatchSize), " "); got != want {
			t.Errorf("%s: got %s, want %s", product, got, want)
		}
	}
}

func BenchmarkPage(b *testing.B) {
	text := page.Append(nil, sourcetest.EnginePages(b, "overload")[100])
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			readingOf(string(text))
		}
	})
	b.Run("again", func(b *testing.B) {
		var p page.Parser
		for b.Loop() {
			var f page.Fetch
			p.Fill(&f, http.StatusOK, text)
			dialect.Read(f)
		}
	})
}
