package dialect_test

import (
	"fmt"
	"net/http"
	"testing"

	"stormtop/metrics"
	"stormtop/sources/page"
)

func TestSGLangGaugesKeepTheirLastValueWhenIdle(t *testing.T) {
	s := readingOf(`
sglang:num_running_reqs{model_name="q"} 24
sglang:gen_throughput{model_name="q"} 850
sglang:generation_tokens_total{model_name="q"} 5000
`).Servers[0]
	wantRoles(t, s.Values, roleValues{metrics.OutputTokens: 5000})
	if s.Quirks&metrics.LaggingGauges == 0 {
		t.Error("the gauges are trusted")
	}
}

func TestSGLangTokenCountersMoveOnlyWhenARequestEnds(t *testing.T) {
	const atEnd = "sglang:num_running_reqs 1\nsglang:generation_tokens_total 100\nsglang:prompt_tokens_total 40\nsglang:queue_time_seconds_count 2\n"
	if readingOf(atEnd).Servers[0].Quirks&metrics.TokensAtEnd == 0 {
		t.Error("a flat counter would pass for a hang")
	}
	live := readingOf(atEnd + `sglang:realtime_tokens_total{mode="decode"} 698
sglang:realtime_tokens_total{mode="prefill_compute"} 60
sglang:realtime_tokens_total{mode="prefill_cache"} 20
`).Servers[0]
	wantRoles(t, live.Values, roleValues{metrics.OutputTokens: 700, metrics.PromptTokens: 80, metrics.CachedTokens: 20})
	if live.Quirks&metrics.TokensAtEnd != 0 {
		t.Error("live counters are taken to move at the end")
	}
}

func TestVLLMCountsAWaitingRequestsPrefixLookupManyTimes(t *testing.T) {
	values := func(queries float64, more string) metrics.Values {
		return readingOf(fmt.Sprintf("vllm:num_requests_running 9\nvllm:prompt_tokens_total 4.13e6\n"+
			"vllm:prefix_cache_hits_total 1e6\nvllm:prefix_cache_queries_total %v\n%s", queries, more)).Servers[0].Values
	}
	wantRoles(t, values(4.15e6, ""), roleValues{metrics.CachedTokens: 1e6})
	wantRoles(t, values(4.59e6, ""), roleValues{metrics.CachedTokens: unknown, metrics.PromptTokens: 4.13e6, metrics.Arrivals: unknown})
	wantRoles(t, values(4.59e6, "vllm:prompt_tokens_cached_total 6e5\n"), roleValues{metrics.CachedTokens: 6e5})
}

func TestSGLangCacheHitGaugeMostlyReadsZero(t *testing.T) {
	const page = "sglang:num_running_reqs 1\nsglang:cache_hit_rate 0\nsglang:prompt_tokens_total 1000\n"
	wantRoles(t, readingOf(page).Servers[0].Values, roleValues{metrics.CachedTokens: unknown})
	wantRoles(t, readingOf(page + "sglang:cached_tokens_total 600\n").Servers[0].Values, roleValues{metrics.CachedTokens: 600, metrics.PromptTokens: 1000})
}

func TestSGLangRanksDuplicateOrHideLoad(t *testing.T) {
	r := wantGist(t, `
sglang:num_running_reqs{model_name="q",dp_rank="0",tp_rank="0",priority=""} 5
sglang:num_running_reqs{model_name="q",dp_rank="0",tp_rank="0",priority="1"} 5
sglang:num_running_reqs{model_name="q",dp_rank="0",tp_rank="1",priority=""} 4
sglang:num_running_reqs{model_name="q",dp_rank="1",tp_rank="2",priority=""} 7
sglang:num_running_reqs{model_name="q",dp_rank="1",tp_rank="3",priority=""} 7
sglang:num_queue_reqs{model_name="q",dp_rank="1",tp_rank="2",priority="0"} 10
sglang:num_queue_reqs{model_name="q",dp_rank="1",tp_rank="2",priority="1"} 20
`, "SGLang; q 12/30/-")
	if got, want := fmt.Sprint(r.Servers[0].Ranks), "[{0 5 NaN NaN} {1 7 30 NaN}]"; got != want {
		t.Errorf("ranks are %s, want %s", got, want)
	}
}

func TestMultiprocessModeChangesOrBreaksTheVLLMPage(t *testing.T) {
	wantGist(t, `
vllm:kv_cache_usage_perc{model_name="q",engine="0",pid="11"} 0
vllm:kv_cache_usage_perc{model_name="q",engine="0",pid="12"} 0.65
vllm:num_requests_running{model_name="q",engine="0",pid="11"} 8
vllm:num_requests_running{model_name="q",engine="0",pid="12"} 9
`, "vLLM; q 9/-/0.65")
	var failing page.Fetch
	new(page.Parser).Fill(&failing, http.StatusInternalServerError, []byte("Internal Server Error"))
	if empty := readingOf(""); empty.Problem.Kind != metrics.Unreadable || failing.Problem.Kind != metrics.Rejected {
		t.Errorf("an empty page is %v, and a failing one %v", empty.Problem, failing.Problem)
	}
	wantGist(t, "http_request_duration_highr_seconds_count 3\n", "declined: no engine metrics: vLLM has none under --disable-log-stats")
}

func TestNamesAndPrefixesChange(t *testing.T) {
	for _, prefix := range []string{"vllm:", "vllm_", "ray_vllm:", "ray_vllm_", "kserve_vllm:"} {
		wantGist(t, fmt.Sprintf(`%snum_requests_running{model_name="q"} 3
%[1]sgpu_cache_usage_perc{model_name="q"} 0.4
%[1]skv_cache_usage_perc{model_name="q"} 0.4
`, prefix), "vLLM; q 3/-/0.4")
	}
	wantGist(t, "sglang_num_running_reqs 3\nsglang:num_running_reqs 3\n", "SGLang;  3/-/-")
}

func TestVLLMRustFrontendAnswersInOpenMetrics(t *testing.T) {
	r := wantGist(t, `# TYPE http_requests counter
http_requests_total{handler="/v1/completions",method="POST",status="2xx"} 12 # {trace_id="a b"} 1 1700000000.5
# TYPE vllm:request_success counter
vllm:request_success_total{model_name="q",finished_reason="stop"} 8
vllm:request_success_total{model_name="q",finished_reason="abort"} 4 1700000000.5
# TYPE vllm:cache_config info
vllm:cache_config_info{block_size="16"} 1
# TYPE vllm:num_requests_running gauge
vllm:num_requests_running{model_name="q"} 2
# EOF`, "vLLM (Rust); q 2/-/-")
	wantRoles(t, r.Servers[0].Values, roleValues{metrics.Finishes: 8, metrics.Aborts: 4, metrics.BlockSize: 16})
}

func TestTheLoRAGaugeHoldsATimestamp(t *testing.T) {
	wantGist(t, `
vllm:lora_requests_info{max_lora="2",running_lora_adapters="sql,chat v2",waiting_lora_adapters=""} 1.7000001e+09
vllm:lora_requests_info{max_lora="2",running_lora_adapters="",waiting_lora_adapters="a,b}"} 1.7000002e+09
vllm:num_requests_running{model_name="q"} 2
vllm:num_requests_waiting{model_name="q"} 1
`, "vLLM; q 2/1/-")
}

func TestSeveralAPIServersEachCountAStep(t *testing.T) {
	const page = "vllm:num_requests_running 1\nvllm:iteration_tokens_total_count 90\nhttp_request_size_bytes_count 3\n"
	wantRoles(t, readingOf(page).Servers[0].Values, roleValues{metrics.Steps: unknown})
	wantRoles(t, readingOf(page + "process_start_time_seconds 1\n").Servers[0].Values, roleValues{metrics.Steps: 90})
}

func TestARejectedRequestIsNoFinish(t *testing.T) {
	wantRoles(t, readingOf(`vllm:num_requests_running 1
vllm:request_success_total{finished_reason="stop"} 5
vllm:request_success_total{finished_reason="rejected"} 20
`).Servers[0].Values, roleValues{metrics.Finishes: 5, metrics.Refusals: 20})
}

func TestSGLangsSpeculationShowsInItsVerifyCalls(t *testing.T) {
	const page = "sglang:num_running_reqs 1\nsglang:realtime_tokens_total{mode=\"decode\"} 900\nsglang:realtime_spec_verify_calls_total %d\n"
	wantRoles(t, readingOf(fmt.Sprintf(page, 300)).Servers[0].Values, roleValues{metrics.AcceptedTokens: 600})
	wantRoles(t, readingOf(fmt.Sprintf(page, 0)).Servers[0].Values, roleValues{metrics.AcceptedTokens: unknown})
}
