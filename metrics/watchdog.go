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

// Steps take a fraction of a second. Graph capture, a prefill that is not
// chunked or a slow KV transfer can take up to this many seconds.
const longestPause = 10

// A watchdog times how long an engine has had work without making progress.
type watchdog struct {
	silent      bool
	since       float64
	staleGauges bool // they show work, but no call is open

	arrivals, hangUps float64 // during the silence
	unserved, waited  float64 // hang-ups since the last progress, and the seconds that they stayed
}

func (w *watchdog) observe(change *row, before *Values, in *Server, now float64) {
	after := &in.Values
	// A long prefill moves no counter until its last chunk, but it does fill the KV cache.
	progressed := !Known(change[OutputTokens]) || change[OutputTokens] > 0 || change[PromptTokens] > 0 ||
		change[Steps] > 0 || change[Starts] > 0 || change[Finishes] > 0 || after[KVUsage] > before[KVUsage]
	left := firstKnown(change[abandoned], 0)
	if progressed {
		*w = watchdog{}
	} else {
		w.unserved, w.waited = w.unserved+left, w.waited+change[ResponseSeconds]
	}
	if w.silent {
		w.arrivals, w.hangUps = w.arrivals+change[Arrivals], w.hangUps+left
	} else {
		w.since, w.arrivals, w.hangUps = now, 0, 0
	}

	gaugesShowWork := after[Running] > 0 || after[Waiting] > 0
	w.staleGauges = gaugesShowWork && !progressed && after[InFlight] == 0 && in.Quirks&TokensAtEnd == 0
	switch stay := ratio(w.waited, w.unserved); {
	case Known(after[InFlight]):
		w.silent = after[InFlight] > 0
	case gaugesShowWork:
		w.silent = true
	case w.unserved >= 2 && stay >= longestPause:
		// An engine that hangs on its first step leaves its gauges at zero. Only callers who wait in vain show it.
		w.silent, w.since = true, min(w.since, now-stay)
	default:
		w.silent = false
	}
}

func (w *watchdog) silence(s *server, sc scale) Silence {
	if !w.silent {
		return Silence{}
	}
	const staleGauges = 60 // seconds
	patience := most(longestPause, 3*s.latest.Histograms[PrefillTime].quantile(0.99))
	if s.latest.Quirks&LaggingGauges != 0 && !Known(s.latest.Values[InFlight]) {
		patience = max(patience, staleGauges)
	}
	if s.latest.Quirks&TokensAtEnd != 0 && !Known(s.latest.Values[Steps]) { // silent until the longest answer ends
		patience = max(patience, staleGauges, most(sc.window, 2*s.latest.Histograms[RequestTime].quantile(0.99)))
	}
	return Silence{For: duration(s.ledger.now() - w.since), Patience: duration(patience), Arriving: w.arrivals > 0 || w.unserved > 0}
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
