package recipes

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"stormtop/metrics"
)

// A simulation is a continuous-batching engine with open-loop clients, as
// vLLM's Python front end would report it. It makes incidents at scales that
// would take the lab hours. A step takes a + b x sequences + c x prefill tokens
// + d x context tokens, and prefill is chunked. Times are in service times at a
// batch of slots, so that one scenario fits every speed; zero values give 16
// slots and answers of 3 s.
type simulation struct {
	seed     uint64
	slots    int
	roomy    bool    // the batch has no limit, and most of a step grows with it
	service  float64 // seconds
	interval float64 // seconds
	spread   float64 // of the logarithm of answer lengths
	length   float64 // of the run
	watched  float64 // from this time on

	load     stages // calls over capacity
	speed    stages // of steps
	answers  stages // their length, relative to the first
	chat     stages // share of calls that add a short turn to a cached prompt
	timeout  float64
	attempts int
	leaky    bool    // a timed-out attempt stays open
	byProxy  bool    // a proxy, whose page is watched, does the retrying
	cache    float64 // service times of prompts at capacity that it remembers; zero is all
}

// stages are pairs of a time and the value from then on.
type stages [][2]float64

func (s stages) at(t, otherwise float64) float64 {
	for _, stage := range s {
		if stage[0] <= t {
			otherwise = stage[1]
		}
	}
	return otherwise
}

type simulatedCall struct {
	tokens, prompt, unseen float64 // unseen is the part of the prompt that is not cached
	cachedAt               float64 // the engine's count of computed tokens when it last saw this prompt
	tries                  int
}

type simulatedRequest struct {
	call                           *simulatedCall
	arrived, started               float64
	generated, computed, toPrefill float64
	timedOut, ended, hasStarted    bool
}

const (
	simulatedAnswer = 64 // tokens
	simulatedBlock  = 16
	simulatedPrompt = 280 // tokens, of which 40 are a shared prefix
)

var (
	epoch        = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	latencyEdges = []float64{0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680, math.Inf(1)}
	gapEdges     = []float64{0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, math.Inf(1)}
	httpEdges    = []float64{0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 7.5, 10, 30, 60, math.Inf(1)}
	tokenEdges   = []float64{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, math.Inf(1)}
)

type simulator struct {
	simulation
	random                    *rand.Rand
	now                       float64 // seconds
	waiting, batch            []*simulatedRequest
	open                      []*simulatedRequest // in order of arrival, and so of timeout
	engine                    metrics.Server
	proxy                     metrics.Values
	waitingRequests, computed float64
}

func (s simulation) withDefaults() simulation {
	s.slots, s.service, s.interval = cmp.Or(s.slots, 16), cmp.Or(s.service, 3), cmp.Or(s.interval, 1)
	s.spread, s.length, s.attempts = cmp.Or(s.spread, 0.35), cmp.Or(s.length, 60), max(1, s.attempts)
	return s
}

// fixedShare is the part of a step, at a batch of slots, that does not grow with the batch.
func (s simulation) fixedShare() float64 {
	if s.roomy {
		return 0.25
	}
	return 0.7
}

func (s simulation) capacity() float64 {
	if s.roomy {
		return float64(s.slots) / s.service / (1 - s.fixedShare())
	}
	return float64(s.slots) / s.service
}

// stepTime gives half of what grows with the batch to prefill, and most of the rest to context.
func (m *simulator) stepTime(prefill float64) float64 {
	load := 0.1*float64(len(m.batch)) + 0.5*prefill*simulatedAnswer/(simulatedPrompt-32) + 0.4*m.context()/(simulatedPrompt+simulatedAnswer/2)
	return m.service / simulatedAnswer * (m.fixedShare() + (1-m.fixedShare())*load/float64(m.slots)) / m.speed.at(m.turns(), 1)
}

func (m *simulator) context() (tokens float64) {
	for _, r := range m.batch {
		tokens += r.call.prompt + r.generated
	}
	return tokens
}

// rounds runs the simulation.
func (s simulation) rounds() (rounds []metrics.Round) {
	s = s.withDefaults()
	m := newSimulator(s)
	nextCall, nextScrape := m.random.ExpFloat64(), s.watched*s.service
	for m.now < s.length*s.service {
		if m.now >= nextScrape {
			rounds = append(rounds, m.scrape())
			nextScrape += s.interval
		}
		step := m.stepTime(m.schedule())
		m.now += step
		for nextCall -= step * s.load.at(m.turns(), 0) * s.capacity(); nextCall < 0; nextCall += m.random.ExpFloat64() {
			m.call()
		}
		m.decode(step)
		m.timeOut()
	}
	return rounds
}

func newSimulator(s simulation) *simulator {
	m := &simulator{simulation: s, random: rand.New(rand.NewPCG(s.seed, 0)), proxy: metrics.NoValues()}
	m.engine = metrics.Server{Model: "model", Values: metrics.NoValues()}
	for _, role := range []metrics.Role{
		metrics.Responses, metrics.Starts, metrics.Finishes, metrics.Aborts, metrics.FinishedCalls, metrics.Refusals,
		metrics.OutputTokens, metrics.PromptTokens, metrics.CachedTokens, metrics.ResponseSeconds, metrics.Preemptions,
		metrics.Steps, metrics.AdmittedTokens, metrics.AdmittedCached,
	} {
		m.engine.Values[role] = 0
	}
	for _, role := range []metrics.Role{metrics.Calls, metrics.Attempts, metrics.Successes, metrics.Failures, metrics.InFlight, metrics.Waiting} {
		m.proxy[role] = 0
	}
	m.engine.Stays = metrics.Histogram{Bounds: httpEdges, Counts: make([]float64, len(httpEdges))}
	for d := range m.engine.Histograms {
		edges := latencyEdges
		switch d := metrics.Distribution(d); {
		case d == metrics.TokenGap:
			edges = gapEdges
		case d >= metrics.PromptSize:
			edges = tokenEdges
		}
		m.engine.Histograms[d] = metrics.Histogram{Bounds: edges, Counts: make([]float64, len(edges))}
	}
	return m
}

func (m *simulator) turns() float64 { return m.now / m.service }

func (m *simulator) observe(d metrics.Distribution, value, times float64) {
	observeInto(&m.engine.Histograms[d], value, times)
}

func observeInto(h *metrics.Histogram, value, times float64) {
	h.Sum += value * times
	for i, _ := slices.BinarySearch(h.Bounds, value); i < len(h.Counts); i++ {
		h.Counts[i] += times
	}
}

func (m *simulator) around(mean float64) float64 {
	return math.Ceil(mean*math.Exp(m.spread*(m.random.NormFloat64()-m.spread/2)) - 0.5)
}

func (m *simulator) call() {
	c := &simulatedCall{tokens: max(2, m.around(simulatedAnswer*m.answers.at(m.turns(), 1))), prompt: 60 + m.around(220)}
	c.unseen = c.prompt - 40
	if m.random.Float64() < m.chat.at(m.turns(), 0) {
		c.unseen, c.prompt = 12+float64(m.random.IntN(40)), 2*c.prompt
	}
	m.proxy[metrics.Calls]++
	m.proxy[metrics.InFlight]++
	m.try(c)
}

func (m *simulator) try(c *simulatedCall) {
	c.tries++
	r := &simulatedRequest{call: c, arrived: m.now}
	m.waiting, m.open = append(m.waiting, r), append(m.open, r)
	m.waitingRequests++
	m.proxy[metrics.Attempts]++
}

// schedule spends a step's budget of prefill tokens, on the batch first, and returns what it spent.
func (m *simulator) schedule() (spent float64) {
	budget := simulatedPrompt * max(2, float64(m.slots)/8)
	for i := 0; spent < budget && (i < len(m.batch) || m.admit()); i++ {
		chunk := min(m.batch[i].toPrefill, budget-spent)
		m.batch[i].toPrefill -= chunk
		spent += chunk
	}
	m.computed += spent
	return spent
}

func (m *simulator) admit() bool {
	for len(m.waiting) > 0 && m.waiting[0].ended {
		m.waiting = m.waiting[1:]
	}
	if len(m.waiting) == 0 || len(m.batch) >= m.slots && !m.roomy {
		return false
	}
	r := m.waiting[0]
	if m.cache > 0 && m.computed-r.call.cachedAt > m.cache*m.service*m.capacity()*simulatedPrompt && r.call.tries > 1 {
		r.call.unseen = r.call.prompt - 40
	}
	r.started, r.hasStarted = m.now, true
	r.computed = min(r.call.prompt, r.call.unseen+1+float64(m.random.IntN(simulatedBlock)))
	r.toPrefill, r.call.unseen, r.call.cachedAt = r.computed, 0, m.computed
	m.waiting, m.batch = m.waiting[1:], append(m.batch, r)
	m.waitingRequests--
	m.engine.Values[metrics.AdmittedTokens] += r.call.prompt
	m.engine.Values[metrics.AdmittedCached] += r.call.prompt - r.computed
	return true
}

func (m *simulator) decode(step float64) {
	decoded := 0.0
	for _, r := range m.batch {
		switch {
		case r.toPrefill > 0:
			continue
		case r.generated > 0:
			decoded++
		default:
			m.engine.Values[metrics.Starts]++
			m.engine.Values[metrics.PromptTokens] += r.call.prompt
			m.engine.Values[metrics.CachedTokens] += r.call.prompt - r.computed
			m.observe(metrics.FirstTokenTime, m.now-r.arrived, 1)
		}
		m.engine.Values[metrics.OutputTokens]++
		if r.generated++; r.generated < r.call.tokens {
			continue
		}
		m.end(r)
		m.engine.Values[metrics.Finishes]++
		m.engine.Values[metrics.FinishedCalls]++
		m.observe(metrics.RequestTime, m.now-r.arrived, 1)
		m.observe(metrics.QueueTime, r.started-r.arrived, 1)
		m.observe(metrics.OutputSize, r.generated, 1)
		m.observe(metrics.PromptSize, r.call.prompt, 1)
		m.observe(metrics.ComputedPromptSize, r.computed, 1)
		if !r.timedOut {
			m.answer(metrics.Successes)
		}
	}
	m.observe(metrics.TokenGap, step, decoded)
	m.engine.Values[metrics.Steps] += min(1, float64(len(m.batch)))
}

func (m *simulator) end(r *simulatedRequest) {
	r.ended = true
	m.engine.Values[metrics.Responses]++
	m.engine.Values[metrics.ResponseSeconds] += m.now - r.arrived
	observeInto(&m.engine.Stays, m.now-r.arrived, 1)
	if !r.hasStarted {
		m.waitingRequests--
	}
}

func (m *simulator) answer(outcome metrics.Role) {
	m.proxy[outcome]++
	m.proxy[metrics.InFlight]--
}

func (m *simulator) timeOut() {
	for ; m.timeout > 0 && len(m.open) > 0 && m.now-m.open[0].arrived >= m.timeout*m.service; m.open = m.open[1:] {
		r := m.open[0]
		if r.ended {
			continue
		}
		if r.timedOut = true; !m.leaky {
			m.end(r)
		}
		if r.call.tries < m.attempts {
			m.try(r.call)
		} else {
			m.answer(metrics.Failures)
		}
	}
	m.batch = slices.DeleteFunc(m.batch, func(r *simulatedRequest) bool { return r.ended })
}

func (m *simulator) scrape() metrics.Round {
	server := m.engine
	server.Values[metrics.Waiting], server.Values[metrics.Running] = m.waitingRequests, float64(len(m.batch))
	// The cache is never the limit, and what running requests leave of it remembers prompts.
	size := 200 * float64(m.slots) * simulatedPrompt
	server.Values[metrics.KVUsage], server.Values[metrics.BlockSize] = m.context()/size, simulatedBlock
	if m.cache > 0 {
		server.Values[metrics.KVCapacity] = m.cache * m.service * m.capacity() * simulatedPrompt
	}
	server.Stays.Counts = slices.Clone(server.Stays.Counts)
	for d := range server.Histograms {
		server.Histograms[d].Counts = slices.Clone(server.Histograms[d].Counts)
	}
	round := metrics.Round{Time: epoch.Add(inSeconds(m.now)), Interval: inSeconds(m.interval)}
	round.Readings = []metrics.Reading{{Target: "http://engine:8000", Time: round.Time, Product: "vLLM", Servers: []metrics.Server{server}}}
	if m.byProxy {
		route := metrics.Route{Name: "llm", Values: m.proxy}
		round.Readings = append(round.Readings, metrics.Reading{Target: "http://proxy:9901", Time: round.Time, Product: "Envoy", Routes: []metrics.Route{route}})
	}
	return round
}

func inSeconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// A course is the snapshots of one run.
type course []*Snapshot

func watch(hints metrics.Hints, rounds []metrics.Round) (c course) {
	monitor := NewMonitor(hints)
	for _, round := range rounds {
		c = append(c, monitor.Step(round))
	}
	return c
}

func (c course) story() *Story {
	var n Narrator
	for _, s := range c {
		n.Add(s)
	}
	return n.Story()
}

func (c course) last() *Snapshot { return c[len(c)-1] }

// firstWith is the seconds from the epoch at which any of the findings is first active, or +Inf.
func (c course) firstWith(ids ...string) float64 {
	for _, s := range c {
		if slices.ContainsFunc(s.Findings, func(f Finding) bool { return slices.Contains(ids, f.ID) }) {
			return s.Time.Sub(epoch).Seconds()
		}
	}
	return math.Inf(1)
}

func (c course) ever(ids ...string) bool { return !math.IsInf(c.firstWith(ids...), 1) }
