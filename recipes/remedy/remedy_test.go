package remedy

import (
	"strings"
	"testing"

	"stormtop/metrics"
)

func wantAdvice(t *testing.T, advice string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(advice, phrase) {
			t.Errorf("%q is missing from: %s", phrase, advice)
		}
	}
}

// The pool runs 20 at once, so its cap is 40.
func TestACapIsSharedAmongThoseWhoCountAlone(t *testing.T) {
	for product, phrases := range map[string][]string{
		"Envoy":   {"max_requests to 20", "each of the 2 proxies"},
		"nginx":   {"max_conns=20", "zone"},
		"LiteLLM": {"adding up to 20", "restart"},
		"Bifrost": {"concurrency 20", "streams need a cap elsewhere"},
	} {
		a := badCaller("evals")
		route := metrics.RouteState{Product: product, Name: "llm", Pool: "lab"}
		a.Proxy, a.Node = product, &metrics.Node{Routes: []metrics.RouteState{route, route}}
		wantAdvice(t, a.Cap(), phrases...)
	}

	a := badCaller("evals")
	a.Engines = []metrics.Engine{{Ranks: make([]metrics.Rank, 4)}}
	a.Product = "SGLang"
	wantAdvice(t, a.QueueCap(), "--max-queued-requests 5.")
	a.Product = "vLLM"
	wantAdvice(t, a.QueueCap(), "--max-num-queued-reqs 40", "0.29")
	wantAdvice(t, a.StopPreemptions(), "--max-num-seqs 5,")
}

func TestAClusterIsCappedOnlyByItsExactName(t *testing.T) {
	a := badCaller("evals")
	a.Node.Routes[0].Name, a.Node.Switches[0].Route = "qwen2.5?7b", "qwen2.5-7b"
	wantAdvice(t, a.capAction()[0].Command, "circuit_breakers.qwen2.5-7b.default")
	if a.Node.Switches = nil; a.capAction() != nil {
		t.Errorf("a name was guessed: %v", a.capAction())
	}
}
