package metrics

import "time"

// Silence describes an engine that has work and makes no progress.
type Silence struct {
	For      time.Duration // zero if it progresses or has no work
	Patience time.Duration // the longest silence that a working engine can show
	Arriving bool          // calls are seen to come or go meanwhile, so the gauges are not merely stale
}

// Stalled reports whether the silence has no innocent explanation left.
func (s Silence) Stalled() bool { return s.For > 0 && s.For >= s.Patience }

// A watchdog times how long an engine has had work without making progress.
type watchdog struct {
	silent            bool
	since             float64
	arrivals, hangUps float64 // since then
	staleGauges       bool    // they show work, but no call is open
}

func (w *watchdog) observe(change *row, before *Values, in *Server, now float64) {
	after := &in.Values
	// A long prefill moves no counter until its last chunk, but it does fill the KV cache.
	progressed := !Known(change[OutputTokens]) || change[OutputTokens] > 0 || change[PromptTokens] > 0 ||
		change[Steps] > 0 || change[Starts] > 0 || change[Finishes] > 0 || after[KVUsage] > before[KVUsage]
	hasWork := after[Running]+after[Waiting] > 0
	stale := hasWork && !progressed && after[InFlight] == 0 && in.Quirks&TokensAtEnd == 0

	switch {
	case Known(after[InFlight]):
		hasWork = after[InFlight] > 0
	case !progressed: // gauges freeze in a hang, even at zero
		hasWork = hasWork || change[Arrivals] > change[Refusals] && change[abandoned] > 0 || w.silent && w.hangUps > 0 && change[abandoned] > 0
	}
	if progressed || !w.silent {
		*w = watchdog{since: now}
	} else {
		w.arrivals += change[Arrivals]
		w.hangUps += firstKnown(change[abandoned], 0)
	}
	w.silent, w.staleGauges = hasWork, stale
}

func (w *watchdog) silence(s *server, sc scale) Silence {
	if !w.silent {
		return Silence{}
	}
	// Steps take a fraction of a second. Graph capture, a prefill that is not
	// chunked or a slow KV transfer can take several.
	const pause, staleGauges = 10, 60
	patience := most(pause, 3*s.latest.Histograms[PrefillTime].quantile(0.99))
	if s.latest.Quirks&LaggingGauges != 0 && !Known(s.latest.Values[InFlight]) {
		patience = max(patience, staleGauges)
	}
	if s.latest.Quirks&TokensAtEnd != 0 && !Known(s.latest.Values[Steps]) { // silent until the longest answer ends
		patience = max(patience, staleGauges, most(sc.window, 2*s.latest.Histograms[RequestTime].quantile(0.99)))
	}
	return Silence{For: duration(s.ledger.now() - w.since), Patience: duration(patience), Arriving: w.arrivals > 0 || w.hangUps > 0}
}

// correct replaces gauges that have stopped moving. In a hang the queue is its
// last fresh value, plus what was let in, less what was dropped; that needs the
// engine's own count of arrivals, since ours derives from the gauges.
func (w *watchdog) correct(s *Signals, silence Silence) {
	switch {
	case w.staleGauges:
		s[QueueDepth], s[BatchSize] = 0, 0
	case silence.Stalled():
		if Known(w.arrivals) {
			s[QueueDepth] = max(0, s[QueueDepth]+w.arrivals*s[SamplesPerCall]-w.hangUps)
		}
		s[ArrivalRate] = ratio(w.arrivals*s[SamplesPerCall], silence.For.Seconds())
		s[AdmissionGap], s[RefusalRate] = s[ArrivalRate], Unknown()
	}
	s[TotalQueueDepth] = s[QueueDepth]
}
