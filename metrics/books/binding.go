package books

import (
	"net"
	"slices"
	"strings"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// bindRoutes decides which pool each route leads to: the one that the user
// names, the one with its name, or the only pool if it is the only busy route.
func (k *Keeper) bindRoutes() {
	var facing []*Pool
	for _, p := range k.Pools {
		if p.Front.Routes, p.Front.unread = p.Front.Routes[:0], nil; p.FacesCallers() {
			facing = append(facing, p)
		}
	}
	for _, s := range k.sources {
		named := false
		for _, r := range s.Routes {
			name, told := poolOf(k.Hints, r.Name)
			r.Pool = nil
			if at := slices.IndexFunc(facing, func(p *Pool) bool { return spells(name, p.model) }); at >= 0 {
				r.Pool = facing[at]
			}
			named = named || told || r.Pool != nil
		}
		if only := s.onlyRoute(); only != nil && !named && len(facing) == 1 {
			only.Pool = facing[0]
		}
		for _, r := range s.Routes {
			if r.Pool != nil && r.usable() {
				r.Pool.Front.admit(r)
			} else if r.Pool != nil {
				r.Pool.Front.unread = append(r.Pool.Front.unread, r)
			}
		}
	}
}

// poolOf is the pool that the user gave a route, or else the route's own name.
func poolOf(h metrics.Hints, route string) (name string, told bool) {
	if pool, told := h.Routes[route]; told {
		return pool, true
	}
	for given, pool := range h.Routes {
		if spells(route, given) {
			return pool, true
		}
	}
	return route, false
}

// spells reports whether a route's name is the given one. A ? stands for a sign that its proxy's page has lost.
func spells(route, name string) bool {
	if len(route) != len(name) {
		return false
	}
	for i := range len(route) {
		if route[i] != name[i] && (route[i] != '?' || strings.IndexByte("._-/:|", name[i]) < 0) {
			return false
		}
	}
	return true
}

func (s *Source) onlyRoute() (only *Route) {
	if len(s.Routes) == 1 {
		return s.Routes[0]
	}
	for _, r := range s.Routes {
		if r.busy() {
			if only != nil {
				return nil
			}
			only = r
		}
	}
	return only
}

// admit adds a route. Routes of one product are replicas, and add up. Different
// products are a chain that sees each call twice, so one that counts attempts stands for it.
func (f *Front) admit(r *Route) {
	switch {
	case len(f.Routes) == 0 || f.Product() == r.Source.Product:
		f.Routes = append(f.Routes, r)
	case stats.Known(r.Totals[ledger.Attempts]) && !stats.Known(f.Routes[0].Totals[ledger.Attempts]):
		f.Routes = append(f.Routes[:0], r)
	}
}

// describeGPUs ties a source's GPUs to the pools with an engine on their host.
func (k *Keeper) describeGPUs(s *Source) []metrics.GPUState {
	if s.Stale || len(s.gpus) == 0 {
		return nil
	}
	var pools []string
	host := s.machine()
	for _, p := range k.Pools {
		if slices.ContainsFunc(p.Servers, func(e *Server) bool { return e.Source.machine() == host }) {
			pools = append(pools, p.Name)
		}
	}
	states := make([]metrics.GPUState, len(s.gpus))
	for i, gpu := range s.gpus {
		states[i] = metrics.GPUState{GPU: gpu, Target: s.Target, Pools: pools}
	}
	return states
}

func (s *Source) machine() string {
	if s.host == "" {
		s.host = machineOf(s.Target)
	}
	return s.host
}

// machineOf is a target's host, with all names for this machine made one.
func machineOf(target string) string {
	host := hostOf(target)
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if ip := net.ParseIP(host); target == "nvml:" || ip.IsLoopback() || ip.IsUnspecified() {
		return "localhost"
	}
	return host
}
