package recipes

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
)

// A script plays an engine by hand, one reading a second.
type script struct {
	metrics.Server
	product string
	hints   metrics.Hints
	second  int
	rounds  []metrics.Round
	beside  func(at time.Time) metrics.Reading // another target
	problem metrics.Problem
	took    time.Duration
}

func newScript() *script {
	s := &script{product: "vLLM", Server: newSimulator(simulation{}).engine}
	s.Values[metrics.Waiting], s.Values[metrics.Running], s.Values[metrics.KVUsage] = 0, 0, 0
	for _, role := range []metrics.Role{metrics.Steps, metrics.AdmittedTokens, metrics.AdmittedCached} {
		s.Values[role] = metrics.Unknown()
	}
	return s
}

func (s *script) observe(d metrics.Distribution, value, times float64) {
	observeInto(&s.Histograms[d], value, times)
}

// serve starts and finishes requests of 60 tokens, each taking the given seconds in all.
func (s *script) serve(requests, seconds float64) {
	s.start(requests)
	for _, role := range []metrics.Role{metrics.Responses, metrics.Finishes, metrics.FinishedCalls} {
		s.Values[role] += requests
	}
	s.observe(metrics.RequestTime, seconds, requests)
	s.observe(metrics.QueueTime, seconds-3, requests)
	s.observe(metrics.OutputSize, 60, requests)
	s.Values[metrics.ResponseSeconds] += requests * seconds
}

func (s *script) start(requests float64) {
	s.Values[metrics.Starts] += requests
	s.Values[metrics.PromptTokens] += 300 * requests
	s.Values[metrics.OutputTokens] += 60 * requests
}

func (s *script) hold(running, waiting, kv float64) {
	s.Values[metrics.Running], s.Values[metrics.Waiting], s.Values[metrics.KVUsage] = running, waiting, kv
}

// run plays the given seconds, calling each before every reading.
func (s *script) run(seconds int, each func(second float64)) *script {
	for i := range seconds {
		each(float64(i))
		at := epoch.Add(time.Duration(s.second) * time.Second)
		reading := metrics.Reading{Target: "http://127.0.0.1:8000", Time: at, Took: s.took, Problem: s.problem}
		if s.problem.Kind == "" {
			server := s.Server
			server.Ranks = slices.Clone(server.Ranks)
			for d := range server.Histograms {
				server.Histograms[d].Counts = slices.Clone(server.Histograms[d].Counts)
			}
			reading.Product, reading.Servers = s.product, []metrics.Server{server}
		}
		round := metrics.Round{Time: at, Interval: time.Second, Readings: []metrics.Reading{reading}}
		if s.beside != nil {
			round.Readings = append(round.Readings, s.beside(at))
		}
		s.rounds, s.second = append(s.rounds, round), s.second+1
	}
	return s
}

// calm is a minute of three calls a second on nine slots.
func (s *script) calm() *script {
	return s.run(60, func(float64) {
		s.hold(9, 0, 0.1)
		s.serve(3, 3)
		s.observe(metrics.TokenGap, 0.05, 180)
	})
}

func (s *script) withGPU(gpus ...metrics.GPU) {
	s.beside = func(at time.Time) metrics.Reading {
		return metrics.Reading{Target: "nvml:", Time: at, Product: "NVML", GPUs: gpus}
	}
}

// withProxy adds a route whose values change by step before each reading.
func (s *script) withProxy(product string, step func(*metrics.Values)) {
	values := newSimulator(simulation{}).proxy
	s.beside = func(at time.Time) metrics.Reading {
		step(&values)
		return metrics.Reading{Target: "http://127.0.0.1:9901", Time: at, Product: product, Routes: []metrics.Route{{Name: "llm", Values: values}}}
	}
}

// expect checks the last verdict, and that its explanation says each of the given things.
func (s *script) expect(t *testing.T, verdict string, says ...string) course {
	t.Helper()
	return watch(s.hints, s.rounds).expect(t, verdict, says...)
}

func (c course) expect(t *testing.T, verdict string, says ...string) course {
	t.Helper()
	checkWording(t, c)
	e := c.last().Headline()
	text := strings.Join(slices.Concat([]string{e.Summary}, e.Evidence, e.Remedies), "\n")
	if len(c.last().Pools) > 0 {
		text += strings.Join(c.last().View(&c.last().Pools[0]).Blind(), "\n")
	}
	if got := c.last().Verdict(); got != verdict {
		t.Fatalf("verdict %s, want %s:\n%s", got, verdict, text)
	}
	for _, phrase := range says {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
	return c
}

func (c course) never(t *testing.T, ids ...string) course {
	t.Helper()
	if c.ever(ids...) {
		t.Errorf("one of %v was raised at %.0f s", ids, c.firstWith(ids...))
	}
	return c
}

func (c course) near(t *testing.T, signal metrics.Signal, want float64) course {
	t.Helper()
	if got := c.last().Pools[0].Signals[signal]; !(math.Abs(got-want) <= 0.1*math.Abs(want)) && (metrics.Known(got) || metrics.Known(want)) {
		t.Errorf("%s is %v, want %v", signal.Info().Key, got, want)
	}
	return c
}

func idle(float64) {}
