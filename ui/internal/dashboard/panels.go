package dashboard

import (
	"stormtop/metrics"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

// A colour means the same in every chart.
var (
	running = view.Blue
	asked   = view.Cyan    // what callers want
	load    = view.Magenta // what the engine is given
	served  = view.Green
	queued  = view.Yellow
	lost    = view.Red
)

// The charts of a pool or an engine.
var (
	demandPanel = panel{"Per second", metrics.PerSecond, 2, []curve{
		named(metrics.CallRate, asked), named(metrics.ArrivalRate, load), named(metrics.Capacity, limit), named(metrics.Goodput, served),
	}}
	presentPanel = panel{"Requests", metrics.Count, 10, []curve{of(metrics.TotalQueueDepth, "waiting", queued), named(metrics.BatchSize, running)}}
	prefillPanel = panel{"Prompt tok/s", metrics.PerSecond, 10, []curve{
		of(metrics.AdmittedTokenRate, "admitted", load), of(metrics.PromptTokenRate, "first token", served), of(metrics.DiscardedPrefill, "discarded", lost),
	}}
	waitingPanel = panel{"Waiting", metrics.Count, 10, []curve{
		of(metrics.QueueDepth, "engine", queued), of(metrics.ProxyQueueDepth, "proxy", load), of(metrics.ExpectedQueue, "Little's", asked),
	}}
	admissionPanel = panel{"Admission/s", metrics.PerSecond, 2, []curve{
		named(metrics.ArrivalRate, load), named(metrics.StartRate, served), of(metrics.AbandonQueuedRate, "gave up", lost),
	}}
	endingsPanel = panel{"Ends/s", metrics.PerSecond, 2, []curve{named(metrics.AbandonRate, lost), named(metrics.FinishRate, served), named(metrics.RefusalRate, queued)}}
	retriesPanel = panel{"Attempts/call", metrics.Ratio, 2, []curve{of(metrics.ExecutionsPerCall, "at engine", load), of(metrics.AttemptsPerCall, "by proxy", asked)}}
	waitPanel    = panel{"Wait", metrics.Seconds, 1, []curve{
		of(metrics.QueueWait, "queue", queued), named(metrics.FirstTokenP95, asked), of(metrics.CallerTimeout, "timeout", limit),
	}}
	batchPanel  = panel{"Requests", metrics.Count, 4, []curve{named(metrics.BatchSize, running), named(metrics.QueueDepth, queued), named(metrics.Slots, limit)}}
	tokensPanel = panel{"Tokens/s", metrics.PerSecond, 10, []curve{of(metrics.OutputTokenRate, "output", served), of(metrics.PromptTokenRate, "prompt", asked)}}
	cachePanel  = panel{"KV cache", metrics.Share, 1, []curve{
		of(metrics.KVShare, "in use", queued), of(metrics.CacheHitShare, "hits", asked), named(metrics.EvictedShare, lost), of(metrics.ResentShare, "resent", load),
	}}
	stepPanel = panel{"Step time", metrics.Seconds, 0.02, []curve{of(metrics.StepTime, "mean", asked)}}
)

func lossPanel(s subject) panel {
	return panel{"Lost", metrics.Share, 1, []curve{named(metrics.FailedShare, lost), named(s.waste(), load)}}
}

// The charts of a route.
var routePanels = []panel{
	{"Per second", metrics.PerSecond, 2, []curve{of(history.RouteCalls, "calls", asked), of(history.RouteAttempts, "attempts", load)}},
	{"Results/s", metrics.PerSecond, 2, []curve{of(history.RouteFailures, "failed", lost), of(history.RouteSuccesses, "answered", served)}},
	{"Open", metrics.Count, 4, []curve{of(history.RouteInFlight, "in flight", asked), of(history.RouteWaiting, "waiting", queued)}},
	{"Cut short/s", metrics.PerSecond, 2, []curve{of(history.RouteTimeouts, "timed out", lost), of(history.RouteRefusals, "refused", queued)}},
}

// The charts of a GPU.
var gpuPanels = []panel{
	{"Activity", metrics.Share, 1, []curve{
		of(history.GPUUtilisation, "busy", served), of(history.GPUSMActivity, "SM", asked),
		of(history.GPUTensorActivity, "tensor", load), of(history.GPUDRAMActivity, "memory", queued),
	}},
	{"Power, W", metrics.Count, 100, []curve{of(history.GPUPower, "drawn", queued), of(history.GPUPowerLimit, "limit", limit)}},
	{"SM clock, MHz", metrics.Count, 1000, []curve{of(history.GPUClock, "now", asked), of(history.GPUMaxClock, "highest", limit)}},
	{"Temperature, °C", metrics.Count, 100, []curve{of(history.GPUTemperature, "core", lost)}},
}
