package facts

import (
	"math"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// cache follows whether the prefix cache keeps what callers come back for.
type cache struct {
	kept       float64 // share of prompt tokens that missed when it last had room; zero if that was not seen
	missed     float64 // the same now
	weight     float64 // the times by which the difference raises the load
	lostAt     float64 // when eviction was last not plausible
	unqueued   float64 // share that hit when nobody last waited
	hasEvicted bool    // in this trouble
}

func missShare(span *ledger.Row) float64 {
	return 1 - stats.Or(span.Per(ledger.AdmittedCached, ledger.AdmittedTokens), span.Per(ledger.CachedTokens, ledger.PromptTokens))
}

// hits falls back on the engine's own mean, which is all that vLLM's log has.
func (p *pool) hits(span *ledger.Row) float64 {
	return stats.Or(1-missShare(span), p.Most(metrics.RecentHits))
}

// kvTokens is the size of the pool's KV caches. If no page gives it, the running requests do, but for what they share.
func (p *pool) kvTokens(span *ledger.Row) float64 {
	each := span.Per(ledger.RunningArea, ledger.KVArea) * span.Per(ledger.PromptTokens, ledger.Starts)
	return stats.Or(p.Sum(func(s *books.Server) float64 { return s.Latest.Values[metrics.KVCapacity] }), each*float64(len(p.Usable)))
}

// watchCache tells eviction from prompts that stopped sharing. Idle prefixes go least recently used first, so one survives for
//
//	free KV tokens / tokens computed a second
//
// A session comes back after its pause and its wait, which together are of the order of a stay. Hits that fall
// while prefixes outlive that are the prompts' doing, and become the mark that later ones are held against.
func (p *pool) watchCache() {
	b, c, now := &p.Books, &p.cache, p.Books.Now()
	// A few calls say little, since one long prompt can be most of their tokens.
	span := b.Between(stats.Least(now-b.Scale.Half(), stats.Or(b.When(ledger.Starts, b.Level(ledger.Starts)-tuning.Few), b.Start())), now)
	free := p.kvTokens(&span) * (1 - span.Rate(ledger.KVArea)/float64(len(p.Usable)))
	survives := free / (span.Rate(ledger.Prefilled) + span.Rate(ledger.OutputTokens))
	stay := stats.Ratio(p.held(now), span.Rate(ledger.Offered)) // by Little's law

	if p.Entry[ledger.Waiting] == 0 && !b.Troubled() {
		c.unqueued = p.hits(&span)
	}
	c.missed, c.hasEvicted = missShare(&span), c.hasEvicted && b.Troubled()
	switch {
	case survives > 2*stay && !c.hasEvicted && span.Started() >= tuning.Few/2:
		window := b.Last(b.Scale.Window)
		if missed := max(missShare(&window), 1e-3); !b.Troubled() || missed > c.kept { // in trouble, resends hit too
			c.kept = missed
		}
	case c.kept == 0:
		c.kept = stats.Or(missShare(&b.FirstSeen), 0)
	}
	misses := stats.Share(c.missed*span.Started(), span.Started())
	weight := misses.Map(func(missed float64) float64 {
		spared := p.model.Mix
		spared.Prompt = spared.Prompt.Scale(min(1, c.kept/missed))
		return stats.Or(p.model.Dearer(spared), missed/c.kept)
	})
	much := misses.Low > tuning.Mismatch*c.kept && misses.Value > tuning.Delayed*c.kept && weight.Low > 1+tuning.Slow
	// Long answers evict prefixes too, but such a cache would hold many more sessions than are open.
	crowded := p.held(now)*stats.Around(span.Per(ledger.PromptTokens, ledger.Starts), 1/math.Sqrt(span.Started())).Low > p.kvTokens(&span)/2
	sign := stats.SignOf(survives < stay && crowded && much && c.kept > 0, c.hasEvicted && weight.Value > 1+tuning.Slow && c.missed > tuning.Delayed*c.kept)
	if c.weight, c.hasEvicted = weight.Value, c.hasEvicted || sign == stats.Proven; sign == stats.NoSign || b.Len() < 2 {
		c.lostAt = now
	}
	lasted := sign != stats.NoSign && now-c.lostAt > stay+b.Scale.Half()
	p.signs[metrics.Evicting], p.signs[metrics.Recurring] = sign, stats.SignOf(lasted, sign != stats.NoSign)
}

func (p *pool) describeCache(out *metrics.Pool) {
	b, c, s := &p.Books, &p.cache, &out.Signals
	s[metrics.CacheHitShare], out.UnqueuedHits = stats.Or(s[metrics.CacheHitShare], p.Most(metrics.RecentHits)), c.unqueued
	if out.KeptHits = 1 - c.kept; p.cachesPrompts() {
		s[metrics.EvictedShare] = 0
	}
	if c.hasEvicted {
		s[metrics.EvictedShare] = max(0, c.missed-c.kept)
	}

	// A shared prefix is held once, so what one more request adds to the KV cache is its own. If most
	// of that came from the cache too, the call extends an earlier one, and must be kept between turns.
	span := b.Calm
	if c.hasEvicted || !b.Learnt() && !b.Troubled() {
		span = b.Last(b.Scale.Horizon)
	}
	engines, kv, prompt := float64(len(p.Usable)), p.kvTokens(&span), span.Per(ledger.PromptTokens, ledger.Starts)
	running, used := span.Rate(ledger.RunningArea)/engines, span.Rate(ledger.KVArea)/engines*kv/engines
	own := stats.Or(min(prompt, stats.Ratio(used-prompt, running-1)), used/running)
	if fresh := span.PromptCost() + p.model.Mix.Answer.Value; span.Started() >= tuning.Few && (own > 2*fresh || c.hasEvicted && own > 0) {
		cold := p.model.Mix
		cold.Prompt = stats.Exactly(max(own, cold.Prompt.Value))
		s[metrics.SessionsThatFit], s[metrics.ColdCapacity] = engines+(kv-engines*prompt)/own, s[metrics.Capacity]*p.model.Dearer(cold)
		out.Sessions = forecast.Sessions{Fit: s[metrics.SessionsThatFit], Own: own, Fresh: span.PromptCost(), Rate: b.Calm.Rate(ledger.Starts)}
		if c.hasEvicted {
			out.Sessions.Fresh = c.kept * prompt
		}
	}
}
