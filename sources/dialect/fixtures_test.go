package dialect_test

import (
	"os"
	"strings"
	"testing"

	"stormtop/sources/dialect"
	"stormtop/sources/internal/sourcetest"
)

// fixtures gives the gist of each page in testdata, which is named for its product's version.
var fixtures = map[string]string{
	"bifrost-2.prom":               "Bifrost; q -/17/5",
	"access-log.prom":              "access log; others 4/0/4; chat 533/0/533; evals 1037/724/119",
	"dcgm-exporter-4.8.prom":       "dcgm-exporter; NVIDIA L4",
	"dynamo-frontend-1.6.1.prom":   "Dynamo; q 16/34/-; q 200/195/120",
	"dynamo-sglang-1.6.1.prom":     "SGLang (Dynamo); q 16/4/-",
	"dynamo-trtllm-1.6.1.prom":     "TensorRT-LLM (Dynamo); q 16/4/-",
	"dynamo-vllm-1.6.1.prom":       "vLLM (Dynamo); q 4/16/-",
	"sglang-router-0.3.2.prom":     "SGLang router; all 105/170/60",
	"triton-2.prom":                "Triton; q 14/23/0.95",
	"trtllm-serve-1.3.prom":        "TensorRT-LLM; q 16/9/0.25",
	"envoy-1.40.2.prom":            "Envoy; llm 554/1135/220",
	"haproxy-2.6.12.csv":           "HAProxy; llm 510/960/248",
	"litellm-1.105.1.prom":         "LiteLLM; lab -/-/284; others 0/0/-; Python/3.12 aiohttp/3.14.5 475/0/-",
	"llamacpp-2026-05.prom":        "llama.cpp;  2/44/-",
	"llm-d-0.10.prom":              "llm-d; q 45/-/-",
	"nginx-1.22.1.txt":             "nginx; all 1080/-/-",
	"nim-1.prom":                   "vLLM (NIM); q 3/1/-",
	"nvml-h100.prom":               "NVML; NVIDIA H100 80GB HBM3",
	"production-stack-0.1.12.prom": "production-stack; q 50/47/-",
	"prometheus.prom":              "Prometheus",
	"kubernetes.prom":              "Kubernetes",
	"sglang-0.5.21.prom":           "SGLang; lab 15/104/0.0658",
	"switches.prom":                "switches",
	"sglang-0.5.log":               "SGLang (log);  8/2/0.13",
	"vllm-0.31.log":                "vLLM (log);  8/2/0.125",
	"tgi-3.3.prom":                 "TGI;  6/14/-",
	"vllm-0.31.0.prom":             "vLLM; lab 16/123/0.0684",
	"vllm-rust-0.35.0.prom":        "vLLM (Rust); lab 14/57/0.0168",
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryDialectReadsItsFixture(t *testing.T) {
	read := map[string]bool{}
	for name, want := range fixtures {
		f := sourcetest.ReadSound(t, "testdata/"+name)[0]
		r := dialect.Read(f)
		if read[r.Product] = true; gist(r) != want {
			t.Errorf("%s:\n got %s\nwant %s", name, gist(r), want)
		}
		if r.Product != "Prometheus" && r.Product != "Kubernetes" && r.Product != "switches" && r.Callers == nil && !strings.HasSuffix(name, ".log") { // it does not scrape those pages
			wantEnoughSeries(t, name, f)
		}
	}
	for _, product := range dialect.ProductNames() {
		if !read[product] {
			t.Errorf("%s has no page in testdata", product)
		}
	}
}
