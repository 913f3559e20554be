package facts

import (
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// thaw replaces gauges that have stopped moving. In a hang the queue is its
// last fresh value, plus what was let in, less what was dropped; that needs the
// engine's own count of arrivals, since ours derives from the gauges.
func thaw(s *books.Server, signals *metrics.Signals) {
	switch w := &s.Watchdog; {
	case w.StaleGauges:
		signals[metrics.QueueDepth], signals[metrics.BatchSize] = 0, 0
	case s.Silence.Stalled():
		if stats.Known(w.Arrivals) {
			signals[metrics.QueueDepth] = max(0, signals[metrics.QueueDepth]+w.Arrivals*s.Samples-w.HangUps)
		}
		signals[metrics.ArrivalRate] = stats.Ratio(w.Arrivals*s.Samples, s.Ledger.Now()-w.IdleSince)
		signals[metrics.AdmissionGap], signals[metrics.RefusalRate] = signals[metrics.ArrivalRate], metrics.Unknown()
	}
	signals[metrics.TotalQueueDepth] = signals[metrics.QueueDepth]
}

// carryForward does the same for a pool whose engines are all stalled, with
// their own count of arrivals, or else the proxy's attempts.
func (p *pool) carryForward(out *metrics.Pool) {
	s := &out.Signals
	arrivals, silence := 0.0, 0.0
	for i := range out.Engines {
		arrivals += out.Engines[i].Signals[metrics.ArrivalRate]
		silence = max(silence, out.Engines[i].Silence.For.Seconds())
	}
	if w := p.Paired(silence); !stats.Known(arrivals) && stats.Known(w.Proxy[ledger.Attempts]) {
		letIn := s[metrics.SamplesPerCall] * w.Proxy[ledger.Attempts]
		arrivals = stats.Ratio(letIn, w.Engine[ledger.Seconds])
		s[metrics.QueueDepth] = max(0, s[metrics.QueueDepth]+letIn-w.Engine.Count(ledger.Abandoned))
	}
	s[metrics.ArrivalRate], s[metrics.AdmissionGap] = arrivals, arrivals
	if !stats.Known(arrivals) {
		s[metrics.QueueDepth] = metrics.Unknown()
	}
	if !p.Front.Covers() {
		s[metrics.CallRate] = arrivals / s[metrics.SamplesPerCall]
	}
	for _, signal := range [...]metrics.Signal{metrics.QueueWait, metrics.ExpectedQueue, metrics.QueueGrowth, metrics.ExecutionsPerCall, metrics.LostBeforeEngine, metrics.RefusalRate, metrics.Capacity, metrics.CapacityLow, metrics.CapacityHigh} {
		s[signal] = metrics.Unknown()
	}
}
