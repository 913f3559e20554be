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
	Notes    []string // written by the user during this round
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
	Saturated bool     // Capacity was observed on a full engine, not extrapolated
	Blind     []string // what cannot be seen, and what would show it

	GoodBatch float64 // engine requests that it runs well at once

	Conditions Conditions
	Queue      Queue
	Retries    Retries
	Usual      Usual

	LateFinishes  float64 // share of finishes that were certainly past --client-timeout
	ProxyRefusals float64 // the proxy's part of RefusalRate

	Profile *forecast.Profile // for simulations; nil until there is a capacity, and for a pair's sides
	Outlook forecast.Outlook  // what they showed, which a Monitor fills in
}

// Quantiles summarise a histogram over the window.
type Quantiles struct{ Mean, P50, P95, P99 float64 }

// An Engine is one server of a pool. Signals that need a proxy are unknown.
type Engine struct {
	Name        string // the target's name or its host and port, and the server's name if the page has several
	Target      string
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
	Pool                  string // empty if it is bound to none
	Mismatch              string // why its counts are not compared with the pool's, if so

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
