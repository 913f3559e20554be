package books

import (
	"math"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Server keeps the books of one engine.
type Server struct {
	Name   string
	Source *Source
	Pool   *Pool
	seenAt time.Time
	Latest metrics.Server
	Ledger ledger.Ledger
	recent recentHistograms

	Lifetime ledger.Row // the latest known totals, as the engine counts them
	Entry    ledger.Row // since the reading before, if it reported in this round
	Samples  float64    // requests in a call
	inputs   ledger.Inputs
	kvEach   float64 // share of a rank's KV cache that a running request last held
	Reported bool
	leftOut  bool // of its pool's latest entry

	identity         identity
	RestartedAt      time.Time
	alternatingUntil float64
	Uptime           float64

	Watchdog Watchdog
	Silence  metrics.Silence

	// Of the latest entry:
	New      bool           // it is a process's first
	Previous metrics.Server // the reading before
	Before   ledger.Row     // and its totals
	Scale    ledger.Scale
}

// serverLines is small, since a fleet has hundreds of servers and findings rest on their pool's ledger.
const serverLines = 8

// In a larger pool, the servers' histograms would be the most of a watch's memory.
const largePool = 256

func newServer(name string, source *Source, pool *Pool) *Server {
	return &Server{Name: name, Source: source, Pool: pool, alternatingUntil: math.Inf(-1)}
}

// take enters a reading that was rendered at the given ledger time.
func (s *Server) take(in *metrics.Server, r *metrics.Reading, now float64, sc ledger.Scale, hints metrics.Hints) {
	gap := now - s.Ledger.Now()
	if gap <= 0 {
		return
	}
	totals, unix := totalsOf(in, hints), float64(r.Time.UnixMilli())/1e3
	continuity := s.identity.follow(&in.Values, unix, gap, sc.Interval, s.Source.Failures > 0)
	switch continuity {
	case restarted:
		s.RestartedAt = r.Time
	case otherReplica:
		s.RestartedAt, s.alternatingUntil = time.Time{}, now+max(3*sc.Window, 20*sc.Interval)
	case sameProcess:
	}
	isNew := continuity != sameProcess || s.Ledger.Len() == 0
	if isNew {
		s.inputs = ledger.Inputs{}
	}
	s.inputs.Correct(&totals, in.Quirks&metrics.CountsInputs != 0, stats.Or(gap/sc.Window, 0))
	if isNew || sc.Breaks(gap) {
		s.Ledger.Clear()
		s.Lifetime, s.Latest, s.recent, gap = totals, *in, nil, 0
	}

	if hints.ClientTimeout > 0 { // which may have changed since the reading before
		s.Lifetime[ledger.Late], s.Lifetime[ledger.SurelyLate] = s.Latest.Histograms[metrics.RequestTime].Above(hints.ClientTimeout.Seconds())
	}
	before, recent := s.Lifetime, s.Ledger.Last(sc.Window)
	s.New, s.Previous, s.Before, s.Scale = isNew, s.Latest, before, sc
	s.Entry = s.Lifetime.Advance(&totals)
	s.Samples = ledger.SamplesPerCall(&recent, &s.Lifetime)
	s.Entry.Integrate(&before, gap)
	s.Entry.Balance(&before, &s.Lifetime, s.Samples, in.Quirks&metrics.AbortsInHistograms != 0)
	s.kvEach = stats.Or(float64(max(1, len(in.Ranks)))*s.Entry.Per(ledger.KVArea, ledger.RunningArea), s.kvEach)
	s.Entry[ledger.Context] = s.kvEach * s.Entry[ledger.OutputTokens]

	s.Watchdog.Observe(&s.Entry, &before, in.Quirks&metrics.TokensAtEnd != 0, now)
	s.Ledger.Add(now, &s.Entry, sc.Window, serverLines)
	resolution := 5.0
	if len(s.Pool.Servers) > largePool {
		resolution = 2
	}
	s.recent.add(now, in, sc.Shown, resolution)
	s.Latest, s.Reported, s.Uptime = *in, true, unix-in.Values[metrics.BornAt]
}

// Alternating reports whether the address answers for several replicas in turn.
func (s *Server) Alternating() bool { return s.Ledger.Now() < s.alternatingUntil }

// Usable reports whether the server's latest reading describes it now.
func (s *Server) Usable() bool { return !s.Source.Stale && !s.Alternating() && s.Ledger.Len() > 0 }
