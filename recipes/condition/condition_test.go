package condition

import (
	"strings"
	"testing"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
)

type signs map[metrics.Symptom]stats.Sign

const proven, plausible = stats.Proven, stats.Plausible

// play gives a busy pool each set of signs for ten seconds. Its hold is five.
func play(load metrics.Load, phases ...signs) (v *View, found []Finding) {
	var c Course
	for second := range 10 * len(phases) {
		pool := &metrics.Pool{Window: 20 * time.Second, Judged: 20 * time.Second, Engines: make([]metrics.Engine, 1), Load: load, Queue: metrics.Queue{Settled: true}}
		pool.Signals[metrics.BatchSize], pool.Signals[metrics.RefusalRate] = 16, 1
		for symptom, sign := range phases[second/10] {
			pool.Signs[symptom] = sign
		}
		v = c.Notice(pool, &metrics.Node{Time: time.Unix(int64(1e9+second), 0), Elapsed: time.Hour, Interval: time.Second})
		found = c.Judge(v, nil)
	}
	return v, found
}

func TestSignsComeToOneStateAndItsFindings(t *testing.T) {
	backlog := signs{metrics.Backlog: proven}
	storm := signs{metrics.Backlog: proven, metrics.Retrying: proven, metrics.Overrun: proven}
	for name, c := range map[string]struct {
		phases []signs
		state  State
		found  string
	}{
		"nothing":                          {[]signs{{}}, Calm, ""},
		"a suspicion is no proof":          {[]signs{{metrics.Backlog: plausible}}, Calm, ""},
		"but it keeps one":                 {[]signs{backlog, {metrics.Backlog: plausible}}, Congested, "overload"},
		"a proof lapses":                   {[]signs{backlog, {}}, Calm, ""},
		"a batch job":                      {[]signs{{metrics.Backlog: proven, metrics.Pinned: proven}}, Calm, "saturated"},
		"a backlog that drains":            {[]signs{backlog, {metrics.Backlog: proven, metrics.Draining: proven, metrics.Overrun: stats.RuledOut}}, Recovering, "recovering"},
		"errors on an engine with room":    {[]signs{{metrics.Failing: proven}}, Failing, "calls-failing"},
		"refusals":                         {[]signs{{metrics.Failing: proven, metrics.Refusing: proven}}, Failing, "shedding"},
		"a storm":                          {[]signs{storm}, Failing, "retry-storm overload"},
		"its queue falls as callers leave": {[]signs{storm, {metrics.Backlog: proven, metrics.Retrying: proven, metrics.Draining: proven}}, Failing, "retry-storm overload"},
		"a loop":                           {[]signs{{metrics.Backlog: proven, metrics.Retrying: proven, metrics.Fits: proven, metrics.Starved: proven}}, Failing, "metastable-loop retry-storm overload"},
		"failures that the window holds":   {[]signs{storm, {metrics.Failing: proven}, {metrics.Failing: proven}}, Recovering, "recovering"},
	} {
		v, found := play(metrics.Load{}, c.phases...)
		var ids []string
		for _, f := range found {
			ids = append(ids, f.ID)
		}
		if got := strings.Join(ids, " "); v.State != c.state || got != c.found {
			t.Errorf("%s: state %d with %q", name, v.State, got)
		}
	}
}

func TestTheCauseIsTheWeightiestFactor(t *testing.T) {
	term := func(weight float64) metrics.Term { return metrics.Term{Weight: weight, Noise: 1.25} }
	overload, loop := signs{metrics.Backlog: proven}, signs{metrics.Backlog: proven, metrics.Retrying: proven, metrics.Fits: proven, metrics.Starved: proven}
	for _, c := range []struct {
		load  metrics.Load
		signs signs
		want  metrics.Factor
	}{
		{metrics.Load{metrics.MoreCalls: term(1.5), metrics.LongerAnswers: term(2)}, overload, metrics.LongerAnswers},
		{metrics.Load{metrics.MoreCalls: term(1.2)}, overload, 0},
		{metrics.Load{metrics.MoreCalls: term(3), metrics.MoreTries: term(2)}, loop, metrics.MoreTries},
		{metrics.Load{metrics.MoreCalls: term(3)}, nil, 0},
	} {
		if v, _ := play(c.load, c.signs); v.Cause != c.want {
			t.Errorf("%v: %q", c.load, v.Cause)
		}
	}
}
