package retry

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A PrefixCache is the witness of clients' retries. An SDK's retry looks like a
// new call to every proxy and engine, but it sends the same prompt again, and
// the cache shows that in two ways.
//
// The fingerprint is specific. A resent prompt computes only its last, partial
// block: 1 to block-size tokens, evenly spread. A prompt with anything new in it
// seldom computes so few. But it covers only requests that finish.
//
// The cost of a start covers every request, but shared prefixes and multi-turn
// chat lower it too. So starts must be cheaper than every group that is known
// to hold no resends.
type PrefixCache struct {
	*ledger.Books
	Block    float64 // tokens
	Room     float64 // tokens that the smallest cache can keep for a resend; may be unknown
	Replicas float64
	Censored bool    // callers are timing out
	Timeout  float64 // theirs; may be unknown
}

// Witness reads the cache.
func (c PrefixCache) Witness() Witness {
	if !(c.Lifetime[ledger.CachedTokens] > 0) {
		return Witness{Share: stats.Absent()}
	}
	head := c.When(ledger.Offered, c.Level(ledger.Served))
	usual, others := c.firstTries()

	// Behind a long queue, one window of starts is a few seconds of arrivals, whose
	// mix of first tries and retries swings with the trigger's echoes. A longer span
	// is steadier, but a window proves a rise sooner.
	window := c.Last(c.Scale.Window)
	longer := c.Last(c.Scale.Window * stats.Clamp(stats.Or(2.5*tuning.Few/window.Count(ledger.Starts), 1), 1, 3))
	share := c.resent(&longer, usual, others)
	if latest := c.resent(&window, usual, others); latest.Low > share.Low {
		share = latest
	}
	return Witness{metrics.ClientRetries, share, func(from, to float64) float64 {
		// First come, first served: find when these arrivals left the queue.
		starts := c.Between(c.When(ledger.Served, c.At(ledger.Offered, from)), c.When(ledger.Served, c.At(ledger.Offered, to)))
		mark, _ := c.fingerprint(&starts)
		return stats.Or(c.byCost(&starts, usual).Value, mark.Value)
	}, head}
}

// resent is the share of a span's starts that were resends.
func (c PrefixCache) resent(span *ledger.Row, usual group, others [2]group) stats.Estimate {
	share := c.byCost(span, usual)
	for _, group := range others {
		if group.requests >= tuning.Few/4 {
			share.Low = min(share.Low, c.byCost(span, group).Low)
		} else if !c.Learnt() {
			share.Low = 0
		}
	}
	current := span.Rate(ledger.RunningArea) < span.Ended()/2 // most of the span's finishers also started in it
	switch mark, even := c.fingerprint(span); {
	case !even:
		share.Low = 0 // a few popular prompts
	case !c.Censored && current && mark.High-mark.Low < 2*tuning.Repeats, !share.Known():
		share = mark // every request finishes, so it has the last word
	case mark.Low > share.Low:
		share.Low, share.Value = mark.Low, max(share.Value, mark.Low)
	}
	if !c.Learnt() && !(span.Count(ledger.SmallPrefills) >= tuning.Few/2 && span.Count(ledger.TinyPrefills) > 1) {
		share.Low = 0 // with no calm to compare with, it takes enough fingerprints to see that they are even
	}
	share.High = min(1, stats.Or(share.High/c.seen(span), 1))
	return share
}

// seen is the share of resends that would show. The first try must have been
// prefilled, on the same replica, and not evicted since by the prompts that came after it.
func (c PrefixCache) seen(span *ledger.Row) float64 {
	patience := stats.Or(c.Timeout, stats.Ratio(span.Held()*span[ledger.Seconds], span.Ended()))
	if span.Rate(ledger.Arrived)/c.Replicas*patience*span.PromptCost() > c.Room || !c.Learnt() {
		return 0
	}
	return stats.Or(1-span.Unstarted()/span.Ended(), 1) / c.Replicas
}

// A group is some requests' mean tokens.
type group struct{ computed, prompt, requests float64 }

func starts(span *ledger.Row) group {
	return group{span.PromptCost(), span.Per(ledger.PromptTokens, ledger.Starts), span.Count(ledger.Starts)}
}

// plainFinishers is a span's finishers, less those with the fingerprint.
func (c PrefixCache) plainFinishers(span *ledger.Row) group {
	resends := span[ledger.SmallPrefills] / c.coverage()
	firsts := span[ledger.ComputedSize.Count()] - resends
	return group{stats.Ratio(span[ledger.ComputedSize]-resends*c.resendCost(), firsts), span.Mean(ledger.PromptSize), firsts}
}

// firstTries gives the best guess at what a first try costs, and the other
// groups of first tries. A new mix of prompts shows at the onset and among the
// finishers; resends do not.
func (c PrefixCache) firstTries() (usual group, others [2]group) {
	lately := c.Between(max(c.Now()-4*c.Scale.Window, stats.Or(c.TroubledAt, c.Now())), c.Now())
	finishers := c.plainFinishers(&lately)
	if !c.Learnt() {
		usual = group{c.FirstSeen.Mean(ledger.ComputedSize), c.FirstSeen.Mean(ledger.PromptSize), c.FirstSeen[ledger.ComputedSize.Count()]}
		return usual, [2]group{finishers, finishers}
	}
	// First tries grow dearer when failing conversations stop getting follow-ups.
	// Popular prompts are among the usual ones but look like resends, so compare without them.
	usual = starts(&c.Calm)
	if growth := finishers.computed / c.plainFinishers(&c.Calm).computed; stats.Around(growth, 1/math.Sqrt(finishers.requests)/2).Exceeds(stats.Exactly(1)) {
		usual.computed, usual.prompt = usual.computed*growth, finishers.prompt
	}
	return usual, [2]group{starts(&c.Onset), finishers}
}

// byCost is the share of a span's starts that were resends, if first tries cost what a group's did:
//
//	share = (first try's − now) / (first try's − a resend's)
//
// in tokens computed for each start, and again for each prompt token. Shorter
// prompts fool the first and longer conversations the second, so only the lesser
// is proven. Costs vary most when prompts are either cached whole or not at all:
// their relative variance is then hits / misses, on top of that of the lengths.
func (c PrefixCache) byCost(span *ledger.Row, first group) stats.Estimate {
	now, resend := starts(span), c.resendCost()
	if !(first.computed > 2*resend) {
		return stats.Estimate{Value: math.NaN(), High: 1}
	}
	shareIf := func(cost float64) float64 { return stats.Clamp((cost-now.computed)/(cost-resend), 0, 1) }
	share := min(shareIf(first.computed), shareIf(first.computed*now.prompt/first.prompt))
	firsts, variance := max(1-share, tuning.Failing), max(1, first.prompt/first.computed-0.5)
	err := tuning.Z * math.Sqrt(variance*(firsts/now.requests+firsts*firsts/first.requests))
	return stats.Estimate{Value: share, Low: max(0, share-err), High: min(1, share+err)}
}

// fingerprint is the share of a span's finishers that were resends. It is not
// even if there are many small prefills, but they do not spread over the block
// as resends do: a few popular prompts, or short follow-ups.
func (c PrefixCache) fingerprint(span *ledger.Row) (share stats.Estimate, even bool) {
	usual := &c.Calm
	if !c.Learnt() {
		usual = &c.FirstSeen // an upper bound, since it holds the incident so far
	}
	finishes := ledger.ComputedSize.Count()
	n, small := span.Count(finishes), span.Count(ledger.SmallPrefills)
	before := stats.Share(usual[ledger.SmallPrefills], usual[finishes])
	now := stats.Share(small, n)
	beyond := func(now, before float64) float64 {
		return stats.Clamp(stats.Ratio(now-before, c.coverage()-before), 0, 1)
	}
	share = stats.Estimate{Value: beyond(now.Value, before.Value), Low: beyond(now.Low, before.High), High: beyond(now.High, before.Value)}

	firsts := n * (1 - share.Value)
	tiny := stats.Share(span.Count(ledger.TinyPrefills)-firsts*usual.Per(ledger.TinyPrefills, finishes), small-firsts*before.Value)
	return share, !now.Exceeds(before) || !tiny.Differs(stats.Around(ledger.TinyPrefill/min(c.Block, ledger.SmallPrefill), tuning.ModelError))
}

// resendCost is the mean tokens that a resend computes.
func (c PrefixCache) resendCost() float64 { return (c.Block + 1) / 2 }

// coverage is the part of resends that leave the fingerprint.
func (c PrefixCache) coverage() float64 { return min(1, ledger.SmallPrefill/c.Block) }
