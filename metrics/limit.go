package metrics

// A Limit is the resource that keeps waiting requests out of the batch.
type Limit string

// The limits. The zero value means that no request waits or that it cannot be told.
const (
	SlotsLimit    Limit = "slots"
	KVLimit       Limit = "KV cache"
	PrefillLimit  Limit = "prefill"
	BlockedLimit  Limit = "deferred requests"
	ProxyLimit    Limit = "the proxy's connection limit"
	FrontendLimit Limit = "the API server's CPU"
)

// limit names what holds back the engine with the longest queue.
func (p *pool) limit(out *Pool) Limit {
	s := &out.Signals
	if p.frontendSaturated(out) {
		return FrontendLimit
	}
	if out.Queue.Standing == 0 && !out.Queue.Backlog {
		return ""
	}
	if s[ProxyQueueDepth] > 0 && s[QueueDepth] <= s[BatchSize]/4 {
		return ProxyLimit
	}
	worst := -1
	for i := range out.Engines {
		if depth := out.Engines[i].Signals[QueueDepth]; depth > 0 && (worst < 0 || depth > out.Engines[worst].Signals[QueueDepth]) {
			worst = i
		}
	}
	if worst < 0 {
		return ""
	}

	server, engine := p.servers[worst], &out.Engines[worst].Signals
	recent := server.ledger.last(min(p.scale.part(0.5), out.Queue.Standing.Seconds()))
	batch, kv := firstKnown(recent.rate(runningArea), engine[BatchSize]), firstKnown(recent.rate(kvArea), engine[KVShare])
	switch {
	case engine[DeferredDepth] > engine[QueueDepth]/2:
		return BlockedLimit
	case kvExhausted(kv, batch), recent.count(Preemptions) >= 2:
		return KVLimit
	case batch >= nearlyFull*engine[Slots]:
		return SlotsLimit
	case Known(kv) && batch > 0 && server.slots.settled() && recent.seconds >= p.scale.part(0.5)*0.99:
		return PrefillLimit // slots and KV are free, so the step's token budget is what is left
	}
	return ""
}

// frontendSaturated reports whether requests spend most of their time to a
// first token before the scheduler, while the tokenising process uses its one core.
func (p *pool) frontendSaturated(out *Pool) bool {
	w := p.ledger.last(p.scale.window)
	before := w.mean(FirstTokenTime) - w.mean(QueueTime) - w.mean(PrefillTime)
	if out.Queue.Aftermath || !(before > max(w.mean(FirstTokenTime)/2, p.scale.service/4)) {
		return false
	}
	for i := range out.Engines {
		if out.Engines[i].Signals[FrontendCPU] >= 0.9 {
			return true
		}
	}
	return false
}
