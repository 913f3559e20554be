package facts

import (
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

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
		return p.PinnedByDecode() || mostly && !p.prefillIsFull()
	case metrics.DecodeSide:
		return mostly || awaiting > 0 && (p.Books.Level(ledger.Running) == 0 || p.Other != nil && p.partner.prefillIsFull())
	}
	return false
}

// prefillIsFull leaves out a side that could serve more than decode, and is only swamped by decode's retries.
func (p *pool) prefillIsFull() bool {
	return p.OwnQueueStands() && (p.Other == nil || p.Silent() || !p.model.Capacity.Exceeds(p.partner.model.Capacity.Scale(tuning.Mismatch)))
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

// prefiller is the pool whose prefix cache can show a resend. To the decode side, every prompt is cached.
func (p *pool) prefiller() *pool {
	if p.Side == metrics.DecodeSide && p.Other != nil && len(p.Other.Usable) > 0 {
		return p.partner
	}
	return p
}
