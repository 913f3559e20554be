package dialect_test

import (
	"strings"
	"testing"

	"stormtop/metrics"
)

func TestDynamoFrontEndIsAProxyAndAStandIn(t *testing.T) {
	const name = "dynamo-frontend-1.6.1.prom"
	text := fixture(t, name)
	for _, text := range []string{text, strings.ReplaceAll(text, "dynamo_frontend", "acme")} {
		r := wantGist(t, text, fixtures[name])
		wantRoles(t, r.Routes[0].Values, roleValues{metrics.Failures: 7, metrics.Refusals: 7, metrics.Waiting: 4})
		if wantRoles(t, r.Servers[0].Values, roleValues{metrics.Accepted: 190, metrics.Aborts: 20}); !r.Servers[0].StandsIn {
			t.Error("it would be counted beside its workers")
		}
	}
	inPrefill := strings.Replace(text, `queued_requests{model="q"} 34`, `queued_requests{model="q"} 5`, 1)
	wantRoles(t, readingOf(inPrefill).Servers[0].Values, roleValues{metrics.Waiting: 0, metrics.Running: 50})
}

func TestADynamoWorkerCountsTheHangUpsOfItsEngine(t *testing.T) {
	text := fixture(t, "dynamo-vllm-1.6.1.prom")
	s := readingOf(text).Servers[0]
	if wantRoles(t, s.Values, roleValues{metrics.Arrivals: 160, metrics.FinishedCalls: 125, metrics.Responses: 140, metrics.Refusals: 7}); s.Side != metrics.PrefillSide {
		t.Errorf("its side is %q", s.Side)
	}
	bare, _, _ := strings.Cut(text, "vllm:")
	wantGist(t, bare, "declined: a Dynamo worker, but none of its engine's series: switch those on, or watch the front end")
}

func TestTensorRTLLMTokensAreZeroOnlyBeforeTheFirstFinish(t *testing.T) {
	const gauge = "trtllm_num_requests_running 3\n"
	wantRoles(t, readingOf(gauge).Servers[0].Values, roleValues{metrics.OutputTokens: 0, metrics.Starts: unknown})
	wantRoles(t, readingOf(gauge + "trtllm_request_success_total 9").Servers[0].Values, roleValues{metrics.OutputTokens: unknown, metrics.Finishes: 9})
}

func TestTritonMayCountASuccessBeforeItsAnswer(t *testing.T) {
	text := fixture(t, "triton-2.prom")
	wantRoles(t, readingOf(text).Servers[0].Values, roleValues{metrics.Finishes: 100, metrics.Responses: 108})
	handedOver := strings.Replace(text, "300000000", "300000", 1)
	wantRoles(t, readingOf(handedOver).Servers[0].Values, roleValues{metrics.Finishes: 64, metrics.Responses: unknown})

	other, _, _ := strings.Cut(text, "nv_trt_llm")
	wantGist(t, other, "declined: Triton, but no model of the TensorRT-LLM backend, which alone shows its batch")
}
