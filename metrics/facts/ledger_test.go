package facts

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return epoch.Add(time.Duration(seconds * float64(time.Second))) }

func engineReading(target string, seconds float64, server metrics.Server) metrics.Reading {
	server.Model = "model"
	return metrics.Reading{Target: target, Time: at(seconds), Product: "vLLM", Servers: []metrics.Server{server}}
}

func step(t *Tracker, readings ...metrics.Reading) metrics.Node {
	return t.Step(metrics.Round{Time: readings[0].Time, Interval: time.Second, Readings: readings})
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-6*max(1, math.Abs(want)) }

// A randomEngine moves requests through its doors at random, and knows the truth.
type randomEngine struct {
	random                             *rand.Rand
	arrived, started, finished, gaveUp float64
	waiting, running                   float64
}

func (e *randomEngine) advance() {
	upTo := func(most float64) float64 { return float64(e.random.IntN(int(most) + 1)) }
	came, done := upTo(12), upTo(e.running)
	leftRunning, leftWaiting := upTo((e.running-done)/4), upTo(e.waiting/4)
	e.running, e.waiting = e.running-done-leftRunning, e.waiting+came-leftWaiting
	starts := min(e.waiting, 8-e.running)
	e.running, e.waiting = e.running+starts, e.waiting-starts
	e.arrived, e.started, e.finished, e.gaveUp = e.arrived+came, e.started+starts, e.finished+done, e.gaveUp+leftRunning+leftWaiting
}

// page reports the engine in one of three ways: hang-ups as 2xx, as aborts, or with a count of arrivals.
func (e *randomEngine) page(style int) metrics.Server {
	s := metrics.Server{Values: metrics.NoValues()}
	v := &s.Values
	v[metrics.Starts], v[metrics.Finishes], v[metrics.Waiting], v[metrics.Running], v[metrics.OutputTokens] = e.started, e.finished, e.waiting, e.running, 50*e.started+e.arrived
	switch style {
	case 0:
		v[metrics.Responses], v[metrics.FinishedCalls], v[metrics.Aborts] = e.finished+e.gaveUp, e.finished, 0
	case 2:
		v[metrics.Accepted] = e.arrived
		fallthrough
	default:
		v[metrics.Aborts], s.Quirks = e.gaveUp, metrics.AbortsInHistograms
	}
	return s
}

// Whatever the jitter and the missed scrapes, the ledger recovers the true
// arrivals and abandonment between any two readings, and nothing leaks.
func TestLedgerBalances(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		engine, tracker := &randomEngine{random: random}, NewTracker(metrics.Hints{})
		var first randomEngine
		for second := range 100 {
			engine.advance()
			if second == 50 && seed%2 == 0 {
				*engine = randomEngine{random: random} // a restart
			}
			page := engine.page(int(seed % 3))
			if second == 0 || second == 50 && seed%2 == 0 {
				first = *engine
			} else if random.IntN(5) == 0 {
				continue
			}
			step(tracker, engineReading("a", float64(second)+random.Float64()*0.4, page))

			s := tracker.keeper.Pools[0].Books.Last(math.MaxFloat32)
			if !near(s[ledger.Arrived], engine.arrived-first.arrived) || !near(s[ledger.Abandoned], engine.gaveUp-first.gaveUp) {
				t.Fatalf("seed %d, %d s: %v arrived and %v abandoned, want %v and %v", seed, second,
					s[ledger.Arrived], s[ledger.Abandoned], engine.arrived-first.arrived, engine.gaveUp-first.gaveUp)
			}
			if out := s[ledger.Finishes] + s[ledger.Abandoned] + s[ledger.Waiting] + s[ledger.Running]; !near(s[ledger.Arrived], out) {
				t.Fatalf("seed %d, %d s: %v in and %v out", seed, second, s[ledger.Arrived], out)
			}
		}
	}
}

// Under resets, gaps, jitter and series that come and go, every signal is
// unknown or a real number in its range, and no rate spikes.
func TestSignalsStaySane(t *testing.T) {
	mayBeNegative := []metrics.Signal{metrics.AdmissionGap, metrics.AdmissionGapTokens, metrics.QueueGrowth}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		engine, tracker := &randomEngine{random: random}, NewTracker(metrics.Hints{ClientTimeout: time.Duration(seed%3) * time.Second, ClientAttempts: 3})
		known := 0
		for second := 0.0; second < 300; second++ {
			engine.advance()
			switch random.IntN(60) {
			case 0:
				*engine = randomEngine{random: random}
			case 1:
				second += float64(random.IntN(100))
			}
			page := engine.page(int(seed % 3))
			if random.IntN(8) == 0 {
				page.Values[random.IntN(len(page.Values))] = metrics.Unknown()
			}
			signals := step(tracker, engineReading("a", second+random.Float64()*0.4, page)).Pools[0].Signals
			for i, v := range signals {
				signal := metrics.Signal(i)
				if math.IsInf(v, 0) || v < 0 && !slices.Contains(mayBeNegative, signal) || signal.Info().Unit == metrics.Share && v > 1 {
					t.Fatalf("seed %d, %v s: %s is %v", seed, second, signal.Info().Key, v)
				}
			}
			if signals[metrics.ArrivalRate] > 12*3 {
				t.Fatalf("seed %d, %v s: a spike of %v arrivals a second", seed, second, signals[metrics.ArrivalRate])
			}
			if stats.Known(signals[metrics.ArrivalRate]) {
				known++
			}
		}
		if known == 0 {
			t.Errorf("seed %d: arrivals were never known", seed)
		}
	}
}
