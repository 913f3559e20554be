package model

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// A plateau finds the batch limit, which few engines export: a height that the
// batch keeps coming back to while requests wait and the KV cache has room.
type plateau struct {
	peak                float64
	waits, atPeak, near float64 // recent readings with such a queue, and those of them at the peak or near it

	// Both stand until a larger batch disproves them.
	seen  bool
	holds bool // something keeps the batch near its peak, if not at one height
}

func (p *plateau) observe(entry *ledger.Row) {
	running := entry[ledger.Running]
	if running > p.peak {
		*p = plateau{peak: running}
	}
	if !(entry[ledger.Waiting] > 0 && running > 0) || KVExhausted(entry[ledger.KVUsage], running) {
		return
	}
	const keep = 1 - 0.5/tuning.Few
	p.waits, p.atPeak, p.near = p.waits*keep+1, p.atPeak*keep, p.near*keep
	if running >= tuning.Busy*p.peak-1 {
		p.near++
	}
	// A whole batch left waiting twice, by a batch that has stopped growing, is proof enough.
	near := stats.Share(p.near, p.waits)
	p.holds = p.holds || near.Low > tuning.Plateau || near.Value > tuning.Plateau && p.near > 1.5 && entry[ledger.Waiting] >= running
	// A gauge is read as a step ends, so it lacks the requests that ended with it.
	if ending := stats.Or(stats.Ratio(entry.Ended(), entry[ledger.OutputTokens])*running, 0); running >= p.peak-1-2*min(ending, running*tuning.Noticeable) {
		p.atPeak++
	}
	p.seen = p.seen || stats.Share(p.atPeak, p.waits).Low > tuning.Plateau
}

// KVExhausted reports whether one more request of the mean size would not fit.
func KVExhausted(usage, running float64) bool {
	return usage+usage/max(running, 2) >= tuning.UsableKV
}

// Slots is the batch limit over all ranks, if it was given, published or seen as a plateau.
func (e *Engine) Slots() float64 {
	if e.plateau.seen {
		return stats.Or(e.traits.Slots, e.plateau.peak)
	}
	return stats.Or(e.traits.Slots, math.NaN())
}

// Ceiling is the batch that the engine is known not to go beyond.
func (e *Engine) Ceiling() float64 {
	if e.plateau.holds {
		return stats.Least(e.Slots(), e.plateau.peak)
	}
	return e.Slots()
}

// FullBatch is the mean batch, over all ranks, while requests have lately
// waited and been served, whatever held it back. It is unknown until that has
// lasted half a window.
func (e *Engine) FullBatch() float64 {
	if e.fullFor < e.Scale.Half() {
		return math.NaN()
	}
	return e.traits.Ranks * stats.Ratio(e.full.work[decoded]/e.traits.Yield, e.full.work[steps])
}

// KVBatch is how many requests of a mix the KV cache holds, over all ranks.
func (e *Engine) KVBatch(mix *Mix) float64 {
	return e.traits.Ranks * stats.Ratio(tuning.UsableKV, mix.Context.Value)
}

// GoodBatch is the batch, over all ranks, that the engine runs well: what its
// limits allow, up to the knee for this mix. slots is as for capacity.
func (e *Engine) GoodBatch(mix *Mix, slots float64) float64 {
	perRequest := e.fit.cost(Work{decoded: 1, context: stats.Or(mix.Context.Value, 0), prefilled: stats.Or(mix.Prompt.Value, 0) / mix.Answer.Value})
	knee := e.knee(e.fit.cost(Work{steps: 1}).High, perRequest.Value*e.traits.Yield)
	seen := stats.Or(e.Ceiling(), e.FullBatch(), slots)
	if !stats.Known(knee) { // the KV cache alone may allow far more than runs well
		return seen
	}
	return stats.Least(stats.Least(seen, knee), stats.Or(e.FullBatch()/tuning.Busy, e.KVBatch(mix)))
}
