package ledger

import (
	"math"
	"testing"
)

func TestLedgerIsBounded(t *testing.T) {
	var l Ledger
	var entry Row
	entry[Starts] = 1
	for second := range 100_000 {
		l.Add(float64(second), &entry, 10_000, 100)
	}
	if span := l.Last(9_000); l.Len() > 102 || math.Abs(span.Rate(Starts)-1) > 1e-9 {
		t.Errorf("%d lines and a rate of %v", l.Len(), span.Rate(Starts))
	}
}

func TestAWindowHoldsAHundredAnswers(t *testing.T) {
	for _, c := range []struct{ interval, service, rate, held, want float64 }{
		{1, 3, 3, 9, 21},       // a quiet pool does not wait for them
		{1, 30, 2, 20, 50},     // long answers
		{1, 30, 20, 600, 60},   // but two stays
		{1, 0.5, 500, 250, 10}, // and ten seconds
		{15, 0.5, 500, 250, 45},
	} {
		recent := Row{Seconds: 1, Finishes: c.rate, FinishedCalls: c.rate, RunningArea: c.held}
		if got := NewScale(c.interval, c.service, recent).Window; got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
