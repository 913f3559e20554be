package forecast

import (
	"math"

	"stormtop/internal/stats"
)

// A Setting is something that can be changed so that a surge leaves no loop. JSON uses these strings.
type Setting string

// The settings.
const (
	Attempts Setting = "attempts"
	Budget   Setting = "retry_budget_share"
	Cap      Setting = "in_flight_cap"
	Timeout  Setting = "timeout_s"
)

// With returns the scenario with one setting changed.
func (s Scenario) With(setting Setting, value float64) Scenario {
	switch setting {
	case Attempts:
		s.Attempts = int(value)
	case Budget:
		s.Budget = value
	case Cap:
		s.Cap = value
	case Timeout:
		s.Timeout = value
	}
	return s
}

// budgets are the usual ones, the mildest first.
var budgets = []float64{0.2, 0.1, 0.05}

// capsFrom are ever tighter ones, from first down to least.
func capsFrom(first, least float64) (caps []float64) {
	for limit := first; len(caps) < 4; limit *= 0.7 {
		if caps = append(caps, math.Ceil(max(limit, least))); limit <= least {
			break
		}
	}
	return caps
}

// A Fix is the mildest value of one setting under which a scenario ends well.
type Fix struct {
	Setting
	Value float64 // zero if none that was tried does
	Result
	CalmFailedShare stats.Estimate // with no surge
}

// mildest tries values in turn, until most runs end as well as wanted, and at most one in ten loops.
func (p *Pool) mildest(s Scenario, want Outcome, setting Setting, values []float64) Fix {
	for _, value := range values {
		if result := p.Try(s.With(setting, value)); result.Outcome <= want && result.LoopChance <= tail {
			return Fix{Setting: setting, Value: value, Result: result}
		}
	}
	return Fix{Setting: setting}
}

// Fixes has one for each setting.
func (p *Pool) Fixes(s Scenario, want Outcome) []Fix {
	var fewer, longer []float64
	for n := min(s.Attempts-1, 5); n >= 1; n-- {
		fewer = append(fewer, float64(n))
	}
	for _, times := range []float64{1.5, 2, 3, 5, 10} {
		longer = append(longer, roundUp(times*s.Timeout, 2))
	}
	// By Little's law, under the first cap the mean call takes half of the timeout.
	caps := capsFrom(p.likeliest.capacity()*s.Timeout/2, 1/p.likeliest.share)
	fixes := []Fix{p.mildest(s, want, Attempts, fewer), p.mildest(s, want, Budget, budgets), p.mildest(s, want, Cap, caps), p.mildest(s, want, Timeout, longer)}
	for i, fix := range fixes {
		if fix.Value > 0 {
			fixes[i].CalmFailedShare = p.Calm(s.With(fix.Setting, fix.Value))
		}
	}
	return fixes
}

func roundUp(v, digits float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(v))+1-digits)
	return step * math.Ceil(v/step-1e-9)
}

// Calm is the share of calls that fail in a scenario without its surge.
func (p *Pool) Calm(s Scenario) stats.Estimate {
	s.Surge = Surge{}
	return p.Try(s).FailedShare
}
