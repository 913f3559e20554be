package ledger

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// Books are everything on record about one pool, as its estimators read it.
type Books struct {
	Ledger
	Scale Scale

	Lifetime  Row     // the engines' own totals
	FirstSeen Row     // the same when we began to look
	Samples   float64 // engine requests in a call
	Mixed     bool    // the end-of-request histograms include abandoned requests

	// Calm sums the calm periods, and fades to follow the day's traffic.
	Calm Row
	// Onset is the requests that started as the trouble began. They show the new
	// mix of prompts, yet they arrived before any caller could have timed out.
	Onset Row
	// TroubledAt is when the trouble began, and unknown while the pool is calm.
	TroubledAt float64
	// CalmSince is when the last trouble ended.
	CalmSince float64

	settled   Row // the part of Calm that trouble can no longer turn out to have reached
	settledAt float64
}

// NewBooks returns empty Books.
func NewBooks(interval float64) Books {
	nan := math.NaN()
	return Books{Scale: NewScale(interval, nan, Blank()), Samples: 1, Onset: Blank(), TroubledAt: nan}
}

// Learnt reports whether enough calm is on record. It is not after a late start.
func (b *Books) Learnt() bool { return b.Calm[Finishes] >= tuning.Few }

// Troubled reports whether the window shows any trouble.
func (b *Books) Troubled() bool { return stats.Known(b.TroubledAt) }

// Observe files the latest entry as calm or troubled. Trouble takes about half
// a settling time to prove, so that much of the calm before it is dropped.
func (b *Books) Observe(troubled bool) {
	now := b.Now()
	if troubled {
		b.TroubledAt, b.settledAt, b.Calm = stats.Or(b.TroubledAt, now), now, b.settled
		if b.Learnt() && now-b.TroubledAt <= b.Scale.Service {
			b.Onset = b.Last(max(2*b.Scale.Service, b.Scale.Interval))
		}
		return
	}
	if b.Troubled() {
		b.TroubledAt, b.Onset, b.CalmSince = math.NaN(), Blank(), now
	}
	if until := now - b.Scale.Settling/2; until > b.settledAt {
		b.settled.absorb(b.Between(b.settledAt, until))
		b.settledAt = until
	}
	b.Calm = b.settled
	b.Calm.absorb(b.Between(b.settledAt, now))
}

// absorb adds a span to a fading sum. A column is unknown for as long as it is unknown in the spans.
func (r *Row) absorb(span Row) {
	keep := math.Exp(-stats.Or(span.Started(), 0) / tuning.UsualMemory)
	for c, change := range span {
		if !stats.Known(r[c]) {
			r[c] = 0
		}
		r[c] = r[c]*keep + change
	}
}

// ServiceTime is the mean seconds that a complete answer spends in the batch, while calm if that was seen.
func (b *Books) ServiceTime() float64 {
	if b.Learnt() {
		return b.Calm.ServiceTime()
	}
	if seconds := b.Lifetime.ServiceTime(); stats.Known(seconds) {
		return seconds
	}
	if seen := b.Last(b.Scale.Horizon); seen[Finishes] >= tuning.Few/2 {
		return seen.ServiceTime()
	}
	return math.NaN()
}

// LateIn counts a span's finishes that were past the callers' timeout, from the column Late or SurelyLate.
func (b *Books) LateIn(span *Row, c Column) float64 {
	late := span.Any(c)
	if b.Mixed {
		late -= span.Any(Abandoned)
	}
	return stats.Clamp(late, 0, span.Any(Finishes))
}
