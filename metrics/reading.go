package metrics

import (
	"cmp"
	"maps"
	"time"

	"stormtop/internal/stats"
)

// A Reading is one fetch of one target, in neutral roles.
type Reading struct {
	Target  string
	Time    time.Time // when the fetch began
	Took    time.Duration
	Product string // such as "vLLM"; empty if the page was not recognised
	Problem Problem

	Servers []Server
	Routes  []Route
	GPUs    []GPU
	Callers []CallerTotals

	// A reading with no Target carries what the user said, or one proxy's switches, instead of a page.
	Note     string
	Hints    Hints
	Switches []Switch
}

// AccessLog is the Product of a log's readings, which may reach back before the first scrape.
const AccessLog = "access log"

// A Server is one HTTP front end and the schedulers behind it, for one model.
type Server struct {
	Name       string // tells servers on one page apart; usually empty
	Model      string
	StandsIn   bool // it is a front end's sum of the engines behind it, for use while none of those is watched
	Side       Side // if the page says
	Values     Values
	Histograms [Distributions]Histogram
	Stays      Histogram // seconds that HTTP calls stayed, hang-ups included
	Ranks      []Rank    // only if there are several
	Quirks     Quirks
}

// A Rank is one data-parallel scheduler's gauges.
type Rank struct {
	Name                      string
	Running, Waiting, KVUsage float64
}

// A Route is a proxy's traffic to one cluster, backend or model.
type Route struct {
	Name   string
	Values Values
	Quirks Quirks
}

// Quirks are the ways in which a product's series depart from their roles.
type Quirks uint8

// The known quirks.
const (
	AbortsInHistograms Quirks = 1 << iota // end-of-request histograms include abandoned requests
	TokensAtEnd                           // token counters move only when a request ends
	LaggingGauges                         // gauges can stay stale for half a minute on an idle engine
	CountsScrapes                         // Calls includes our own fetches
	HiddenQueue                           // the proxy queues calls, but shows them only in InFlight
	PrefillsAlone                         // a prefill takes a step of its own, in which nothing decodes
	CountsInputs                          // FinishedCalls counts each input of a call that has several
	PassesHangUps                         // the proxy always closes an attempt whose client has left
)

// A GPU is one device at one moment. Any number may be unknown.
type GPU struct {
	Index, Name string
	Host        string // empty for the machine that did the fetching

	Utilisation                              float64  // 0 to 1
	SMActivity, TensorActivity, DRAMActivity float64  // 0 to 1
	MemoryUsed, MemoryTotal                  float64  // bytes
	Power, PowerLimit                        float64  // watts
	SMClock, MaxSMClock, MemoryClock         float64  // MHz
	Temperature                              float64  // degrees Celsius
	Throttles                                []string // why the clock is held down, in words
}

// A Problem is why a fetch gave no usable page. Its zero value is no problem.
type Problem struct {
	Kind   ProblemKind
	Detail string // in words, such as "connection refused"
}

// A ProblemKind separates a dead engine from one whose metrics are unreadable.
// Recordings store these strings.
type ProblemKind string

// The kinds of problem.
const (
	Unreachable ProblemKind = "unreachable" // no connection, or it broke
	TimedOut    ProblemKind = "timeout"     // no complete answer in time
	Rejected    ProblemKind = "rejected"    // an HTTP error, a redirect loop or a TLS failure
	Unreadable  ProblemKind = "unreadable"  // HTML, an empty, cut or oversized page, or no known series
	Gone        ProblemKind = "gone"        // it was removed on purpose, like a deleted pod, and is not tried again

	// Only an engine's log tells these. The Detail of the last two is its own error.

	Stopped      ProblemKind = "stopped" // in an orderly way
	Starting     ProblemKind = "starting"
	Died         ProblemKind = "died"
	NeverStarted ProblemKind = "not-started"
)

// Fatal reports whether an engine's log says that it crashed, or could not start.
func (p Problem) Fatal() bool { return p.Kind == Died || p.Kind == NeverStarted }

// Told reports whether an engine's log says why it does not serve.
func (p Problem) Told() bool { return p.Fatal() || p.Kind == Stopped || p.Kind == Starting }

// Hints are what the user knows and no page shows. Zero values are not given.
type Hints struct {
	ClientTimeout  time.Duration
	ClientAttempts int               // tries per call, the first included
	Slots          int               // most requests that one engine runs at once
	Routes         map[string]string // the pool that each named route leads to
}

// Over returns h, with what it does not give taken from other.
func (h Hints) Over(other Hints) Hints {
	h.ClientTimeout = cmp.Or(h.ClientTimeout, other.ClientTimeout)
	h.ClientAttempts = cmp.Or(h.ClientAttempts, other.ClientAttempts)
	h.Slots = cmp.Or(h.Slots, other.Slots)
	if len(other.Routes) > 0 {
		routes := maps.Clone(other.Routes)
		maps.Copy(routes, h.Routes)
		h.Routes = routes
	}
	return h
}

// A Round is the readings of one scrape interval, at most one for each target.
type Round struct {
	Time     time.Time // of the latest reading; never earlier than the previous round's
	Interval time.Duration
	Readings []Reading
}

// Gauges sums Running and Waiting over the reading's servers, and gives the
// fullest one's KVUsage. Every other role is unknown.
func (r *Reading) Gauges() Values {
	all := NoValues()
	for i, s := range r.Servers {
		if i == 0 {
			all[Running], all[Waiting] = 0, 0
		}
		all[Running] += s.Values[Running]
		all[Waiting] += s.Values[Waiting]
		all[KVUsage] = stats.Most(all[KVUsage], s.Values[KVUsage])
	}
	return all
}
