package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInspect(t *testing.T) {
	const twoModels = `vllm:num_requests_running{model_name="a"} 3
vllm:num_requests_running{model_name="b` + "\x1b[2J" + `"} 4
vllm:num_requests_waiting{model_name="a"} 1
vllm:num_requests_waiting{model_name="b` + "\x1b[2J" + `"} 20
vllm:kv_cache_usage_perc{model_name="a"} 0.25
`
	for _, test := range []struct {
		page       string
		text, json string
		err        error
	}{
		{twoModels, "b?[2J   4         20        -", `"product":"vLLM","running":7,"waiting":21,"kv_usage":0.25,`, nil},
		{"llamacpp:requests_processing 2\nllamacpp:requests_deferred 0\n", "With a KV cache gauge:\n  cache-collapse, kv-pressure", `"waiting":0,"kv_usage":null,`, nil},
		{"nginx_http_requests_total 9\n", "needs an engine's page", `"product":"nginx","running":null,`, nil},
		{"trtllm_kv_cache_utilization 0.1\n", "cannot be used: TensorRT-LLM", `"product":null,"problem":"TensorRT-LLM`, exitCode(3)},
		{"vllm:num_requests_running 1\nvllm:num_requests_waiting{mod\n", "cannot be used: half a page", `"product":null`, exitCode(3)},
	} {
		path := filepath.Join(t.TempDir(), "page.txt")
		if err := os.WriteFile(path, []byte(test.page), 0o666); err != nil {
			t.Fatal(err)
		}
		for _, source := range []string{path, servePages(t, test.page).URL} {
			for want, flag := range map[string]string{test.text: "--json=false", test.json: "--json"} {
				if out, err := execute(t, "inspect", source, flag); !errors.Is(err, test.err) || !strings.Contains(out, want) {
					t.Errorf("inspect %s %s gave %v and lacks %q:\n%s", source, flag, err, want, out)
				}
			}
		}
	}
}

func TestInspectSkipsARecordingsOutage(t *testing.T) {
	out, err := execute(t, "inspect", convertTo(t, "a.storm", incidentPath("restart"), "--to", "50s"))
	if err != nil || !strings.Contains(out, "is Envoy.") || !strings.Contains(out, "is vLLM.") {
		t.Errorf("got %v and:\n%s", err, out)
	}
}
