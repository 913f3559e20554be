package metrics

import "time"

// A pool is the state behind a Pool: its servers' ledgers summed, and the
// estimators that need memory.
type pool struct {
	name    string
	servers []*server
	front   front
	hints   Hints
	scale   scale
	ledger  ledger

	lifetime, firstSeen row // the servers' own totals, now and when we began to look
	quirks              Quirks
	blockSize           float64
	proxyQueue          float64 // in engine requests

	baseline baseline
	queue    queueJudge
	answers  answerGauge
	retries  retryJudge
	timeout  float64 // the callers', in seconds
	slowAt   float64 // when steps were last not known to run at their usual speed
	merged   Histogram
}

func newPool(name string, interval float64) *pool {
	return &pool{
		name: name, front: newFront(), scale: newScale(interval, Unknown(), Unknown(), Unknown()),
		baseline: newBaseline(), queue: newQueueJudge(), timeout: Unknown(),
	}
}

// step enters what the servers reported in this round, and describes the pool.
func (p *pool) step(interval float64, hints Hints) Pool {
	p.hints = hints
	out := Pool{Name: p.name, Proxy: p.front.product(), Signals: NoSignals(), Engines: make([]Engine, len(p.servers))}
	usable := p.enter(interval)
	for i, s := range p.servers {
		out.Engines[i], out.Product = s.describe(p.scale, hints), s.source.Product
	}
	p.setQuantiles(&out)
	out.Judged, out.Usual = duration(p.scale.window), p.baseline.usual(1)
	out.Retries = Retries{Ratio: Unknown(), Demand: Unknown()}
	if usable {
		p.estimate(&out)
		out.Blind = p.blindSpots(&out)
	} else {
		p.front.setCallsAlone(&out.Signals, p.scale)
	}
	return out
}

// enter adds the round to the pool's ledger, and reports whether any server is usable.
func (p *pool) enter(interval float64) bool {
	var change row
	p.lifetime, p.quirks, p.blockSize = row{}, 0, Unknown()
	now, usable := Unknown(), false
	for _, s := range p.servers {
		reported := s.reported
		if s.reported = false; !s.usable() {
			continue
		}
		usable, p.quirks, p.blockSize = true, p.quirks|s.latest.Quirks, most(p.blockSize, s.latest.Values[BlockSize])
		for column, value := range s.lastChange {
			p.lifetime[column] += s.lifetime[column]
			// What a server did while the pool went on without it would be a spike.
			if reported && !s.leftOut || isLevel(Role(column)) || !Known(value) {
				change[column] += value
			}
		}
		if reported {
			now = most(now, s.ledger.now())
		}
	}
	gap := now - p.ledger.now()
	if p.scale.breaks(gap) || Known(now) && p.allStartedAgain() {
		p.ledger.clear()
		p.queue, p.retries = newQueueJudge(), retryJudge{}
	}
	if !Known(now) || gap <= 0 {
		return usable && !p.ledger.empty()
	}

	for _, s := range p.servers {
		s.leftOut = !s.usable()
	}

	n := samplesPerCall(p.ledger.last(2*p.scale.window), &p.lifetime)
	proxyQueue := n * firstKnown(p.front.waiting((change[Waiting]+change[Running])/n, p.queue.Queue), 0)
	change[queued] = change[Waiting] + proxyQueue
	if p.ledger.empty() {
		p.firstSeen, p.proxyQueue, gap = p.lifetime, proxyQueue, 0
	}
	change[offered] = change[arrived] + proxyQueue - p.proxyQueue
	change[served] = p.ledger.totals[offered] + change[offered] - change[queued] - p.ledger.totals[served]
	p.proxyQueue = proxyQueue

	p.scale = newScale(interval, p.serviceTime(), p.ledger.last(p.scale.window).rate(arrived), p.retryHorizon())
	p.ledger.add(now, &change, p.scale.horizon)
	p.queue.judge(&p.ledger, p.scale, p.baseline.abandonShare())
	p.baseline.observe(&p.ledger, &change, gap, p.queue.Queue, p.scale)
	return true
}

// allStartedAgain reports whether no server's ledger reaches back before this round.
func (p *pool) allStartedAgain() bool {
	for _, s := range p.servers {
		if s.usable() && len(s.ledger.entries) > 1 {
			return false
		}
	}
	return true
}

func (p *pool) serviceTime() float64 {
	if p.baseline.learnt() {
		return serviceTime(&p.baseline.calm)
	}
	lately := p.ledger.last(p.scale.horizon).changes()
	if !(lately[Finishes] >= fewRequests/2) {
		return serviceTime(&p.lifetime)
	}
	return firstKnown(serviceTime(&p.lifetime), serviceTime(&lately))
}

func (p *pool) estimate(out *Pool) {
	s, shown := &out.Signals, p.ledger.last(p.scale.shown)
	n := samplesPerCall(p.ledger.last(2*p.scale.window), &p.lifetime)
	out.Window, out.Queue, out.Usual = duration(shown.seconds).Round(time.Millisecond), p.queue.Queue, p.baseline.usual(n)

	s.setFlows(shown, n)
	stalled := p.sumEngines(out)
	s[QueueGrowth] = ratio(shown.change(queued), shown.seconds)
	s[FirstTokenP95] = out.Quantiles[FirstTokenTime].P95
	s[ServiceTime] = p.serviceTime()

	if !stalled {
		p.front.checkCoverage(p, n)
	}
	s[ProxyQueueDepth] = p.front.waiting((s[QueueDepth]+s[BatchSize])/n, p.queue.Queue)
	if !(s[Slowdown] <= slowStep) {
		p.slowAt = p.ledger.now()
	}
	out.Limit = p.limit(out)
	p.setCapacity(out)
	p.inferTimeout(n)
	s[CallerTimeout] = p.timeout
	p.retries.judge(p, out)
	p.retries.judgeDemand(p, out)
	out.Retries = p.retries.Retries
	p.setOutcomes(out)
	if stalled {
		p.carryForward(out)
	}
	s[TotalQueueDepth] = s[QueueDepth] + n*firstKnown(s[ProxyQueueDepth], 0)
	s.dropInfinite()
}

// sumEngines sets the signals that are sums or extremes of the engines', and
// reports whether every engine is stalled.
func (p *pool) sumEngines(out *Pool) (stalled bool) {
	s := &out.Signals
	summed := [...]Signal{QueueDepth, DeferredDepth, BatchSize, KVTokens}
	for _, signal := range summed {
		s[signal] = 0
	}
	s[FrontendCPU], stalled = Unknown(), true
	for i, server := range p.servers {
		if !server.usable() {
			continue
		}
		engine := &out.Engines[i]
		for _, signal := range summed {
			s[signal] += engine.Signals[signal]
		}
		for _, signal := range [...]Signal{KVShare, Slowdown, FrontendCPU} {
			s[signal] = most(s[signal], engine.Signals[signal])
		}
		stalled = stalled && engine.Silence.Stalled()
	}
	return stalled
}

// carryForward replaces what frozen gauges make of arrivals and the queue with
// an independent count: the engines' own, or else the proxy's attempts.
func (p *pool) carryForward(out *Pool) {
	s := &out.Signals
	arrivals, silence := 0.0, 0.0
	for i := range out.Engines {
		arrivals += out.Engines[i].Signals[ArrivalRate]
		silence = max(silence, out.Engines[i].Silence.For.Seconds())
	}
	if w := p.paired(silence); !Known(arrivals) && p.front.covers() && Known(w.proxy(Attempts)) {
		letIn := s[SamplesPerCall] * w.proxy(Attempts)
		arrivals = ratio(letIn, w.engine.seconds)
		s[QueueDepth] = max(0, s[QueueDepth]+letIn-w.engine.count(abandoned))
	}
	s[ArrivalRate], s[AdmissionGap] = arrivals, arrivals
	if !Known(arrivals) {
		s[QueueDepth] = Unknown()
	}
	if !p.front.covers() {
		s[CallRate] = arrivals / s[SamplesPerCall]
	}
	for _, signal := range [...]Signal{QueueWait, ExpectedQueue, QueueGrowth, ExecutionsPerCall, LostBeforeEngine, RefusalRate, Capacity, CapacityLow, CapacityHigh} {
		s[signal] = Unknown()
	}
}

func (p *pool) setQuantiles(out *Pool) {
	for d := range distributionCount {
		p.merged = Histogram{Counts: p.merged.Counts[:0]}
		for _, s := range p.servers {
			if s.usable() {
				s.recent.mergeInto(&p.merged, d)
			}
		}
		out.Quantiles[d] = p.merged.quantiles()
	}
}
