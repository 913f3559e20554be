package metrics

import "stormtop/internal/stats"

// A Factor is a term of the one formula for the share of a pool's time that is asked for:
//
//	load = calls x tries x seconds(prompt, cache hits, evictions, answer) x slowdown / engines
//
// less the attempts that are refused. The zero value is none.
type Factor uint8

// The factors.
const (
	MoreCalls Factor = iota + 1
	MoreTries
	LongerPrompts
	FewerHits
	MoreEvictions
	LongerAnswers
	SlowerSteps
	FewerEngines
	FewerRefusals
	MoreAttempts // stands for MoreCalls where retries cannot be told from calls; it has no term
)

// String is the factor's name in JSON.
func (f Factor) String() string {
	return [...]string{"", "calls_per_s", "executions_per_call", "prompt_tokens", "cache_hit_share", "evicted_share", "answer_tokens", "slowdown", "engines", "refused_per_s", "attempts_per_s"}[f]
}

// FeedsBack reports whether delay itself raises the factor, so that it can sustain an incident.
func (f Factor) FeedsBack() bool { return f == MoreTries || f == MoreEvictions }

// A Term is one factor of a pool's load. Any number may be unknown.
type Term struct {
	Now, Calm float64 // in the factor's own unit
	Weight    float64 // load now, over load with this factor as it is when calm
	Noise     float64 // the ratio between two weights that chance explains
}

// Raised reports whether the factor adds to the load.
func (t Term) Raised() bool { return t.Weight > t.Noise }

// Load has a Term for each Factor.
type Load [MoreAttempts]Term

// Heaviest is the factor whose return to calm would cut the load most, if any would. With
// feedback, only those that delay raises are weighed.
func (l *Load) Heaviest(feedback bool) (heaviest Factor) {
	for f := MoreCalls; f < FewerRefusals; f++ {
		if l[f].Raised() && (f.FeedsBack() || !feedback) && (heaviest == 0 || l[f].Weight > l[heaviest].Weight) {
			heaviest = f
		}
	}
	return heaviest
}

// Totals are running counts, so the cost of a span is the difference of two.
type Totals struct {
	Seconds                                    float64
	Calls, Lost, Repeats, Tokens, WastedTokens Total
	Offered                                    float64 // calls as they came, clients' retries included
	Blurred                                    float64 // the part of Lost that may be clients' retries
}

// A Total is a count, and the seconds in which it could be kept.
type Total struct{ Sum, Seconds float64 }

// Add counts n more over some seconds, unless n is unknown.
func (t *Total) Add(n, seconds float64) {
	if Known(n) {
		t.Sum, t.Seconds = t.Sum+n, t.Seconds+seconds
	}
}

// Of is the total's share of a whole, over the time in which both were kept.
func (t Total) Of(whole Total) float64 {
	return min(1, stats.Ratio(stats.Ratio(t.Sum, t.Seconds), stats.Ratio(whole.Sum, whole.Seconds))) // a call may fail in a later span than it came in
}

// Since is what has been counted after an earlier moment. A sum that was never kept is unknown.
func (t Totals) Since(earlier Totals) Totals {
	less := func(a, b Total) Total {
		if a.Seconds <= b.Seconds {
			return Total{Sum: Unknown()}
		}
		return Total{max(0, a.Sum-b.Sum), a.Seconds - b.Seconds}
	}
	return Totals{
		t.Seconds - earlier.Seconds,
		less(t.Calls, earlier.Calls), less(t.Lost, earlier.Lost), less(t.Repeats, earlier.Repeats), less(t.Tokens, earlier.Tokens), less(t.WastedTokens, earlier.WastedTokens),
		t.Offered - earlier.Offered, t.Blurred - earlier.Blurred,
	}
}

// Coverage is the share of the time in which one of the totals was kept.
func (t Totals) Coverage(of Total) float64 {
	return stats.Or(min(1, stats.Ratio(of.Seconds, t.Seconds)), 0)
}

// Inflated reports whether Calls and Lost may hold many retries by clients.
func (t Totals) Inflated() bool { return t.Blurred > t.Lost.Sum/10 }
