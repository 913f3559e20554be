package forecast

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"stormtop/internal/stats"
)

// h100 has the prices that were measured on one, and chat traffic. It serves about 23 calls a second.
func h100() *Profile {
	const kv = 490_000
	return &Profile{
		Engines: 1, Ranks: 1, Samples: 1, Yield: 1, Slots: 1024, LargestBatch: 70, CachesPrompts: true,
		Prices: Terms{6.1e-3, 2.4e-6, 23.6e-6, 0.055e-6 * kv}, Context: 1230.0 / kv,
		Prompt: stats.Around(1040, 0.04), Answer: stats.Around(210, 0.04),
		AnswerShape: Shape{{50, 100, 190, 190 * 70}, {100, 200, 110, 110 * 130}, {200, 500, 135, 135 * 390}, {500, 1000, 15, 15 * 660}},
	}
}

// exact is a scheduler whose steps all take one second, and whose lengths are known.
func exact(slots, answer float64) *model {
	var same lengths
	for i := range same {
		same[i] = 1
	}
	return &model{step: 1, slots: slots, kv: math.Inf(1), yield: 1, prompt: 10, answer: answer, held: 10, prompts: &same, answers: &same, share: 1}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*want) {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

// One slot and equal answers make an M/D/1 queue, whose mean wait is ρS / 2(1 − ρ).
func TestWaitsFollowQueueingTheory(t *testing.T) {
	const service, load, seconds = 5, 0.7, 400_000
	var l latencies
	exact(1, service).play(Scenario{Before: load / service, Rate: load / service, Callers: Patient}, 1, seconds+1000, &l, span{to: seconds})
	sum := 0.0
	for _, wait := range l.waits {
		sum += wait
	}
	near(t, "the mean wait", sum/float64(len(l.waits)), load*service/(2*(1-load)), 0.05)
}

// A cap with no retries is Erlang's loss system: two places and one erlang refuse a fifth.
func TestACapRefusesAsErlangSays(t *testing.T) {
	const service, seconds = 1000, 4e7
	s := Scenario{Before: 1.0 / service, Rate: 1.0 / service, Callers: Patient, Guard: Guard{Cap: 2}}
	spans, _ := exact(2, service).play(s, 1, seconds+2*service, nil, span{to: seconds})
	near(t, "the refused share", spans[0].failedShare(), 0.2, 0.05)
}

func TestAFullEngineServesItsCapacity(t *testing.T) {
	for name, change := range map[string]func(*Profile){
		"KV limit":       func(*Profile) {},
		"slot limit":     func(p *Profile) { p.Slots = 16 },
		"speculation":    func(p *Profile) { p.Slots, p.Yield = 16, 2.5 },
		"prefills alone": func(p *Profile) { p.Slots, p.PrefillsAlone = 16, true },
	} {
		profile := h100()
		change(profile)
		m := &NewPool(profile, Change{}).likeliest
		const seconds = 500
		rate := 1.5 * m.capacity()
		spans, _ := m.play(Scenario{Before: rate, Rate: rate, Callers: Patient}, 1, seconds, nil, span{from: math.Inf(-1), to: seconds})
		near(t, name, spans[0].answers/(seconds+m.warmUp()), m.capacity(), 0.07)
	}
}

func TestTheKVCacheIsNeverOverfilledAndEndsEmpty(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), exact(50, 0)
	m.kv = 2000
	var all []*request
	finished := 0
	s := scheduler{model: m, done: func(*request, float64) { finished++ }}
	for range 300 {
		all = append(all, &request{call: &call{prompt: float64(1 + random.IntN(100)), answer: float64(1 + random.IntN(300))}})
	}
	s.queue = append(s.queue, all...)
	dropped, preempted := 0, false
	for now := 0.0; now < 1e5; now = s.advance(now, now+7, 1) {
		if r := all[random.IntN(len(all))]; random.IntN(10) == 0 && r.phase != gone {
			s.drop(r)
			dropped++
		}
		if preempted = preempted || len(s.preempted) > 0; s.used > m.kv {
			t.Fatalf("%v tokens are held", s.used)
		}
	}
	if s.used != 0 || finished+dropped != len(all) || !preempted {
		t.Errorf("%v tokens are left, %d finished, %d were dropped, and preempted is %v", s.used, finished, dropped, preempted)
	}
}

func TestAShapeLearnsEachBucketsMean(t *testing.T) {
	random, shape := rand.New(rand.NewPCG(1, 2)), NewShape([]float64{50, 100, 200, math.Inf(1)})
	means := []float64{12, 90, 120}
	for range 400 {
		counts, sum := make([]float64, len(shape)), 0.0
		for range 3 {
			i := random.IntN(len(means))
			counts[i], sum = counts[i]+1, sum+means[i]
		}
		shape.Add(func(i int) float64 { return counts[i] }, sum)
	}
	for i, want := range means {
		if got := shape[i].mean(); math.Abs(got-want) > shape[i].width()/10 {
			t.Errorf("bucket %d has a mean of %.1f, want %v", i, got, want)
		}
	}
}

var sdk = Callers{Timeout: 15, Attempts: 3}

func surged(rate, surge float64, callers Callers) Scenario {
	return Scenario{Before: rate, Rate: rate, Surge: Surge{Rate: surge, Seconds: 20}, Callers: callers}
}

func TestOutcomes(t *testing.T) {
	p := NewPool(h100(), Change{}).Quick()
	for name, c := range map[string]struct {
		Scenario
		want Outcome
	}{
		"a surge that fits":        {surged(8, 16, sdk), Fine},
		"a light load":             {surged(6, 80, sdk), Heals},
		"a heavy load":             {surged(17, 60, sdk), Loops},
		"the same without retries": {surged(17, 60, Callers{Timeout: 15, Attempts: 1}), Heals},
		"a slow drain":             {surged(17, 150, Callers{Timeout: 15, Attempts: 1, KeepReading: true}), Heals},
		"too short a timeout":      {surged(8, 8, Callers{Timeout: 1, Attempts: 3}), Fails},
		"too many calls":           {surged(40, 40, sdk), Overloaded},
		"too many to simulate":     {surged(17, 1e9, sdk), Untold},
	} {
		if got := p.Try(c.Scenario).Outcome; got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestEdgesSeparateWhatHealsFromWhatLoops(t *testing.T) {
	const rate = 16
	p := NewPool(h100(), Change{}).Quick()
	surge, stall := p.LargestSurge(rate, 20, sdk).Value, p.LongestStall(rate, sdk).Value
	for times, loops := range map[float64]bool{0.6: false, 1.5: true} {
		stalled := Scenario{Before: rate, Rate: rate, Surge: Surge{Seconds: times * stall, Slowdown: math.Inf(1)}, Callers: sdk}
		if (p.Try(surged(rate, times*surge, sdk)).Outcome == Loops) != loops || (p.Try(stalled).Outcome == Loops) != loops {
			t.Errorf("at %v times a surge of %.1f/s or a stall of %.1f s, loops should be %v", times, surge, stall, loops)
		}
	}
	if largest := p.LargestSurge(5, 20, sdk).Value; !math.IsInf(largest, 1) {
		t.Errorf("every attempt fits, yet the largest surge is %v", largest)
	}
}

func TestEveryFixEndsTheLoop(t *testing.T) {
	p, loop := NewPool(h100(), Change{}).Quick(), surged(16, 60, sdk)
	for _, fix := range p.Fixes(loop, Heals) {
		if fix.Value == 0 || p.likeliest.try(loop.With(fix.Setting, fix.Value), 99).outcome > Heals {
			t.Errorf("%s of %v does not, on a fresh seed", fix.Setting, fix.Value)
		}
	}
}

func TestAnswersAreRepeatableAndScale(t *testing.T) {
	q := Question{Target: Target{FirstToken: 2}, Spare: 1}
	one := Ask(h100(), q, 10, 10, sdk)
	if again := Ask(h100(), q, 10, 10, sdk); !reflect.DeepEqual(one, again) {
		t.Errorf("first %+v, then %+v", one, again)
	}
	q.Replicas = 3
	three := Ask(h100(), q, 10, 30, sdk)
	near(t, "the answer time at the same load for each", three.Answer.Value, one.Answer.Value, 0.05)
	if one.HighestRate.Value != 0 || three.HighestRate.Value > three.Capacity.Value*2/3 || three.HighestRate.Value < three.Capacity.Value/2 || three.Replicas.Value != 3 {
		t.Errorf("with one down, one serves %v and three %v, and 30/s needs %v", one.HighestRate, three.HighestRate, three.Replicas)
	}
}

func TestAnUnknownBatchLimitWidensTheRange(t *testing.T) {
	profile := h100()
	profile.LargestBatch = 8
	told := NewPool(profile, Change{}).Capacity()
	profile.Slots = math.NaN()
	if untold := NewPool(profile, Change{}).Capacity(); untold.Value != told.Value || untold.Low > 0.8*told.Low {
		t.Errorf("%v with the limit, and %v without", told, untold)
	}
}

func BenchmarkQuestion(b *testing.B) {
	for b.Loop() {
		Ask(h100(), Question{Surge: Surge{Rate: 45, Seconds: 20}}, 17, 17, sdk)
	}
}

func BenchmarkSurvey(b *testing.B) {
	for b.Loop() {
		NewPool(h100(), Change{}).Survey(17, sdk)
	}
}

func BenchmarkMargin(b *testing.B) {
	for b.Loop() {
		NewPool(h100(), Change{}).Quick().LargestSurge(17, PlausibleSeconds, sdk)
	}
}

// Twice the capacity for ten minutes leaves ten minutes of work, whether or not anyone gives up.
func TestASurgeThatLeavesLongWaitsIsNotFine(t *testing.T) {
	profile := h100()
	profile.Slots = 16
	pool := NewPool(profile, Change{})
	capacity := pool.Capacity().Value
	s := Scenario{Before: capacity / 2, Rate: capacity / 2, Surge: Surge{Rate: 2 * capacity, Seconds: 600}, Callers: Callers{Timeout: 1800, Attempts: 1}}
	r := pool.Try(s)
	if near(t, "the longest wait", r.LongestWait.Value, 600, 0.2); r.Outcome != Heals || r.FailedShare.Value > 0 {
		t.Errorf("%+v", r)
	}
	if s.Surge.Rate = 0.7 * capacity; pool.Try(s).Outcome != Fine {
		t.Errorf("a surge that fits: %+v", pool.Try(s))
	}
}
