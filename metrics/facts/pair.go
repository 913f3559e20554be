package facts

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// followPair notes whether the pool's requests wait for itself.
func (p *pool) followPair() {
	now := p.Books.Now()
	if !(p.Books.Level(ledger.Waiting) > stats.Or(p.Awaiting(), 0)+tuning.Strays) || p.Books.Len() < 2 {
		p.OwnQueueSince = now
	}
	if (p.congested() || p.Silent()) && !p.awaitsOtherSide() {
		p.LimitedAt = now
	}
}

// awaitsOtherSide reports whether the pool's queue is the other side's doing.
//
// A prefill engine keeps each prompt's KV until decode fetches it. SGLang also
// holds a call on both sides at once: prefill waits for decode to set KV aside,
// and decode for prefill to fill it. Once prefill has a standing queue of its
// own, it is that wait which uses decode's KV up.
func (p *pool) awaitsOtherSide() bool {
	awaiting := p.Awaiting()
	if awaiting < tuning.Strays && p.Silent() { // a hang freezes the gauges with the usual few on their way
		return false
	}
	mostly := awaiting > p.Books.Level(ledger.Waiting)/2
	switch p.Side {
	case metrics.PrefillSide:
		pinned := p.Other != nil && p.Other.OwnQueueStands() && !stats.Known(awaiting) &&
			p.most(func(s *engine) float64 { return s.Latest.Values[metrics.KVUsage] }) >= tuning.Busy
		return pinned || mostly && !p.prefillIsFull()
	case metrics.DecodeSide:
		return mostly || awaiting > 0 && (p.Books.Level(ledger.Running) == 0 || p.Other != nil && p.partner.prefillIsFull())
	}
	return false
}

// prefillIsFull leaves out a side that could serve more than decode, and is only swamped by decode's retries.
func (p *pool) prefillIsFull() bool {
	return p.OwnQueueStands() && (p.Other == nil || p.Silent() || !p.capacity.Exceeds(p.partner.capacity.Scale(tuning.Mismatch)))
}

// describePair leaves out of a side what is the other's to say.
func (p *pool) describePair(out *metrics.Pool) {
	s := &out.Signals
	if !p.FacesCallers() {
		s[metrics.CallRate], s[metrics.Goodput], s[metrics.FailedShare], s[metrics.ExecutionsPerCall] = metrics.Unknown(), metrics.Unknown(), metrics.Unknown(), metrics.Unknown()
	}
	if p.Side == metrics.PrefillSide { // its batch says nothing of the calls that may be in flight
		out.GoodBatch, out.Saturated, s[metrics.KVBatch] = metrics.Unknown(), p.OwnQueueStands(), metrics.Unknown()
	}
}
