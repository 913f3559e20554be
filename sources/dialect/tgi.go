package dialect

import (
	"stormtop/metrics"
)

// Every series of TGI's appears at its first event.
var tgiNone = constant(0).onlyWith(counter("tgi_request_count").names...)

func tgiCount(name string, filters ...filter) term { return first(counter(name, filters...), tgiNone) }

var (
	tgiFinishes = tgiCount("tgi_request_success")
	tgiRefusals = tgiCount("tgi_request_failure", is("err", "overloaded"))
	// tgi_request_count rises twice for an OpenAI call and once for /generate. A prompt is measured once, as it joins the queue.
	tgiAccepted = sum("tgi_request_input_length_count")
)

// tgi reads Text Generation Inference. It notices that a queued request's
// client has left only when that request reaches the head of the queue.
var tgi = engine{
	product:  "TGI",
	prefixes: []string{"tgi_"},
	roles: roles{
		metrics.Arrivals:      plus(tgiAccepted, tgiRefusals),
		metrics.Accepted:      tgiAccepted,
		metrics.Refusals:      tgiRefusals,
		metrics.Starts:        tgiCount("tgi_batch_next_size_sum"),
		metrics.Finishes:      tgiFinishes,
		metrics.Responses:     plus(tgiFinishes, tgiCount("tgi_request_failure", is("err", "dropped"))),
		metrics.FinishedCalls: tgiFinishes,
		metrics.Steps:         counter("tgi_batch_inference_success"),
		metrics.OutputTokens:  tgiCount("tgi_request_generated_tokens_sum"),

		metrics.Waiting: first(sum("tgi_queue_size"), tgiNone),
		metrics.Running: first(sum("tgi_batch_current_size"), tgiNone),
	},
	histograms: map[metrics.Distribution]histogramTerm{
		metrics.TokenGap:    histogram("tgi_batch_inference_duration", is("method", "decode")),
		metrics.QueueTime:   histogram("tgi_request_queue_duration"),
		metrics.RequestTime: histogram("tgi_request_duration"),
		metrics.PromptSize:  histogram("tgi_request_input_length"),
		metrics.OutputSize:  histogram("tgi_request_generated_tokens"),
	},
	quirks: func(rows) metrics.Quirks { return metrics.TokensAtEnd },
}
