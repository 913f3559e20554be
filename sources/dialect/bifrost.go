package dialect

import (
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// A leg is a call's tries at one provider: the primary, or a fallback.
const bifrostLegs = "bifrost_upstream_requests_total"

func bifrostErrors(filters ...filter) term {
	return sum("bifrost_error_requests_total", filters...).orZero()
}

// bifrostRefused matches a leg that was shed, or refused by a budget or a rate limit.
func bifrostRefused(s page.Series) bool {
	return s.Label("error_type") == "bifrost_dropped" || strings.HasPrefix(s.Label("error_type"), "policy_")
}

// bifrost counts everything as a leg ends. Its gauge of open calls drifts both
// ways when streams are cancelled, which could pass for retries, so it is not read.
var bifrost = proxy{
	product:   "Bifrost",
	signature: []string{bifrostLegs, "bifrost_active_requests"},
	route:     "model",
	isRoute:   sum(bifrostLegs),
	roles: roles{
		metrics.Attempts: plus(
			sum(bifrostLegs),
			first(sum("bifrost_request_retries_sum"), weighted(bifrostLegs, "number_of_retries")),
		),
		metrics.Successes: sum("bifrost_success_requests_total").orZero(),
		metrics.Failures:  bifrostErrors(),
		metrics.Timeouts:  bifrostErrors(is("status_code", "504")),
		metrics.Refusals:  bifrostErrors(bifrostRefused),
	},
}
