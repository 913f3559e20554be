package books

import (
	"slices"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A pairing is a pool's place in a pair.
type pairing struct {
	model string
	Side  metrics.Side
	Other *Pool // nil unless both sides are watched

	OwnQueueSince float64 // since when more than a few have waited for this side itself
	LimitedAt     float64 // when it was last what held calls back
}

// unansweredHere is unansweredSince for one side. Calls go to prefill first, so if
// neither side shows the calls that the proxy holds, and prefill is idle too, they are stuck there.
func (p *Pool) unansweredHere() float64 {
	if p.Other == nil {
		return p.unansweredSince(p.idleSince())
	}
	onBoth := p.unansweredSince(max(p.idleSince(), p.Other.idleSince()))
	switch {
	case p.Side == metrics.PrefillSide:
		if stats.Known(onBoth) {
			p.LimitedAt = p.Books.Now()
		}
		return onBoth
	case stats.Known(onBoth) && !p.Silent():
		p.Other.LimitedAt = p.Books.Now()
		return metrics.Unknown()
	}
	return p.unansweredSince(p.idleSince())
}

// Released is the calls that reached the decode side between two times, beyond those that came meanwhile.
func (p *Pool) Released(from, to float64) float64 {
	if p.Side != metrics.DecodeSide || p.Other == nil || stats.Known(p.Awaiting()) {
		return 0
	}
	b := &p.Other.Books
	return stats.Or(max(0, -b.Change(ledger.Waiting, from, to)-b.Change(ledger.Running, from, to))/b.Samples, 0)
}

// Silent reports whether an engine is halfway to being called stalled.
func (p *Pool) Silent() bool {
	return slices.ContainsFunc(p.Usable, func(s *Server) bool {
		return s.Watchdog.Silent && s.Ledger.Now()-s.Watchdog.SilentSince > tuning.LongestPause/2
	})
}

// Awaiting is the requests that wait for the other side.
func (p *Pool) Awaiting() float64 {
	return p.Sum(func(s *Server) float64 { return s.Latest.Values[metrics.Awaiting] })
}

// OwnQueueStands reports whether requests have long waited for this side itself.
func (p *Pool) OwnQueueStands() bool { return p.Books.Now()-p.OwnQueueSince >= p.Books.Scale.Half() }

// PinnedByDecode reports whether a prefill side's KV cache is full of prompts that decode has yet to fetch.
func (p *Pool) PinnedByDecode() bool {
	return p.Other != nil && p.Other.OwnQueueStands() && !stats.Known(p.Awaiting()) && p.Most(metrics.KVUsage) >= tuning.Busy
}

// FacesCallers reports whether calls are counted on this pool. A pair counts
// them once: on the decode side, unless prefill alone is where they are held up.
func (p *Pool) FacesCallers() bool {
	if p.Other == nil {
		return true
	}
	if p.Side == metrics.DecodeSide {
		return !p.Other.FacesCallers()
	}
	limits := func(p *Pool) bool {
		return len(p.Usable) == 0 && p.Books.Len() > 0 || p.Books.Now()-p.LimitedAt <= (1+tuning.Hold)*p.Books.Scale.Window
	}
	return limits(p) && !limits(p.Other)
}

// heldByOtherSide is the calls that are open on the other side, where a proxy counts them as in flight too.
func (p *Pool) heldByOtherSide() float64 {
	if p.Other == nil {
		return 0
	}
	b := &p.Other.Books
	return stats.Or((b.Level(ledger.Waiting)+b.Level(ledger.Running))/b.Samples, 0)
}

// poolFor is the pool of a model's engines. The decode side, where calls get their answers, has the model's name.
func (k *Keeper) poolFor(model string, prefills bool) *Pool {
	name := model
	if prefills {
		name += " (" + string(metrics.PrefillSide) + ")"
	}
	p := k.poolNamed(name)
	p.model = model
	return p
}

// pairUp moves the engines that only prefill to their own pool, and ties the two sides together.
func (k *Keeper) pairUp() {
	for _, p := range slices.Clone(k.Pools) {
		for _, s := range slices.Clone(p.Servers) {
			if prefills := s.Pool.onlyPrefills(s); prefills != (p.Name != p.model) {
				k.move(s, k.poolFor(p.model, prefills))
			}
		}
	}
	k.Pools = slices.DeleteFunc(k.Pools, func(p *Pool) bool { return len(p.Servers) == 0 })
	for _, p := range k.Pools {
		if p.Side, p.Other = "", nil; slices.ContainsFunc(p.Servers, func(s *Server) bool { return s.Latest.Side == metrics.DecodeSide }) {
			p.Side = metrics.DecodeSide
		}
	}
	for _, p := range k.Pools {
		if p.Name == p.model {
			continue
		}
		p.Side = metrics.PrefillSide
		if at := slices.IndexFunc(k.Pools, func(d *Pool) bool { return d.Name == p.model }); at >= 0 {
			p.Other = k.Pools[at]
			p.Other.Side, p.Other.Other = metrics.DecodeSide, p
		}
	}
}

// move starts the books of the pool that the server leaves again, since they hold its work.
// A pair keeps them: a newcomer is told by its first few answers.
func (k *Keeper) move(s *Server, to *Pool) {
	from := s.Pool
	from.Servers = slices.DeleteFunc(from.Servers, func(o *Server) bool { return o == s })
	if from.Other == nil {
		fresh := newPool(from.Name, k.interval)
		fresh.model, fresh.Servers = from.model, from.Servers
		for _, s := range fresh.Servers {
			s.Pool = fresh
		}
		k.Pools[slices.Index(k.Pools, from)] = fresh
	}
	s.Pool, to.Servers = to, append(to.Servers, s)
}

// onlyPrefills tells a prefill engine that does not say so. It is asked for one
// token, beside engines that write whole answers from prompts computed elsewhere.
func (p *Pool) onlyPrefills(s *Server) bool {
	if s.Latest.Side != "" {
		return s.Latest.Side == metrics.PrefillSide
	}
	answers := &s.Latest.Histograms[metrics.OutputSize]
	single := answers.Sum > 0 && (answers.AtEdge(1) >= tuning.Most*answers.Count() || answers.Sum < 2*answers.Count())
	if p.Name != p.model { // until it shows otherwise, even after a restart or without its decode side
		return single || !(answers.Count() >= tuning.Strays)
	}
	return single && slices.ContainsFunc(p.Servers, func(o *Server) bool {
		v, enough := &o.Latest.Values, float64(tuning.Few/2)
		if v[metrics.ImportedTokens] > 0 {
			enough = tuning.Strays
		}
		return o != s && v[metrics.OutputTokens] > 2*v[metrics.Starts] && v[metrics.ImportedTokens] != 0 && answers.Count() >= enough
	})
}
