package words

import (
	"cmp"
	"slices"
	"time"

	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// A View is one pool and the node around it.
type View struct {
	*metrics.Pool
	Node  *metrics.Node
	Found []string // the IDs of its findings
	Hurt  string   // the caller whom a remedy hurts

	// For a test:
	state  State
	stage  string   // the ID of the finding that says how a remedy is going
	worst  Severity // of the findings so far
	heldUp bool     // by the other side of its pair
	active bool     // its finding held in the previous round
}

// Explain words one of the pool's findings.
func (v View) Explain(id string) Explanation {
	at := Rank(id)
	if at < 0 {
		return Explanation{Title: id}
	}
	e := table[at].explain(v)
	e.Title = cmp.Or(e.Title, table[at].Title)
	return v.withActions(id, v.onSide(id, e))
}

func (v View) has(ids ...string) bool {
	return slices.ContainsFunc(v.Found, func(id string) bool { return slices.Contains(ids, id) })
}

// hold is how long a change must last to be more than noise.
func (v View) hold() time.Duration {
	return max(time.Duration(tuning.Hold*float64(v.Judged)), v.Node.Interval)
}

// eased lowers a threshold while its finding holds.
func (v View) eased(threshold float64) float64 {
	if v.active {
		return threshold * tuning.Release
	}
	return threshold
}

// severity is that of a finding about calls which get no answer.
func (v View) severity() Severity {
	if v.state >= Failing {
		return Critical
	}
	return Warning
}

func (v View) source(target string) metrics.Source {
	for i := range v.Node.Sources {
		if v.Node.Sources[i].Target == target {
			return v.Node.Sources[i]
		}
	}
	return metrics.Source{}
}
