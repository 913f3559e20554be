package dialect

import (
	"stormtop/metrics"
)

var nginxCalls = sum("nginx_http_requests_total")

// nginx reports only calls, for the whole instance, our own scrapes included.
var nginx = proxy{
	product:   "nginx",
	signature: nginxCalls.names,
	isRoute:   nginxCalls,
	roles: roles{
		metrics.Calls:    nginxCalls,
		metrics.InFlight: sum("nginx_connections_writing").minus(constant(1)),
	},
	quirks: metrics.CountsScrapes,
}
