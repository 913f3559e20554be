package books

import (
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A pairing is a pool's place in a pair.
type pairing struct {
	model string
	Side  metrics.Side
	Other *Pool // nil unless both sides are watched

	OwnQueueSince float64 // since when more than a few have waited for this side itself
	LimitedAt     float64 // when it was last what held calls back
}

// unansweredHere is unansweredSince for one side. Calls go to prefill first, so if
// neither side shows the calls that the proxy holds, and prefill is idle too, they are stuck there.
func (p *Pool) unansweredHere() float64 {
	if p.Other == nil {
		return p.unansweredSince(p.idleSince())
	}
	onBoth := p.unansweredSince(max(p.idleSince(), p.Other.idleSince()))
	switch {
	case p.Side == metrics.PrefillSide:
		if stats.Known(onBoth) {
			p.LimitedAt = p.Books.Now()
		}
		return onBoth
	case stats.Known(onBoth) && !p.Silent():
		p.Other.LimitedAt = p.Books.Now()
		return metrics.Unknown()
	}
	return p.unansweredSince(p.idleSince())
}

// Released is the calls that reached the decode side between two times, beyond those that came meanwhile.
func (p *Pool) Released(from, to float64) float64 {
	if p.Side != metrics.DecodeSide || p.Other == nil || stats.Known(p.Awaiting()) {
		return 0
	}
	b := &p.Other.Books
	return stats.Or(max(0, -b.Change(ledger.Waiting, from, to)-b.Change(ledger.Running, from, to))/b.Samples, 0)
}

// Silent reports whether an engine is halfway to being called stalled.
func (p *Pool) Silent() bool {
	return slices.ContainsFunc(p.Usable, func(s *Server) bool {
		return s.Watchdog.Silent && s.Ledger.Now()-s.Watchdog.SilentSince > tuning.LongestPause/2
	})
}

// Awaiting is the requests that wait for the other side.
func (p *Pool) Awaiting() float64 {
	return p.Sum(func(s *Server) float64 { return s.Latest.Values[metrics.Awaiting] })
}

// OwnQueueStands reports whether requests have long waited for this side itself.
func (p *Pool) OwnQueueStands() bool { return p.Books.Now()-p.OwnQueueSince >= p.Books.Scale.Half() }

// PinnedByDecode reports whether a prefill side's KV cache is full of prompts that decode has yet to fetch.
func (p *Pool) PinnedByDecode() bool {
	return p.Other != nil && p.Other.OwnQueueStands() && !stats.Known(p.Awaiting()) && p.Most(metrics.KVUsage) >= tuning.Busy
}

// FacesCallers reports whether calls are counted on this pool. A pair counts
// them once: on the decode side, unless prefill alone is where they are held up.
func (p *Pool) FacesCallers() bool {
	if p.Other == nil {
		return true
	}
	if p.Side == metrics.DecodeSide {
		return !p.Other.FacesCallers()
	}
	limits := func(p *Pool) bool {
		return len(p.Usable) == 0 && p.Books.Len() > 0 || p.Books.Now()-p.LimitedAt <= (1+tuning.Hold)*p.Books.Scale.Window
	}
	return limits(p) && !limits(p.Other)
}

// heldByOtherSide is the calls that are open on the other side, where a proxy counts them as in flight too.
func (p *Pool) heldByOtherSide() float64 {
	if p.Other == nil {
		return 0
	}
	b := &p.Other.Books
	return stats.Or((b.Level(ledger.Waiting)+b.Level(ledger.Running))/b.Samples, 0)
}
