package dialect

import (
	"stormtop/metrics"
)

// An OpenTelemetry collector keeps only the last "total" of a counter's name.
func litellmEnded(filters ...filter) term {
	return first(sum("litellm_proxy_total_requests_metric_total", filters...), sum("litellm_proxy_requests_metric_total", filters...))
}

// litellm counts a call only when it ends, and its deployment counter misses
// nearly half of the attempts, so it has neither Calls nor Attempts.
var litellm = proxy{
	product:   "LiteLLM",
	signature: append([]string{"litellm_in_flight_requests"}, litellmEnded().names...),
	route:     "requested_model",
	isRoute:   litellmEnded(),
	roles: roles{
		metrics.Successes: litellmEnded(is("status_code", "200")).orZero(),
		metrics.Failures:  litellmEnded(not(is("status_code", "200"))).orZero(),
		metrics.Timeouts:  plus(litellmEnded(is("status_code", "408")).orZero(), litellmEnded(is("status_code", "499")).orZero()), // its own, and its callers'
		metrics.Refusals:  plus(litellmEnded(is("status_code", "429")).orZero(), sum("litellm_admission_rejected_requests_total").orZero()),
		// The scrape itself is in flight.
		metrics.InFlight: sum("litellm_in_flight_requests").minus(constant(1)),
	},
	quirks: metrics.HiddenQueue,
}
