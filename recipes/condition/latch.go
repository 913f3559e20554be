package condition

import (
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Latch is the one hysteresis. Something begins when it is proven, and ends when it
// is ruled out, or has not even been plausible for a hold. The zero value is off.
type Latch struct {
	On     bool
	keptAt time.Time
}

// Follow takes in a round's sign, and reports whether the latch is on.
func (l *Latch) Follow(v *View, sign stats.Sign) bool {
	switch now := v.Node.Time; {
	case sign == stats.Proven || sign == stats.Plausible && l.On:
		l.On, l.keptAt = true, now
	case sign == stats.RuledOut || now.Sub(l.keptAt) > v.Hold():
		l.On = false
	}
	return l.On
}

// Hold is how long a change must last to be more than noise.
func (v *View) Hold() time.Duration {
	return max(time.Duration(tuning.Hold*float64(v.Judged)), v.Node.Interval)
}
