package facts

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// setFlows sets the signals that need only a span and the totals, for n samples a call.
func setFlows(s *metrics.Signals, w, lifetime *ledger.Row, n float64, quirks metrics.Quirks) {
	s[metrics.SamplesPerCall] = n
	s[metrics.ArrivalRate] = w.Rate(ledger.Arrived)
	s[metrics.StartRate] = w.Rate(ledger.Starts)
	s[metrics.FinishRate] = w.Rate(ledger.Finishes)
	s[metrics.AbandonRate] = w.Rate(ledger.Abandoned)
	s[metrics.RefusalRate] = w.Rate(ledger.Refusals)
	s[metrics.QueueGrowth] = stats.Ratio(w[ledger.Waiting], w[ledger.Seconds])

	// Little's law, in seconds: wait = mean waiting / rate of leaving the queue.
	// Abandoners leave too; by finishes alone a loop's wait is ten times too long.
	leaving := max(0, s[metrics.ArrivalRate]-s[metrics.QueueGrowth])
	s[metrics.QueueWait] = stats.Ratio(w.Rate(ledger.WaitingArea), leaving)
	if w.Rate(ledger.WaitingArea) == 0 {
		s[metrics.QueueWait] = 0
	}
	s[metrics.ExpectedQueue] = leaving * w.Mean(ledger.QueueTime)

	s[metrics.OutputTokenRate] = w.Rate(ledger.OutputTokens)
	s[metrics.PromptTokenRate] = w.Rate(ledger.PromptTokens)
	s[metrics.AdmittedTokenRate] = w.Rate(ledger.AdmittedTokens)
	s[metrics.AdmissionGap] = s[metrics.ArrivalRate] - s[metrics.StartRate]
	s[metrics.AdmissionGapTokens] = stats.Or(max(0, s[metrics.AdmittedTokenRate]-s[metrics.PromptTokenRate]), s[metrics.AdmissionGap]*w.Per(ledger.PromptTokens, ledger.Starts))
	s[metrics.AbandonQueuedRate] = stats.Ratio(w.Unstarted(), w[ledger.Seconds])
	s[metrics.DiscardedPrefill] = stats.Ratio(discardedPrefill(w, lifetime, quirks&metrics.AbortsInHistograms != 0), w[ledger.Seconds])

	s[metrics.StepTime] = w.Mean(ledger.TokenGap)
	s[metrics.CacheHitShare] = min(1, stats.Or(w.Per(ledger.AdmittedCached, ledger.AdmittedTokens), w.Per(ledger.CachedTokens, ledger.PromptTokens)))
	s[metrics.PreemptionRate] = w.Rate(ledger.Preemptions)
	s[metrics.DraftAcceptance] = w.Per(ledger.AcceptedTokens, ledger.DraftTokens)
	s[metrics.FrontendCPU] = w.Rate(ledger.FrontendCPUSeconds)
	s[metrics.Orphans] = w.Rate(ledger.OrphanArea)
}

func setGauges(s *metrics.Signals, v *metrics.Values, ranks int) {
	s[metrics.QueueDepth], s[metrics.TotalQueueDepth] = v[metrics.Waiting], v[metrics.Waiting]
	s[metrics.DeferredDepth], s[metrics.BatchSize] = v[metrics.Deferred], v[metrics.Running]
	s[metrics.KVShare] = v[metrics.KVUsage]
	if ranks == 0 {
		s[metrics.KVTokens] = v[metrics.KVUsage] * v[metrics.KVCapacity]
	}
}

// dropInfinite leaves only real numbers and unknowns, whatever a page held.
func dropInfinite(s *metrics.Signals) {
	for i, v := range s {
		s[i] = stats.Or(v)
	}
}
