package books

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// The ledger's column for each role and histogram that it keeps.
var (
	roleColumns = [...]struct {
		metrics.Role
		ledger.Column
	}{
		{metrics.Arrivals, ledger.Arrivals}, {metrics.Accepted, ledger.Accepted}, {metrics.Refusals, ledger.Refusals}, {metrics.Rejections, ledger.Rejections}, {metrics.BadCalls, ledger.BadCalls}, {metrics.Errors, ledger.Errors},
		{metrics.Responses, ledger.Responses}, {metrics.ResponseSeconds, ledger.ResponseSeconds},
		{metrics.Starts, ledger.Starts}, {metrics.Finishes, ledger.Finishes}, {metrics.Aborts, ledger.Aborts}, {metrics.Preemptions, ledger.Preemptions},
		{metrics.FinishedCalls, ledger.FinishedCalls}, {metrics.FinishedSamples, ledger.FinishedSamples},
		{metrics.OutputTokens, ledger.OutputTokens}, {metrics.Steps, ledger.Steps},
		{metrics.PromptTokens, ledger.PromptTokens}, {metrics.CachedTokens, ledger.CachedTokens},
		{metrics.AdmittedTokens, ledger.AdmittedTokens}, {metrics.AdmittedCached, ledger.AdmittedCached},
		{metrics.DraftTokens, ledger.DraftTokens}, {metrics.AcceptedTokens, ledger.AcceptedTokens}, {metrics.FrontendCPUSeconds, ledger.FrontendCPUSeconds},
		{metrics.Calls, ledger.Calls}, {metrics.Attempts, ledger.Attempts}, {metrics.Successes, ledger.Successes}, {metrics.Failures, ledger.Failures}, {metrics.Timeouts, ledger.Timeouts},
		{metrics.Waiting, ledger.Waiting}, {metrics.Running, ledger.Running}, {metrics.InFlight, ledger.InFlight}, {metrics.KVUsage, ledger.KVUsage},
	}
	histogramColumns = [...]struct {
		metrics.Distribution
		ledger.Column
	}{
		{metrics.FirstTokenTime, ledger.FirstTokenTime}, {metrics.TokenGap, ledger.TokenGap}, {metrics.QueueTime, ledger.QueueTime},
		{metrics.PrefillTime, ledger.PrefillTime}, {metrics.RequestTime, ledger.RequestTime},
		{metrics.PromptSize, ledger.PromptSize}, {metrics.OutputSize, ledger.OutputSize}, {metrics.ComputedPromptSize, ledger.ComputedSize},
	}
)

func rowOf(v *metrics.Values) ledger.Row {
	row := ledger.Blank()
	for _, c := range roleColumns {
		row[c.Column] = v[c.Role]
	}
	return row
}

// totalsOf lays an engine's reading out in ledger columns.
func totalsOf(in *metrics.Server, hints metrics.Hints) ledger.Row {
	totals := rowOf(&in.Values)
	for _, c := range histogramColumns {
		if h := &in.Histograms[c.Distribution]; stats.Known(h.Count()) {
			totals[c.Column], totals[c.Count()] = h.Sum, h.Count()
		}
	}
	computed := &in.Histograms[metrics.ComputedPromptSize]
	totals[ledger.TinyPrefills], totals[ledger.SmallPrefills] = computed.AtEdge(ledger.TinyPrefill), computed.AtEdge(ledger.SmallPrefill)
	if hints.ClientTimeout > 0 {
		totals[ledger.Late], totals[ledger.SurelyLate] = in.Histograms[metrics.RequestTime].Above(hints.ClientTimeout.Seconds())
	}
	return totals
}
