// Package books is the first stage. It keeps a ledger for each engine, route and
// access log, works out which of them form a pool, and sums those. It estimates nothing.
package books

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Keeper enters rounds in the books. It only runs forward, and its memory is
// bounded by the number of targets.
type Keeper struct {
	given, Hints metrics.Hints
	start        time.Time // of the ledgers' time
	firstScrape  time.Time // a log may begin earlier
	interval     float64

	sources  []*Source
	byTarget map[string]*Source
	Pools    []*Pool
	switches switchboard
}

// A Source is a target, and what was last found there.
type Source struct {
	metrics.Source
	host         string
	roundsAbsent float64
	diedAt       time.Time
	dying        bool                  // its latest death has been counted
	Servers      map[[2]string]*Server // by model and name
	Routes       []*Route
	gpus         []metrics.GPU
	Log          *Log
}

// NewKeeper returns a Keeper whose hints override any that the rounds carry.
func NewKeeper(hints metrics.Hints) *Keeper {
	return &Keeper{given: hints, Hints: hints, byTarget: map[string]*Source{}}
}

// Take enters one round, and describes all of the node but its pools.
func (k *Keeper) Take(round metrics.Round) metrics.Node {
	k.interval = round.Interval.Seconds()
	node := metrics.Node{Time: round.Time, Interval: round.Interval}
	for _, s := range k.sources {
		for _, server := range s.Servers {
			server.Reported = false
		}
		for _, r := range s.Routes {
			r.entry = ledger.Row{}
		}
		if s.Log != nil {
			s.Log.Entry = ledger.Row{}
		}
	}
	for i := range round.Readings {
		switch r := &round.Readings[i]; {
		case r.Target != "":
			k.take(r)
		case len(r.Switches) > 0:
			k.switches.take(r.Switches, r.Time)
		case r.Note != "":
			node.Notes = append(node.Notes, r.Note)
		default:
			k.Hints = k.given.Over(r.Hints)
		}
	}
	if !k.firstScrape.IsZero() {
		node.Elapsed = max(0, round.Time.Sub(k.firstScrape))
	}
	node.Hints, node.Switches = k.Hints, k.switches.now

	k.age(round)
	k.pairUp()
	k.bindRoutes()
	k.bindLogs()
	for _, p := range slices.Backward(k.Pools) { // prefill before decode, as calls go
		p.close(k.interval, k.Hints)
	}
	node.Sources = make([]metrics.Source, len(k.sources))
	for i, s := range k.sources {
		node.Sources[i] = s.Source
		for _, r := range s.Routes {
			node.Routes = append(node.Routes, r.describe(k.scaleOf(r.Pool)))
		}
		node.GPUs = append(node.GPUs, k.describeGPUs(s)...)
	}
	return node
}

func (k *Keeper) take(r *metrics.Reading) {
	if k.start.IsZero() {
		k.start = r.Time
	}
	if k.firstScrape.IsZero() && (r.Product != metrics.AccessLog || r.Servers != nil) {
		k.firstScrape = r.Time
	}
	s := k.byTarget[r.Target]
	if s == nil {
		s = &Source{Source: metrics.Source{Target: r.Target}, Servers: map[[2]string]*Server{}}
		k.byTarget[r.Target], k.sources = s, append(k.sources, s)
	}
	s.roundsAbsent, s.Latency, s.Problem = 0, r.Took, r.Problem
	if r.Problem.Kind != "" {
		s.Failures++
		return
	}

	// A server that is slow to answer renders its page last.
	rendered := r.Time.Add(r.Took)
	now := rendered.Sub(k.start).Seconds()
	for i := range r.Servers {
		in := &r.Servers[i]
		model := cmp.Or(in.Model, r.Product)
		if in.StandsIn && k.watchesEngines(model) {
			continue
		}
		server := s.Servers[[2]string{model, in.Name}]
		if server == nil {
			p := k.poolFor(model, in.Side == metrics.PrefillSide)
			server = newServer(serverName(r.Target, in.Name), s, p)
			s.Servers[[2]string{model, in.Name}], p.Servers = server, append(p.Servers, server)
		}
		server.seenAt = rendered
		server.take(in, r, now, k.scaleOf(server.Pool), k.Hints.Over(server.Pool.inferred))
	}
	if r.Callers != nil {
		if s.Log == nil {
			s.Log = &Log{Target: r.Target, Gateway: r.Product != metrics.AccessLog}
		}
		s.Log.take(r.Callers, now, k.scaleOf(k.loggedPool()))
	}
	k.takeRoutes(s, r, now)
	s.Product, s.Failures, s.LastGood, s.gpus = r.Product, 0, rendered, r.GPUs
}

func (k *Keeper) takeRoutes(s *Source, r *metrics.Reading, now float64) {
	routes := make([]*Route, len(r.Routes))
	for i := range r.Routes {
		in := &r.Routes[i]
		at := i // where it nearly always is
		if at >= len(s.Routes) || s.Routes[at].Name != in.Name {
			at = slices.IndexFunc(s.Routes, func(known *Route) bool { return known.Name == in.Name })
		}
		if at >= 0 {
			routes[i] = s.Routes[at]
		} else {
			routes[i] = &Route{Name: in.Name, Source: s}
		}
		routes[i].take(in, float64(r.Time.UnixMilli())/1e3, now, k.scaleOf(routes[i].Pool))
	}
	s.Routes = routes
}

func (k *Keeper) scaleOf(p *Pool) ledger.Scale {
	if p == nil || p.Books.Scale.Interval != k.interval && p.Books.Len() == 0 {
		return ledger.NewScale(k.interval, metrics.Unknown(), ledger.Blank())
	}
	sc := p.Books.Scale
	sc.Interval = k.interval
	return sc
}

func (k *Keeper) poolNamed(name string) *Pool {
	at, found := slices.BinarySearchFunc(k.Pools, name, func(p *Pool, name string) int { return cmp.Compare(p.Name, name) })
	if !found {
		k.Pools = slices.Insert(k.Pools, at, newPool(name, k.interval))
	}
	return k.Pools[at]
}

func (k *Keeper) watchesEngines(model string) bool {
	return slices.ContainsFunc(k.Pools, func(p *Pool) bool {
		return p.model == model && slices.ContainsFunc(p.Servers, func(s *Server) bool { return !s.Latest.StandsIn })
	})
}

// age marks old data as stale, and forgets targets and models that have gone,
// such as deleted pods. A target that is tried and fails has not gone.
func (k *Keeper) age(round metrics.Round) {
	staleAfter := max(5*round.Interval/2, 5*time.Second)
	// Counted in rounds, so that a pause in the whole record loses nothing. A minute outlasts any back-off.
	goneAfter := max(4, stats.Ratio(60, round.Interval.Seconds()))
	anyReported := slices.ContainsFunc(round.Readings, func(r metrics.Reading) bool { return r.Target != "" })
	k.explainOutage()
	for _, s := range k.sources {
		s.judge(round, staleAfter)
		if anyReported {
			s.roundsAbsent++
		}
		if s.roundsAbsent > goneAfter || s.Problem.Kind == metrics.Gone {
			delete(k.byTarget, s.Target)
			clear(s.Servers)
		}
		for key, server := range s.Servers {
			if server.seenAt.Before(s.LastGood) || server.Latest.StandsIn && k.watchesEngines(server.Pool.model) {
				delete(s.Servers, key)
			}
		}
	}
	k.sources = slices.DeleteFunc(k.sources, func(s *Source) bool { return k.byTarget[s.Target] == nil })
	k.Pools = slices.DeleteFunc(k.Pools, func(p *Pool) bool {
		p.Servers = slices.DeleteFunc(p.Servers, func(s *Server) bool { return s.Source.Servers[[2]string{p.model, s.Latest.Name}] != s })
		return len(p.Servers) == 0
	})
}

func hostOf(target string) string {
	if u, err := url.Parse(target); err == nil && u.Host != "" {
		return u.Host
	}
	return target
}

// nameOf is what the user calls a target, which its URL carries as a fragment, or else its host.
func nameOf(target string) string {
	if u, err := url.Parse(target); err == nil && u.Fragment != "" {
		return u.Fragment
	}
	return hostOf(target)
}

func serverName(target, name string) string {
	if name == "" {
		return nameOf(target)
	}
	return nameOf(target) + "/" + name
}
