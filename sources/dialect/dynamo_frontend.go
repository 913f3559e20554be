package dialect

import (
	"slices"
	"strings"

	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/sources/page"
)

const dynamoFront = "dynamo_frontend_"

// dynamoEnded counts the calls that ended with one of the given errors, or without if that is empty.
func dynamoEnded(errors ...string) term {
	return sum(dynamoFront+"requests_total", is("error_type", errors...)).orZero()
}

var (
	dynamoOpen     = first(sum(dynamoFront+"active_requests"), sum(dynamoFront+"inflight_requests"))
	dynamoCalls    = first(sum(dynamoFront+"requests_started_total"), plus(sum(dynamoFront+"requests_total").orZero(), dynamoOpen))
	dynamoAnswered = sum(dynamoFront+"requests_total", is("status", "success")).orZero()
	dynamoRefused  = dynamoEnded("overload", "unavailable")
	dynamoInvalid  = dynamoEnded("validation", "not_found", "not_implemented")
	dynamoErrors   = sum(dynamoFront+"requests_total", is("status", "error")).orZero().minus(dynamoInvalid)

	// dynamoUnsent is the calls that have yet to reach the worker that answers them.
	dynamoUnsent = sum(dynamoFront+"stage_requests", func(s page.Series) bool {
		return s.Label("stage") != "dispatch" || s.Label("phase") == "prefill"
	}).orZero()

	// The calls with no first token are in a queue or in prefill. A small part of the whole is taken to be in prefill.
	dynamoQueued = derived(func(v []float64) float64 {
		if unstarted, open := v[0], v[1]; unstarted > tuning.Strays+(1-tuning.Busy)*open {
			return unstarted
		}
		return 0
	}, first(sum(dynamoFront+"queued_requests"), sum(dynamoFront+"stage_requests")), dynamoOpen)
)

// dynamoRoutes is the front end as a proxy. A migration is its retry. A caller who
// hangs up is no failure of its own, since the workers see that.
var dynamoRoutes = proxy{
	product:   "Dynamo",
	signature: dynamoOpen.names,
	route:     "model",
	isRoute:   dynamoOpen,
	roles: roles{
		metrics.Calls:     dynamoCalls,
		metrics.Attempts:  plus(dynamoCalls, sum(dynamoFront+"model_migration_total").orZero()).minus(plus(dynamoRefused, dynamoInvalid, dynamoUnsent)),
		metrics.Successes: dynamoAnswered,
		metrics.Failures:  dynamoErrors.minus(dynamoEnded("cancelled")),
		metrics.Timeouts:  dynamoEnded("response_timeout"),
		metrics.Refusals:  dynamoRefused,
		metrics.Waiting:   dynamoUnsent,
		metrics.InFlight:  dynamoOpen,
	},
	quirks: metrics.HiddenQueue | metrics.PassesHangUps,
}

// dynamoPools is the front end's view of all a model's workers, as one engine.
var dynamoPools = engine{
	product:  "Dynamo",
	prefixes: []string{dynamoFront},
	model:    []string{"model"},
	roles: roles{
		metrics.Arrivals:     dynamoCalls,
		metrics.Accepted:     dynamoCalls.minus(dynamoRefused).minus(dynamoInvalid),
		metrics.Refusals:     dynamoRefused,
		metrics.Starts:       sum(dynamoFront + "time_to_first_token_seconds_count").orZero(),
		metrics.Finishes:     dynamoAnswered,
		metrics.Aborts:       dynamoErrors.minus(dynamoRefused),
		metrics.OutputTokens: sum(dynamoFront + "output_tokens_total").orZero(),
		metrics.PromptTokens: sum(dynamoFront + "input_sequence_tokens_sum").orZero(),

		metrics.Waiting:  dynamoQueued,
		metrics.Running:  dynamoOpen.minus(dynamoQueued),
		metrics.InFlight: dynamoOpen,
	},
	histograms: map[metrics.Distribution]histogramTerm{
		metrics.FirstTokenTime: histogram(dynamoFront + "time_to_first_token_seconds"),
		metrics.TokenGap:       histogram(dynamoFront + "inter_token_latency_seconds"),
		metrics.RequestTime:    histogram(dynamoFront + "request_duration_seconds"),
		metrics.PromptSize:     histogram(dynamoFront + "input_sequence_tokens"),
		metrics.OutputSize:     histogram(dynamoFront + "output_sequence_tokens"),
	},
	quirks: func(rows) metrics.Quirks { return metrics.AbortsInHistograms },
}

// dynamoFrontend is a proxy that also stands in for its workers, while none of them is watched.
type dynamoFrontend struct{}

func (dynamoFrontend) name() string { return dynamoRoutes.product }

func (dynamoFrontend) behind(wanted []metrics.Role, distributions []metrics.Distribution) []string {
	return slices.Concat(dynamoRoutes.behind(wanted, nil), dynamoPools.behind(wanted, distributions))
}

func (dynamoFrontend) bind(p rows) page.Reader {
	for _, r := range p {
		// DYN_METRICS_PREFIX replaces the prefix.
		if prefix, ok := strings.CutSuffix(r.Name, "disconnected_clients"); ok && p.has(prefix+"model_max_num_seqs") {
			p = p.respelled(dynamoFront, prefix)
			break
		}
	}
	routes, pools := dynamoRoutes.bind(p), dynamoPools.bind(p)
	if routes == nil || pools == nil {
		return routes
	}
	return func(values []float64, into *metrics.Reading) {
		routes(values, into)
		pools(values, into)
		for i := range into.Servers {
			into.Servers[i].StandsIn = true
		}
	}
}
