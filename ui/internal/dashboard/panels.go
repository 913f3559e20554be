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
	requestsPanel = panel{"Load/s", metrics.PerSecond, 2, []curve{
		of(metrics.CallRate, "calls", asked), of(metrics.ArrivalRate, "arrive", load),
		of(metrics.Goodput, "good", served), of(metrics.Capacity, "capacity", limit),
	}}
	presentPanel = panel{"Requests", metrics.Count, 10, []curve{
		of(metrics.TotalQueueDepth, "waiting", queued), of(metrics.BatchSize, "running", running),
	}}
	prefillPanel = panel{"Prompt tok/s", metrics.PerSecond, 10, []curve{
		of(metrics.AdmittedTokenRate, "admitted", load), of(metrics.PromptTokenRate, "first token", served), of(metrics.DiscardedPrefill, "discarded", lost),
	}}
	waitingPanel = panel{"Waiting", metrics.Count, 10, []curve{
		of(metrics.QueueDepth, "engine", queued), of(metrics.ProxyQueueDepth, "proxy", load), of(metrics.ExpectedQueue, "Little's", asked),
	}}
	admissionPanel = panel{"Admission/s", metrics.PerSecond, 2, []curve{
		of(metrics.ArrivalRate, "arrive", load), of(metrics.StartRate, "start", served), of(metrics.AbandonQueuedRate, "give up", lost),
	}}
	endingsPanel = panel{"Ends/s", metrics.PerSecond, 2, []curve{
		of(metrics.AbandonRate, "abandoned", lost), of(metrics.FinishRate, "finished", served), of(metrics.RefusalRate, "refused", queued),
	}}
	retriesPanel = panel{"Tries per call", metrics.Ratio, 2, []curve{
		of(metrics.ExecutionsPerCall, "at engine", load), of(metrics.AttemptsPerCall, "by proxy", asked),
	}}
	waitPanel = panel{"Wait", metrics.Seconds, 1, []curve{
		of(metrics.QueueWait, "queue", queued), of(metrics.FirstTokenP95, "first token p95", asked), of(metrics.CallerTimeout, "timeout", limit),
	}}
	batchPanel = panel{"Requests", metrics.Count, 4, []curve{
		of(metrics.BatchSize, "running", running), of(metrics.QueueDepth, "waiting", queued), of(metrics.Slots, "slots", limit),
	}}
	tokensPanel = panel{"Tokens/s", metrics.PerSecond, 10, []curve{
		of(metrics.OutputTokenRate, "output", served), of(metrics.PromptTokenRate, "prompt", asked),
	}}
	cachePanel = panel{"KV cache", metrics.Share, 1, []curve{
		of(metrics.KVShare, "in use", queued), of(metrics.CacheHitShare, "hits", asked), of(metrics.ResentShare, "resent", load),
	}}
	hitsPanel = panel{"Prompt tokens", metrics.Share, 1, []curve{of(metrics.CacheHitShare, "hits", served), of(metrics.EvictedShare, "evicted", lost)}}
	stepPanel = panel{"Step time", metrics.Seconds, 0.02, []curve{of(metrics.StepTime, "mean", asked)}}
)

func lossPanel(s subject) panel {
	return panel{"Lost", metrics.Share, 1, []curve{of(metrics.FailedShare, "calls failing", lost), of(s.waste(), "work wasted", load)}}
}

// The charts of a route.
var routePanels = []panel{
	{"Load/s", metrics.PerSecond, 2, []curve{
		{history.RouteCalls, "calls", asked}, {history.RouteAttempts, "attempts", load},
	}},
	{"Results/s", metrics.PerSecond, 2, []curve{
		{history.RouteFailures, "failed", lost}, {history.RouteSuccesses, "ok", served},
	}},
	{"Open", metrics.Count, 4, []curve{
		{history.RouteInFlight, "in flight", asked}, {history.RouteWaiting, "waiting", queued},
	}},
	{"Cut short/s", metrics.PerSecond, 2, []curve{
		{history.RouteTimeouts, "timed out", lost}, {history.RouteRefusals, "refused", queued},
	}},
}

// The charts of a GPU.
var gpuPanels = []panel{
	{"Activity", metrics.Share, 1, []curve{
		{history.GPUUtilisation, "busy", served}, {history.GPUSMActivity, "SM", asked},
		{history.GPUTensorActivity, "tensor", load}, {history.GPUDRAMActivity, "memory", queued},
	}},
	{"Power, W", metrics.Count, 100, []curve{{history.GPUPower, "drawn", queued}, {history.GPUPowerLimit, "limit", limit}}},
	{"SM clock, MHz", metrics.Count, 1000, []curve{{history.GPUClock, "now", asked}, {history.GPUMaxClock, "highest", limit}}},
	{"Temperature, °C", metrics.Count, 100, []curve{{history.GPUTemperature, "core", lost}}},
}
