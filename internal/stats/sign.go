package stats

import "stormtop/internal/tuning"

// A Sign is how strongly one round's data speaks for something. Greater is stronger.
type Sign int8

// The signs. Only package condition remembers one from round to round.
const (
	RuledOut  Sign = iota - 1 // whatever came before
	NoSign                    // which may be chance
	Plausible                 // enough to go on believing it
	Proven                    // enough to begin
)

// SignOf grades the evidence.
func SignOf(proven, plausible bool) Sign {
	switch {
	case proven:
		return Proven
	case plausible:
		return Plausible
	}
	return NoSign
}

// Unless rules the sign out on a condition.
func (s Sign) Unless(ruledOut bool) Sign {
	if ruledOut {
		return RuledOut
	}
	return s
}

// Above is the sign that an estimate is over a threshold.
func (e Estimate) Above(threshold float64) Sign {
	return SignOf(e.Exceeds(Exactly(threshold)), e.Value > threshold*tuning.Release)
}
