package books

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// A Watchdog times how long requests have been in an engine, by anyone's
// count, while it did no work of any kind. The zero value is ready.
type Watchdog struct {
	IdleSince   float64 // when it last worked
	Silent      bool
	SilentSince float64
	StaleGauges bool // they show work, but no call is open

	// Since it last worked:
	Arrivals float64 // calls that came, by its own count; unknown if it has none
	HangUps  float64
	stayed   float64 // seconds, by those who hung up
	turned   float64 // calls turned away
}

// Observe takes in an entry, and the reading that it follows.
func (w *Watchdog) Observe(entry, before *ledger.Row, tokensAtEnd bool, now float64) {
	worked := worked(entry, before)
	if tokensAtEnd && entry[ledger.Steps] == 0 { // its other counts may be of requests that were only handed over
		worked = entry[ledger.KVUsage] > before[ledger.KVUsage]
	}
	if worked || entry[ledger.Seconds] == 0 {
		*w = Watchdog{IdleSince: now}
	} else {
		w.Arrivals, w.HangUps, w.stayed = w.Arrivals+entry[ledger.Arrivals], w.HangUps+entry.Any(ledger.Abandoned), w.stayed+entry[ledger.ResponseSeconds]
		w.turned += entry.Any(ledger.Refusals) + entry.Any(ledger.Rejections)
	}
	if !w.Silent {
		w.SilentSince = now
	}

	gaugesShowWork := entry[ledger.Running] > 0 || entry[ledger.Waiting] > 0
	w.StaleGauges = gaugesShowWork && !worked && entry[ledger.InFlight] == 0 && !tokensAtEnd
	// An engine that hangs before its scheduler, or on its first step, leaves its gauges at zero.
	switch stay := stats.Ratio(w.stayed, w.HangUps); {
	case stats.Known(entry[ledger.InFlight]):
		w.Silent = entry[ledger.InFlight] > 0
	case gaugesShowWork, w.Arrivals-w.HangUps-w.turned >= tuning.Strays:
		w.Silent = true
	case w.HangUps >= 2 && stay >= tuning.LongestPause:
		w.Silent, w.SilentSince = true, min(w.SilentSince, now-stay)
	default:
		w.Silent = false
	}
}

// worked errs towards yes. Between a long prompt's admission and its first token, only the KV cache moves.
func worked(entry, before *ledger.Row) bool {
	for _, c := range [...]ledger.Column{ledger.OutputTokens, ledger.PromptTokens, ledger.AdmittedTokens, ledger.Steps, ledger.Starts, ledger.Finishes} {
		if entry[c] > 0 {
			return true
		}
	}
	return !stats.Known(entry[ledger.OutputTokens]) || entry[ledger.KVUsage] > before[ledger.KVUsage]
}
