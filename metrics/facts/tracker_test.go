package facts

import (
	"math"
	"slices"
	"testing"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
)

// steady is an engine that has served the given requests, with nine running.
func steady(served float64) metrics.Server {
	s := metrics.Server{Values: metrics.NoValues()}
	for _, role := range []metrics.Role{metrics.Responses, metrics.Starts, metrics.Finishes, metrics.FinishedCalls} {
		s.Values[role] = served
	}
	s.Values[metrics.OutputTokens], s.Values[metrics.Running], s.Values[metrics.Waiting] = 60*served, 9, 0
	return s
}

func routeOf(name string, calls, attempts, inFlight float64) metrics.Route {
	r := metrics.Route{Name: name, Values: metrics.NoValues()}
	r.Values[metrics.Calls], r.Values[metrics.Successes], r.Values[metrics.Attempts], r.Values[metrics.InFlight] = calls, calls, attempts, inFlight
	return r
}

// watch runs for half a minute, with an engine that serves three requests a second.
func watch(hints metrics.Hints, routes func(second float64) []metrics.Route) (node metrics.Node) {
	tracker := NewTracker(hints)
	for second := 0.0; second < 30; second++ {
		node = step(tracker, engineReading("a", second, steady(3*second)), metrics.Reading{Target: "p", Time: at(second), Product: "Envoy", Routes: routes(second)})
	}
	return node
}

func TestRatioIsWithheldForDifferentTraffic(t *testing.T) {
	for _, c := range []struct {
		calls, attempts, inFlight float64
		mismatch                  metrics.Mismatch
		ratio                     float64
	}{
		{3, 3, 9, 0, 1},
		{1.5, 3, 9, 0, 2},
		{3, 6, 9, 0, 1}, // first tries are refused before the engine
		{9, 9, 27, metrics.ProxySeesMore, metrics.Unknown()},
		{1, 1, 3, metrics.ProxySeesLess, metrics.Unknown()},
	} {
		node := watch(metrics.Hints{}, func(s float64) []metrics.Route {
			return []metrics.Route{routeOf("llm", c.calls*s, c.attempts*s, c.inFlight)}
		})
		pool := node.Pools[0]
		got := pool.Signals[metrics.ExecutionsPerCall]
		if node.Routes[0].Mismatch != c.mismatch || !near(got, c.ratio) && (stats.Known(got) || stats.Known(c.ratio)) || (pool.Retries.Source != 0) != (c.ratio > 1) {
			t.Errorf("%+v: ratio %v, mismatch %v, retries %v", c, got, node.Routes[0].Mismatch, pool.Retries.Source)
		}
	}
}

func TestRoutesBind(t *testing.T) {
	for _, c := range []struct {
		name       string
		otherCalls float64
		hints      map[string]string
		want       string
	}{
		{"llm", 0, nil, "model"},
		{"llm", 5, nil, ""},
		{"model", 5, nil, "model"},
		{"llm", 5, map[string]string{"llm": "model"}, "model"},
		{"llm", 0, map[string]string{"llm": "elsewhere"}, ""},
	} {
		node := watch(metrics.Hints{Routes: c.hints}, func(s float64) []metrics.Route {
			return []metrics.Route{routeOf(c.name, 3*s, 3*s, 9), routeOf("web", c.otherCalls*s, c.otherCalls*s, 0)}
		})
		if node.Routes[0].Pool != c.want || node.Routes[1].Pool != "" {
			t.Errorf("%+v: bound to %q and %q", c, node.Routes[0].Pool, node.Routes[1].Pool)
		}
	}
}

func TestADroppedPortForwardIsAGap(t *testing.T) {
	tracker := NewTracker(metrics.Hints{})
	var node metrics.Node
	for second := 0.0; second < 40; second++ {
		reading := engineReading("a", second, steady(3*second))
		if second >= 20 && second < 30 {
			reading = metrics.Reading{Target: "a", Time: at(second), Problem: metrics.Problem{Kind: metrics.Unreachable, Detail: "connection refused"}}
		}
		node = step(tracker, reading)
	}
	if e := node.Pools[0].Engines[0]; !e.RestartedAt.IsZero() || !near(e.Signals[metrics.FinishRate], 3) {
		t.Errorf("restarted at %v, %v finishes a second", e.RestartedAt, e.Signals[metrics.FinishRate])
	}
}

func TestAlternatingReplicasAreNoRestarts(t *testing.T) {
	for _, withStartTimes := range []bool{true, false} {
		tracker := NewTracker(metrics.Hints{})
		var node metrics.Node
		for second := 0.0; second < 40; second++ {
			replica := math.Mod(math.Floor(second/3), 2)
			server := steady(9000 - 6000*replica + 3*second)
			if withStartTimes {
				server.Values[metrics.BornAt] = float64(epoch.Unix()) - 3000 + 2000*replica
			}
			node = step(tracker, engineReading("a", second, server))
			if rate := node.Pools[0].Signals[metrics.FinishRate]; rate > 3.01 {
				t.Fatalf("start times %v: a spike of %v at %v s", withStartTimes, rate, second)
			}
		}
		if e := node.Pools[0].Engines[0]; !e.Alternating || !e.RestartedAt.IsZero() || stats.Known(node.Pools[0].Signals[metrics.FinishRate]) {
			t.Errorf("start times %v: alternating %v, restarted at %v", withStartTimes, e.Alternating, e.RestartedAt)
		}
	}
}

func TestAHungQueueIsCarriedForward(t *testing.T) {
	tracker := NewTracker(metrics.Hints{})
	var node metrics.Node
	for second := 0.0; second <= 50; second++ {
		server := steady(3 * min(second, 30))
		server.Values[metrics.Arrivals] = 3 * second
		node = step(tracker, engineReading("a", second, server))
	}
	if s := node.Pools[0].Signals; !near(s[metrics.QueueDepth], 60) || !near(s[metrics.ArrivalRate], 3) {
		t.Errorf("%v waiting and %v arrivals a second", s[metrics.QueueDepth], s[metrics.ArrivalRate])
	}
}

func TestAHangBehindIdleGaugesShowsInItsCallers(t *testing.T) {
	for stay, stalled := range map[float64]bool{30: true, 0.1: false} {
		tracker := NewTracker(metrics.Hints{})
		var node metrics.Node
		for second := 0.0; second < 40; second++ {
			server, hangUps := steady(100), math.Floor(second/15)
			server.Values[metrics.Running], server.Values[metrics.ResponseSeconds] = 0, stay*hangUps
			server.Values[metrics.Responses] += hangUps
			node = step(tracker, engineReading("a", second, server))
		}
		if silence := node.Pools[0].Engines[0].Silence; silence.Stalled() != stalled {
			t.Errorf("callers who stay %v s: %+v", stay, silence)
		}
	}
}

func TestAReplicaThatComesBackIntoSightGivesNoSpike(t *testing.T) {
	tracker := NewTracker(metrics.Hints{})
	for second := 0.0; second < 80; second++ {
		other := engineReading("b", second, steady(3*second))
		if second > 20 && second < 55 {
			other = metrics.Reading{Target: "b", Time: at(second), Problem: metrics.Problem{Kind: metrics.Unreachable, Detail: "connection refused"}}
		}
		if rate := step(tracker, engineReading("a", second, steady(3*second)), other).Pools[0].Signals[metrics.FinishRate]; rate > 6.01 {
			t.Fatalf("%v finishes a second at %v s", rate, second)
		}
	}
}

func TestDeletedPodsAreForgotten(t *testing.T) {
	tracker := NewTracker(metrics.Hints{})
	node := step(tracker, engineReading("a", 0, steady(0)), engineReading("b", 0, steady(0)))
	for second := 1.0; second < 90; second++ {
		node = step(tracker, engineReading("a", second, steady(3*second)))
	}
	if len(node.Sources) != 1 || len(node.Pools[0].Engines) != 1 || !near(node.Pools[0].Signals[metrics.FinishRate], 3) {
		t.Errorf("%d sources, %d engines, %v finishes a second", len(node.Sources), len(node.Pools[0].Engines), node.Pools[0].Signals[metrics.FinishRate])
	}
}

func TestPercentilesMergeBucketsOverTheWindow(t *testing.T) {
	inf := math.Inf(1)
	tracker := NewTracker(metrics.Hints{})
	var node metrics.Node
	for second := 0.0; second < 10; second++ {
		fast, slow := steady(second), steady(second)
		// The 1,000 slow requests from before the window must not count.
		fast.Histograms[metrics.FirstTokenTime] = metrics.Histogram{Bounds: []float64{1, 2, 10, inf}, Counts: []float64{9 * second, 9 * second, 9 * second, 1000 + 9*second}}
		slow.Histograms[metrics.FirstTokenTime] = metrics.Histogram{Bounds: []float64{1, 10, inf}, Counts: []float64{0, second, second}, Sum: 10 * second}
		node = step(tracker, engineReading("a", second, fast), engineReading("b", second, slow))
	}
	if q := node.Pools[0].Quantiles[metrics.FirstTokenTime]; !near(q.P50, 5.0/9) || !near(q.P95, 5.5) {
		t.Errorf("%+v", q)
	}
}

func TestAssemblerLetsStragglersJoinTheNextRound(t *testing.T) {
	var assembler metrics.Assembler
	var rounds []metrics.Round
	for _, r := range []struct {
		target  string
		seconds float64
	}{{"a", 0}, {"b", 0.1}, {"a", 1}, {"b", 1.1}, {"a", 2}, {"a", 3}, {"b", 3.5}, {"a", 4}} {
		rounds = append(rounds, assembler.Add(metrics.Reading{Target: r.target, Time: at(r.seconds)})...)
	}
	var got []string
	for _, round := range append(rounds, assembler.Flush()...) {
		targets := ""
		for _, r := range round.Readings {
			targets += r.Target
		}
		got = append(got, targets)
	}
	if want := []string{"ab", "ab", "a", "ab", "a"}; !slices.Equal(got, want) || rounds[3].Interval != time.Second {
		t.Errorf("rounds %v of %s, want %v", got, rounds[3].Interval, want)
	}
}
