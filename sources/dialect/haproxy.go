package dialect

import (
	"stormtop/metrics"
)

// Attempts come from the servers' sessions, since HAProxy counts each retry-on retry twice.
var haproxyAttempts = sum("haproxy_server_sessions_total")

var haproxy = proxy{
	product:   "HAProxy",
	signature: []string{"haproxy_backend_sessions_total"},
	route:     "proxy",
	isRoute:   haproxyAttempts,
	roles: roles{
		metrics.Calls:     sum("haproxy_backend_sessions_total"),
		metrics.Attempts:  haproxyAttempts,
		metrics.Successes: sum("haproxy_backend_http_responses_total", is("code", "2xx")),
		metrics.Failures:  sum("haproxy_backend_http_responses_total", is("code", "4xx", "5xx")),
		// The backend adds queue timeouts and "no server" to its servers' failed connections.
		metrics.Refusals: sum("haproxy_backend_connection_errors_total").minus(sum("haproxy_server_connection_errors_total")),
		metrics.Waiting:  sum("haproxy_backend_current_queue"),
		metrics.InFlight: sum("haproxy_backend_current_sessions"),
	},
}
