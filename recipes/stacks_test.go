package recipes

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"stormtop/metrics"
)

// serveLists answers calls that each had the given prompts, as vLLM counts them.
func (s *script) serveLists(calls, prompts float64) {
	s.serve(calls*prompts, 3)
	s.Values[metrics.Responses] -= calls * (prompts - 1)
	s.Values[metrics.FinishedSamples] = s.Values[metrics.FinishedCalls]
	s.Quirks = metrics.CountsInputs
}

func TestACallOfSeveralInputsIsOneCall(t *testing.T) {
	s, random := newScript(), rand.New(rand.NewPCG(1, 2))
	s.withProxy("Envoy", func(v *metrics.Values) {
		v[metrics.Calls] += 2
		v[metrics.Attempts] += 2
		v[metrics.Successes] += 2
		v[metrics.InFlight] = 6
	})
	anyLength := func(waiting float64) {
		s.hold(24, waiting, 0.1)
		s.serveLists(1, float64(1+random.IntN(7)))
		s.serveLists(1, float64(1+random.IntN(7)))
	}
	s.run(200, func(float64) { anyLength(0) }).expect(t, Healthy).
		never(t, "duplicate-execution", "abandoned-work").near(t, metrics.Goodput, 2).near(t, metrics.CallRate, 2)

	// Short lists in a queue are no hang-ups.
	s.beside = nil
	s.run(100, func(second float64) { anyLength(4 * second) }).expect(t, "overload").near(t, metrics.AbandonRate, 0)
}

func TestCallsOfSeveralInputsAreSeenToLeaveTheQueue(t *testing.T) {
	s := newScript()
	s.run(60, func(float64) {
		s.hold(16, 0, 0.1)
		s.serveLists(2, 4)
	}).run(90, func(float64) {
		s.hold(16, 100, 0.1)
		s.serveLists(1, 4)
		s.start(2) // too late to finish
		s.Values[metrics.Responses] += 2
	}).expect(t, "overload").near(t, metrics.SamplesPerCall, 4).near(t, metrics.AbandonRate, 8).near(t, metrics.Goodput, 1)
}

func TestASleepingEngineIsNotHung(t *testing.T) {
	s := newScript().calm()
	s.withGPU(metrics.GPU{}) // idle, which otherwise means stale gauges
	s.Values[metrics.Awake] = 0
	s.run(30, idle).expect(t, "stalled", "put to sleep", "/wake_up")
}

func TestInvalidCallsAreNoRefusalsEvenOnAFullEngine(t *testing.T) {
	for badCalls, refused := range map[float64]float64{2: 0, 0: 2} {
		s := newScript()
		s.Values[metrics.Rejections], s.Values[metrics.BadCalls] = 0, 0
		s.calm().run(60, func(second float64) {
			s.hold(9, 3*second, 0.1)
			s.serve(3, 3)
			s.Values[metrics.Rejections] += 2
			s.Values[metrics.BadCalls] += badCalls
		}).expect(t, "overload").near(t, metrics.RefusalRate, refused)
	}
}

func TestAGPUMayBeANeighbours(t *testing.T) {
	s := newScript().calm()
	busy, empty := metrics.GPU{Index: "0", Utilisation: 1, MemoryUsed: 70, MemoryTotal: 80}, metrics.GPU{Index: "1", MemoryTotal: 80}
	s.withGPU(empty) // idle, but it cannot be the engine's
	s.run(30, idle).expect(t, "stalled")
	s.withGPU(busy, empty, busy)
	s.run(5, idle).expect(t, "stalled", "may be a neighbour's")
}

func TestAFrontEndStandsInOnlyWhileNoWorkerIsWatched(t *testing.T) {
	rounds := simulation{load: stages{{0, 0.5}}, length: 30}.rounds()
	for i := range rounds {
		front := rounds[i].Readings[0]
		front.Target, front.Servers = "http://front:8000", slices.Clone(front.Servers)
		front.Servers[0].StandsIn = true
		if rounds[i].Readings = append([]metrics.Reading{front}, rounds[i].Readings...); i < 30 {
			rounds[i].Readings = rounds[i].Readings[:1]
		}
	}
	for i, s := range watch(metrics.Hints{}, rounds).expect(t, Healthy) {
		if engines := s.Pools[0].Engines; len(engines) != 1 || (engines[0].Name == "front:8000") != (i < 30) {
			t.Fatalf("round %d has %d engines, the first %s", i, len(engines), engines[0].Name)
		}
	}
}

func TestStepsAloneShowAStall(t *testing.T) {
	s := newScript()
	s.Values[metrics.OutputTokens], s.Values[metrics.Steps] = metrics.Unknown(), 0
	s.Quirks, s.Values[metrics.Finishes] = metrics.TokensAtEnd, 50
	s.hold(9, 0, 0.1)
	s.run(30, func(float64) { s.Values[metrics.Steps] += 20 }).expect(t, Healthy)
	s.run(30, func(float64) { s.Values[metrics.Finishes] += 3 }).expect(t, "stalled") // as Triton may count them
}

func TestARouteThatLostASignOfItsNameFindsItsPool(t *testing.T) {
	s := newScript()
	s.Model = "qwen2.5-7b"
	s.beside = func(at time.Time) metrics.Reading {
		values := newSimulator(simulation{}).proxy
		values[metrics.InFlight] = 5
		routes := []metrics.Route{{Name: "auth", Values: values}, {Name: "qwen2.5?7b", Values: values}}
		return metrics.Reading{Target: "http://127.0.0.1:9901", Time: at, Product: "Envoy", Routes: routes}
	}
	if routes := watch(s.hints, s.calm().rounds).last().Routes; routes[0].Pool != "" || routes[1].Pool != s.Model {
		t.Errorf("the routes lead to %q and %q", routes[0].Pool, routes[1].Pool)
	}
}

func TestAnOpenCircuitBreakerIsNoRemedy(t *testing.T) {
	s, sent, failed := newScript(), 3.0, 0.0
	s.withProxy("SGLang router", func(v *metrics.Values) {
		answered := min(sent, 3)
		v[metrics.Calls] += answered + failed
		v[metrics.Attempts] += sent
		v[metrics.Successes] += answered
		v[metrics.Failures] += failed
	})
	s.calm()
	sent, failed = 6, 3
	s.run(40, func(float64) {
		s.hold(16, 60, 0.1)
		s.serve(3, 8)
		s.Values[metrics.Responses] += 3
	})
	sent, failed = 0, 6
	if last := s.run(20, func(float64) { s.hold(0, 0, 0) }).expect(t, "shedding").last(); slices.ContainsFunc(last.Findings, Finding.FollowsRemedy) {
		t.Errorf("with every call refused, the findings are %v", last.Findings)
	}
}
