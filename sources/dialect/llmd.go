package dialect

import (
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// Releases export a series under its new name and its deprecated ones at once.
var (
	pickerScheduled = first(sum("llm_d_epp_request_total"), sum("inference_objective_request_total"), sum("inference_model_request_total"))
	pickerRefusals  = first(
		sum("llm_d_epp_request_error_total", pickerShed),
		sum("inference_objective_request_error_total", pickerShed),
		sum("inference_model_request_error_total", pickerShed),
	).orZero()
)

func pickerShed(s page.Series) bool {
	return strings.HasSuffix(s.Label("error_code"), "ResourceExhausted") || s.Label("error_code") == "ServiceUnavailable"
}

// endpointPicker reads the endpoint picker of llm-d and the Gateway API. A call
// that times out or is left is neither a success nor an error to it, so its
// outcomes would flatter a failing pool and are not read.
var endpointPicker = proxy{
	product:   "llm-d",
	signature: append([]string{"llm_d_epp_info", "inference_extension_info", "inference_pool_ready_pods"}, pickerRoute.names...),
	route:     "model_name",
	isRoute:   pickerRoute,
	roles: roles{
		metrics.Calls:    plus(pickerScheduled, pickerRefusals),
		metrics.Refusals: pickerRefusals,
		metrics.Waiting:  pickerQueue,
		metrics.InFlight: plus(
			first(sum("llm_d_epp_request_running"), sum("inference_objective_running_requests"), sum("inference_model_running_requests")),
			pickerQueue,
		),
	},
}

// Only flow control, which is off by default, makes a queue.
var (
	pickerQueued = first(sum("llm_d_epp_flow_control_queue_size"), sum("inference_extension_flow_control_queue_size"))
	pickerQueue  = pickerQueued.orZero()
	pickerRoute  = first(pickerScheduled, pickerQueued)
)
