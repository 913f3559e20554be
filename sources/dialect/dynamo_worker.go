package dialect

import (
	"maps"

	"stormtop/metrics"
)

// A worker also has endpoints for its own housekeeping.
var dynamoGenerates = is("dynamo_endpoint", "generate")

func dynamoWorker(name string) term { return sum("dynamo_component_"+name, dynamoGenerates) }

// underDynamo is an engine as a Dynamo worker shows it. The worker passes the
// engine's series on, and its own count of calls stands in for the HTTP server's.
func underDynamo(e engine) engine {
	e.product += " (Dynamo)"
	open := dynamoWorker("inflight_requests")
	e.only = func(p rows) bool { return open.bind(p) != nil }
	if e.side == "" {
		e.side = "dynamo_component"
	}
	e.roles = maps.Clone(e.roles)
	if calls, counted := e.roles[metrics.FinishedCalls]; counted {
		e.roles[metrics.FinishedCalls] = first(calls, e.roles[metrics.Finishes])
	} else {
		e.roles[metrics.FinishedCalls] = e.roles[metrics.Finishes]
	}
	e.roles[metrics.Arrivals] = dynamoWorker("requests_total")
	e.roles[metrics.InFlight] = open
	e.roles[metrics.Responses] = plus(e.roles[metrics.FinishedCalls], dynamoWorker("cancellation_total").orZero())
	e.roles[metrics.ResponseSeconds] = dynamoWorker("request_duration_seconds_sum")
	e.roles[metrics.Refusals] = sum("dynamo_rejection_request_total")
	e.stays = histogram("dynamo_component_request_duration_seconds", dynamoGenerates)
	return e
}

// vllmOrMock allows for Dynamo's mock worker, which has vLLM's gauges and histograms but none of its counters.
func vllmOrMock() engine {
	e := vllm
	e.roles = maps.Clone(e.roles)
	e.roles[metrics.Finishes] = first(e.roles[metrics.Finishes], sum("vllm:e2e_request_latency_seconds_count"))
	e.roles[metrics.OutputTokens] = first(e.roles[metrics.OutputTokens], plus(sum("vllm:inter_token_latency_seconds_count"), e.roles[metrics.Starts]))
	return e
}
