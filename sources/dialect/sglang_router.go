package dialect

import (
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

var (
	smgRefusals = sum("smg_http_rate_limit_total", is("result", "rejected")).orZero()
	smgCalls    = plus(sum("smg_router_requests_total").orZero(), smgRefusals)
)

func smgFailed(s page.Series) bool {
	code := s.Label("status_code")
	return code == "408" || code == "429" || strings.HasPrefix(code, "5")
}

// sglangRouter reads the router's own page, where outcomes name no model, so it is one
// route. Its gauge of connections never lets go of a client who left, and is not read.
var sglangRouter = proxy{
	product:   "SGLang router",
	signature: []string{"smg_router_requests_total", "smg_worker_pool_size"},
	isRoute:   smgCalls,
	roles: roles{
		metrics.Calls: smgCalls,
		// A worker is chosen for each try, and on both sides of a pair.
		metrics.Attempts: sum("smg_worker_selection_total", not(is("worker_type", "prefill"))).orZero(),
		// Only successes are timed. Its count of responses has health checks too.
		metrics.Successes: sum("smg_router_request_duration_seconds_count").orZero(),
		metrics.Failures:  sum("smg_http_responses_total", smgFailed).orZero(),
		metrics.Refusals:  smgRefusals,
		metrics.InFlight:  sum("smg_worker_requests_active"),
	},
	quirks: metrics.PassesHangUps,
}
