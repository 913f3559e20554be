package books

import (
	"slices"

	"stormtop/internal/tuning"
	"stormtop/metrics"
)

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
