package recipes

import (
	"math"
	"slices"
	"testing"
	"time"

	"stormtop/metrics"
)

func recorded(t *testing.T, name string, hints metrics.Hints, beside ...string) course {
	t.Helper()
	paths := []string{incidents + "/" + name + ".jsonl.zst"}
	for _, suffix := range beside {
		paths = append(paths, incidents+"/"+name+suffix)
	}
	return watch(hints, assemble(readingsOf(t, paths...)))
}

// spells counts the stretches of alarm that are more than a few seconds apart.
func (c course) spells() (n int) {
	var last time.Time
	for _, s := range c {
		if s.Lead().Severity > Info {
			if s.Time.Sub(last) > 6*time.Second {
				n++
			}
			last = s.Time
		}
	}
	return n
}

func TestUsersWhoPressStopAreNoOverloadWheneverTheWatchBegins(t *testing.T) {
	rounds := assemble(readingsOf(t, incidents+"/lookalikes/chat-half-stop.jsonl.zst"))
	for from := range rounds {
		if watch(metrics.Hints{}, rounds[from:]).spells() > 0 {
			t.Errorf("an alarm in a watch from %d s", from)
		}
	}
}

func TestASurgeThatHasHealedRaisesNothingMore(t *testing.T) {
	for seed := range uint64(15) {
		for _, s := range []simulation{{timeout: 4, byProxy: true}, {timeout: 4}, {timeout: 6, roomy: true}} {
			s.seed, s.spread, s.load, s.attempts, s.length = 3*seed, 0.7, stages{{0, 0.45}, {20, 2.8}, {24, 0.45}}, 3, 100
			if n := watch(metrics.Hints{}, s.rounds()).spells(); n != 1 {
				t.Errorf("%+v: %d spells of alarm", s, n)
			}
		}
	}
}

func TestTheScreenAndTheStoryHaveOneIncident(t *testing.T) {
	c := watch(metrics.Hints{}, assemble(readingsOf(t, "../testdata/remedies/cap-too-loose.storm")))
	var live *Incident
	for _, s := range c {
		if in := s.Cases["lab"].Incident; in != nil && live != nil && in.ID != live.ID {
			t.Fatalf("%s follows %s", in.ID, live.ID)
		} else if in != nil {
			live = in
		}
	}
	told := c.story().Incidents
	if len(told) != 1 || told[0].ID != live.ID || told[0].Cost() != live.Cost() || told[0].Cause != metrics.MoreTries || told[0].Culprit != "app" {
		t.Fatalf("the screen had %+v, and the story %+v", live, told)
	}
	if !slices.Contains(told[0].Remedies, "refuse the resends of app") {
		t.Errorf("it ended with %q in force", told[0].Remedies)
	}
}

func TestTheAdvisedCapHoldsStill(t *testing.T) {
	for _, name := range []string{"traffic/gpu-loop-close", "traffic/roomy-loop-envoy", "loop-envoy-timeout"} {
		var caps []float64
		for _, s := range recorded(t, name, metrics.Hints{}) {
			if limit := s.Cases["lab"].Advice.InFlight; limit > 0 {
				caps = append(caps, limit)
			}
		}
		if caps = slices.Compact(caps); len(caps) == 0 || len(caps) > 3 {
			t.Errorf("%s: %v", name, caps)
		}
	}
}

func TestLostCallsAreCountedOrUnknown(t *testing.T) {
	hinted := metrics.Hints{ClientTimeout: 20 * time.Second, ClientAttempts: 3}
	for _, c := range []struct {
		name   string
		hints  metrics.Hints
		log    []string
		within float64 // zero if it cannot be known
	}{
		{"traffic/gpu-loop-drain", metrics.Hints{}, nil, 0},
		{"traffic/roomy-loop-drain", metrics.Hints{}, nil, 0},
		{"traffic/gpu-loop-drain", hinted, nil, 0.35},
		{"traffic/roomy-loop-drain", hinted, nil, 0.35},
		{"lookalikes/long-loop-drain", metrics.Hints{ClientTimeout: 15 * time.Second, ClientAttempts: 3}, nil, 0.35},
		{"traffic/gpu-loop-close", metrics.Hints{}, []string{".access.log.zst"}, 0.25},
		{"traffic/roomy-loop-envoy", metrics.Hints{}, nil, 0.25},
	} {
		truth := 0.0
		for _, row := range readTable(t, incidents+"/"+c.name+".truth.csv", ',') {
			truth += numberIn(row["calls_failed"])
		}
		cost := recorded(t, c.name, c.hints, c.log...).story().Incidents[0].Cost()
		t.Logf("%s %v: %.0f, truly %.0f", c.name, c.log, cost.Lost.Sum, truth)
		if known := cost.Coverage(cost.Lost) > 0.5; known != (c.within > 0) || known && math.Abs(cost.Lost.Sum/truth-1) > c.within {
			t.Fail()
		}
	}
}

// Envoy has no failure to count when its client hangs up between two of its tries.
func TestHangUpsBehindARetryingProxyAreLostCalls(t *testing.T) {
	s, troubled := newScript(), false
	s.withProxy("Envoy", func(v *metrics.Values) {
		v[metrics.Calls] += 3
		v[metrics.Attempts] += 3
		v[metrics.InFlight] = s.Values[metrics.Running] + s.Values[metrics.Waiting]
		if troubled {
			v[metrics.Attempts] += 3
		} else {
			v[metrics.Successes] += 3
		}
	})
	s.calm()
	troubled = true
	s.run(60, func(float64) {
		s.hold(16, 60, 0.2)
		s.start(2)
		s.Values[metrics.Responses] += 6
		s.Values[metrics.ResponseSeconds] += 6 * 12
	})
	if lost := watch(metrics.Hints{}, s.rounds).story().Pools[0].Totals.Lost.Sum; lost < 100 || lost > 180 {
		t.Errorf("%.0f of the 180 calls that got no answer are lost", lost)
	}
}

func TestAProxyIsDownOnlyIfItsCallsStop(t *testing.T) {
	for _, c := range []struct {
		calls float64
		want  string
	}{{0, "down"}, {3, Unknown}} {
		s := newScript()
		s.withProxy("Envoy", func(v *metrics.Values) {
			v[metrics.Calls], v[metrics.Attempts], v[metrics.Successes], v[metrics.InFlight] = v[metrics.Calls]+3, v[metrics.Calls]+3, v[metrics.Calls]+3, 9
		})
		s.calm().beside = func(at time.Time) metrics.Reading {
			return metrics.Reading{Target: "http://127.0.0.1:9901", Time: at, Problem: metrics.Problem{Kind: metrics.Unreachable, Detail: "connection refused"}}
		}
		seen := s.run(20, func(float64) {
			s.hold(3*c.calls, 0, 0.1)
			s.serve(c.calls, 3)
		}).expect(t, c.want, "connection refused")
		if seen.ever("down") != (c.calls == 0) {
			t.Errorf("with %v calls a second still coming, down is %v", c.calls, seen.ever("down"))
		}
	}
}

func TestASlowdownLastsThroughAnHourAndAPause(t *testing.T) {
	s := newScript().calm()
	slow := func(float64) {
		s.hold(9, 0, 0.1)
		s.serve(1.5, 6)
		s.observe(metrics.TokenGap, 0.1, 90)
	}
	s.run(3600, slow).run(60, func(float64) { s.hold(0, 0, 0) }).expect(t, "slowdown")
	s.calm().expect(t, Healthy)
}

func TestAPoolHasOnlyItsOwnOutlook(t *testing.T) {
	rounds := assemble(readingsOf(t, incidents+"/traffic/chat-loop-envoy.jsonl.zst"))[:50]
	for i := range rounds { // a twin, of the same capacity and load
		twin := rounds[i].Readings[slices.IndexFunc(rounds[i].Readings, func(r metrics.Reading) bool { return r.Servers != nil })]
		twin.Target, twin.Servers = "http://twin", slices.Clone(twin.Servers)
		twin.Servers[0].Model = "twin"
		rounds[i].Readings = append(rounds[i].Readings, twin)
	}
	var lookout Lookout
	c := watch(metrics.Hints{Slots: 20, ClientTimeout: 12 * time.Second, ClientAttempts: 4}, rounds)
	for _, s := range c {
		lookout.Look(s)
	}
	if cases := c.last().Cases; (cases["lab"].Outlook.Margin > 0) == (cases["twin"].Outlook.Margin > 0) {
		t.Errorf("after one simulation, the margins are %v and %v", cases["lab"].Outlook.Margin, cases["twin"].Outlook.Margin)
	}
}

func TestAnAnswerHasOneCapacity(t *testing.T) {
	p := planFromStart(t, incidents+"/traffic/roomy-heals-envoy.jsonl.zst", 48*time.Second, metrics.Hints{}, Goal{Rate: 3})
	if p.Capacity != p.Answer.Capacity.Value {
		t.Errorf("%v and %v", p.Capacity, p.Answer.Capacity.Value)
	}
}

func TestCompareShowsThatAFixHelped(t *testing.T) {
	story := func(name string) *Story { return recorded(t, name, metrics.Hints{}).story() }
	for _, c := range []struct {
		before, after string
		want          Outcome
	}{
		{"loop-envoy-timeout", "retry-budget", Better},
		{"loop-sdk-drain", "queue-cap", Better}, // no loss is seen before, and refusals are after
		{"steady", "storm-envoy", Worse},
		{"steady", "steady", Alike},
	} {
		if got := Compare(story(c.before), story(c.after))[0].Outcome; got != c.want {
			t.Errorf("%s, then %s: %q", c.before, c.after, got)
		}
	}
}
