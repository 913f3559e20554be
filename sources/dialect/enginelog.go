package dialect

import (
	"stormtop/metrics"
	"stormtop/sources/page"
)

// A LogSeries is one of the numbers that an engine's log is turned into.
type LogSeries int

// The series. The first six are gauges.
const (
	LogRunning LogSeries = iota
	LogWaiting
	LogDeferred
	LogAwaiting
	LogKV
	LogHitShare
	LogCachedTokens
	LogArrivals
	LogAnswered
	LogErrors
	LogPromptTokens
	LogOutputTokens
	LogRequests
	LogFinished
	LogAborted
	LogRefused
	LogPreemptions
	logSeriesCount
)

// LogValues has a value for each series, which is NaN if the log does not show it.
type LogValues [logSeriesCount]float64

// Recordings store these names.
var logSeries = [logSeriesCount]struct {
	name string
	role metrics.Role
}{
	LogRunning:      {"running", metrics.Running},
	LogWaiting:      {"waiting", metrics.Waiting},
	LogDeferred:     {"deferred", metrics.Deferred},
	LogKV:           {"kv_usage", metrics.KVUsage},
	LogAwaiting:     {"awaiting", metrics.Awaiting},
	LogHitShare:     {"hit_share", metrics.RecentHits},
	LogCachedTokens: {"cached_tokens_total", metrics.CachedTokens},
	LogArrivals:     {"arrivals_total", metrics.Arrivals},
	LogAnswered:     {"answered_total", metrics.Successes},
	LogErrors:       {"errors_total", metrics.Errors},
	LogPromptTokens: {"prompt_tokens_total", metrics.PromptTokens},
	LogOutputTokens: {"generation_tokens_total", metrics.OutputTokens},
	LogRequests:     {"requests_total", metrics.Accepted},
	LogFinished:     {"finished_total", metrics.Finishes},
	LogAborted:      {"aborted_total", metrics.Aborts},
	LogRefused:      {"refused_total", metrics.Refusals},
	LogPreemptions:  {"preemptions_total", metrics.Preemptions},
}

// LogEngineLabel tells engines apart where one fetch has several.
const LogEngineLabel = "source"

// logPrefix marks series that no server exports.
const logPrefix = "log:"

var (
	vllmLog   = engineLog("vLLM (log)", logPrefix+"vllm:", metrics.AbortsInHistograms|metrics.LaggingGauges)
	sglangLog = engineLog("SGLang (log)", logPrefix+"sglang:", metrics.LaggingGauges|metrics.PrefillsAlone)
)

func engineLog(product, prefix string, quirks metrics.Quirks) engine {
	e := engine{product: product, prefixes: []string{prefix}, worker: []string{LogEngineLabel}, roles: roles{}, quirks: func(rows) metrics.Quirks { return quirks }}
	for _, s := range logSeries {
		e.roles[s.role] = sum(prefix + s.name)
	}
	return e
}

// LogLayout is the layout of [LogValues], for vLLM or for SGLang.
func LogLayout(isSGLang bool) *page.Layout {
	e := vllmLog
	if isSGLang {
		e = sglangLog
	}
	series := make([]page.Series, len(logSeries))
	for i, s := range logSeries {
		series[i].Name = e.prefixes[0] + s.name
	}
	return page.NewLayout(series)
}
