package books

import (
	"slices"
	"time"

	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// judge says whether a source is stale or down, and counts its deaths.
func (s *Source) judge(round metrics.Round, staleAfter time.Duration) {
	p := s.Problem
	s.Stale = round.Time.Sub(s.LastGood) > staleAfter+2*min(s.Latency, staleAfter) || s.Failures > 1 && p.Kind == metrics.Unreachable || p.Told()
	// A refusal is believed the second time, or at once if scrapes are far apart. A busy front end lets a few time out.
	dead := p.Kind == metrics.Unreachable && (s.Failures >= 2 || round.Interval >= 5*time.Second) || p.Kind == metrics.TimedOut && s.Failures >= 3 || p.Fatal()
	if round.Time.Sub(s.diedAt) > tuning.Relapse*time.Second {
		s.Deaths = 0
	}
	if dead && (!s.dying || s.Deaths == 0) {
		s.Deaths++
	}
	if s.dying, s.Down = dead, dead || s.Down && p.Kind == metrics.Starting; dead {
		s.Death = p
	}
	if s.Down {
		s.diedAt = round.Time
	}
	if p.Kind == metrics.Stopped { // what starts next has lost no requests
		for _, server := range s.Servers {
			server.identity = identity{}
			server.Ledger.Clear()
		}
	}
}

// explainOutage lets an engine's log say why its page has gone, if only one has.
func (k *Keeper) explainOutage() {
	told := slices.IndexFunc(k.sources, func(s *Source) bool { return len(s.Servers) == 0 && s.Problem.Told() })
	gone := func(s *Source) bool { return len(s.Servers) > 0 && s.Problem.Kind == metrics.Unreachable }
	if at := slices.IndexFunc(k.sources, gone); told >= 0 && at >= 0 && !slices.ContainsFunc(k.sources[at+1:], gone) {
		k.sources[at].Problem = k.sources[told].Problem
	}
}
