package metrics

// setFlows sets the signals that need only a ledger, for n samples a call.
func (s *Signals) setFlows(w span, n float64) {
	s[SamplesPerCall] = n
	s[ArrivalRate] = w.rate(arrived)
	s[StartRate] = w.rate(Starts)
	s[FinishRate] = w.rate(Finishes)
	s[AbandonRate] = w.rate(abandoned)
	s[RefusalRate] = w.rate(Refusals)
	s[QueueGrowth] = ratio(w.change(Waiting), w.seconds)

	// Little's law, in seconds: wait = mean waiting / rate of leaving the queue.
	// Abandoners leave too; by finishes alone a loop's wait is ten times too long.
	leaving := max(0, s[ArrivalRate]-s[QueueGrowth])
	s[QueueWait] = ratio(w.rate(waitingArea), leaving)
	if w.rate(waitingArea) == 0 {
		s[QueueWait] = 0
	}
	s[ExpectedQueue] = leaving * w.mean(QueueTime)

	prompt := w.per(PromptTokens, Starts)
	s[AdmissionGap] = s[ArrivalRate] - s[StartRate]
	s[AdmissionGapTokens] = s[AdmissionGap] * prompt
	s[AbandonQueuedRate] = clamp(leaving-s[StartRate], 0, s[AbandonRate])
	s[DiscardedPrefill] = (s[AbandonRate] - s[AbandonQueuedRate]) * prompt

	s[OutputTokenRate] = w.rate(OutputTokens)
	s[PromptTokenRate] = w.rate(PromptTokens)
	s[StepTime] = w.mean(TokenGap)
	s[CacheHitShare] = min(1, w.per(CachedTokens, PromptTokens))
	s[PreemptionRate] = w.rate(Preemptions)
	s[DraftAcceptance] = w.per(AcceptedTokens, DraftTokens)
	s[FrontendCPU] = w.rate(FrontendCPUSeconds)
	s[Orphans] = w.rate(orphanArea)
}

func (s *Signals) setGauges(v *Values, ranks int) {
	s[QueueDepth], s[TotalQueueDepth] = v[Waiting], v[Waiting]
	s[DeferredDepth], s[BatchSize] = v[Deferred], v[Running]
	s[KVShare] = v[KVUsage]
	if ranks == 0 {
		s[KVTokens] = v[KVUsage] * v[KVCapacity]
	}
}

// dropInfinite leaves only real numbers and unknowns, whatever a page held.
func (s *Signals) dropInfinite() {
	for i, v := range s {
		s[i] = firstKnown(v)
	}
}
