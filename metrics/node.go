package metrics

import (
	"time"

	"stormtop/internal/forecast"
)

// A Node is everything that is known after one round. It is plain data that
// shares nothing mutable with the Tracker that made it.
type Node struct {
	Time     time.Time
	Elapsed  time.Duration // since the first sample
	Interval time.Duration
	Hints    Hints
	Sources  []Source
	Pools    []Pool
	Routes   []RouteState
	GPUs     []GPUState
	Switches []Switch
	Peers    map[string]Peer // by caller; nil unless this is for the live screen
	Notes    []string        // written by the user during this round
}

// A Source is the health of one target.
type Source struct {
	Target   string
	Product  string
	Problem  Problem       // of the latest fetch
	Failures int           // fetches that have failed in a row
	Latency  time.Duration // of the latest fetch
	LastGood time.Time     // zero if it has never answered
	Stale    bool          // its last good page is too old to use
	Down     bool          // it refuses connections or lets them time out, and that is no blip
	Deaths   int           // times that it has gone down, or failed to start, without a long life between
	Death    Problem       // the latest
}

// A Pool is the engines that serve one model, summed.
type Pool struct {
	Name      string
	Product   string
	Side      Side          // of a prefill/decode pair
	OtherSide string        // the name of that pair's other pool, if it is watched
	Proxy     string        // product of the route bound to this pool, if any
	Window    time.Duration // what rates cover
	Judged    time.Duration // the window that findings judge over, which Window may fall short of
	Signals   Signals
	Quantiles [Distributions]Quantiles
	Engines   []Engine
	Callers   []Caller // the one with most repeats first; none without an access log
	Limit     Limit
	Saturated bool    // Capacity was observed on a full engine, not extrapolated
	GoodBatch float64 // engine requests that it runs well at once

	Signs   Signs
	Queue   Queue
	Retries Retries
	Load    Load
	Totals  Totals

	Errors        bool    // a log shows that calls end in errors or timeouts
	NoFinishYet   bool    // no request has finished since the engines started
	UnqueuedHits  float64 // the cache's share of hits when nobody last waited
	KeptHits      float64 // the cache's share of hits when it last had room
	LateFinishes  float64 // share of finishes that were certainly past --client-timeout
	ProxyRefusals float64 // the proxy's part of RefusalRate

	Gaps       Gaps
	Mismatch   Mismatch
	Log        string   // the target of its access log, if it has one
	UnusedLogs []string // since one call may pass through both proxies

	Profile  *forecast.Profile // nil until there is a capacity, and for a pair's sides; snapshots share it
	Sessions forecast.Sessions
}

// Simulated is all that a simulation needs. The pool must have a Profile.
func (p *Pool) Simulated() *forecast.Profile {
	profile := *p.Profile
	profile.Sessions = p.Sessions
	return &profile
}

// Attempts is the calls a second that are offered to the pool, retries included.
func (p *Pool) Attempts() float64 {
	s := &p.Signals
	arrivals := s[ArrivalRate] / s[SamplesPerCall]
	if withRetries := s[CallRate] * p.Retries.Ratio; s[ProxyQueueDepth] > 0 && withRetries > arrivals {
		return withRetries
	}
	return arrivals
}

// Held is the requests that run or wait, in the proxy too.
func (p *Pool) Held() float64 { return p.Signals[BatchSize] + p.Signals[TotalQueueDepth] }

// Extremes are the working schedulers with the longest queue and with the most room, by their full names.
func (p *Pool) Extremes() (busy, free Rank) {
	consider := func(name string, r Rank) {
		if r.Name = name; !Known(r.Waiting + r.Running) {
			return
		}
		if busy.Name == "" || r.Waiting > busy.Waiting {
			busy = r
		}
		if free.Name == "" || r.Waiting+r.Running < free.Waiting+free.Running {
			free = r
		}
	}
	for i := range p.Engines {
		switch e := &p.Engines[i]; {
		case e.Silence.Stalled():
		case len(e.Ranks) == 0:
			consider(e.Name, Rank{Running: e.Signals[BatchSize], Waiting: e.Signals[QueueDepth], KVUsage: e.Signals[KVShare]})
		default:
			for _, rank := range e.Ranks {
				consider(e.Name+" rank "+rank.Name, rank)
			}
		}
	}
	return busy, free
}

// Quantiles summarise a histogram over the window.
type Quantiles struct{ Mean, P50, P95, P99 float64 }

// An Engine is one server of a pool. Signals that need a proxy are unknown.
type Engine struct {
	Name        string // the target's name or its host and port, and the server's name if the page has several
	Target      string
	Down        bool // as its Source is
	Signals     Signals
	Ranks       []Rank
	Uptime      time.Duration // zero if unknown
	RestartedAt time.Time     // zero if no restart was seen
	Alternating bool          // the address answers for several replicas in turn
	Silence     Silence
}

// A RouteState is a proxy route's rates, a second, over its pool's window.
type RouteState struct {
	Target, Product, Name string
	Pool                  string   // empty if it is bound to none
	Mismatch              Mismatch // why its counts are not compared with the pool's, if so
	Dead                  bool     // its proxy is down, and its calls have stopped reaching the pool

	Calls, Attempts, Successes, Failures, Timeouts, Refusals float64
	AttemptsPerCall, InFlight, Waiting                       float64
}

// A GPUState is a GPU and the pools that have an engine on its host.
type GPUState struct {
	GPU
	Target string
	Pools  []string
}

// Silence describes an engine that has requests and does no work of any kind.
type Silence struct {
	For      time.Duration // zero if it progresses or has no work
	Patience time.Duration // the longest silence that a working engine can show
	Arriving bool          // calls are seen to come or go meanwhile, so the gauges are not merely stale
	Asleep   bool          // it says that it was put to sleep
}

// Stalled reports whether the silence has no innocent explanation left.
func (s Silence) Stalled() bool { return s.For > 0 && s.For >= s.Patience }

// A Side is one half of a prefill/decode pair. A call is one request on each, so
// each is a pool of its own. The zero value is an engine that does both.
type Side string

// The sides.
const (
	PrefillSide Side = "prefill"
	DecodeSide  Side = "decode"
)

// A Limit is the resource that holds a pool back.
type Limit string

// The limits. The zero value means that nothing does, or that it cannot be told.
const (
	SlotsLimit     Limit = "slots"
	KVLimit        Limit = "KV cache"
	PrefillLimit   Limit = "prefill"
	BlockedLimit   Limit = "deferred requests"
	ProxyLimit     Limit = "the proxy's connection limit"
	FrontendLimit  Limit = "the API server's CPU"
	OtherSideLimit Limit = "the other side of the pair"
	TimeLimit      Limit = "the GPU's time" // every request is let in, and slows the rest
)
