package metrics

import (
	"time"

	"stormtop/internal/stats"
)

// A Symptom is something about a pool that is either so or not.
type Symptom uint8

// The symptoms.
const (
	Backlog  Symptom = iota // it holds more requests than chance leaves on a node that keeps up
	Growing                 // by more than chance
	Draining                // the same
	Pinned                  // far steadier than independent callers allow: a closed loop, or a cap upstream

	Overrun // more is offered than it can serve

	TimingOut // many attempts are given up on
	Crowded   // and load explains that
	Failing   // many calls get no answer, whatever the cause
	Hopeless  // a new call would wait longer than any caller is likely to
	Refusing  // many attempts are turned away
	Late      // answers finish after --client-timeout
	Orphaned  // requests run for clients who have left
	HangingUp // users leave, for any reason

	Retrying // calls run more than once
	Fits     // without what delay itself adds, the load has fitted for a call's life
	Starved  // goodput is far below demand

	Evicting  // prefixes leave the cache before they come back, and computing them again is much of the load
	Recurring // for so long that every open session has been through that

	Slow       // an engine takes longer than it did for the same work
	KVShort    // a queue stands for want of KV cache
	ProxyQueue // much of the backlog waits in the proxy
	Uneven     // one scheduler has a backlog while another has room
	Tipping    // the queue will soon be too long for the callers' timeout

	Symptoms
)

// Queue is the requests that a pool holds beyond those it has use for: those
// that wait, in the proxy too, and those that only slow the batch.
type Queue struct {
	Standing time.Duration // since there was last none
	Settled  bool          // enough of that was seen to tell its trend
	Growth   float64       // requests a second, since it began to stand if that is within the window
	Tipping  float64       // the depth at which timeouts begin
	Usual    bool          // the pool holds no more than it does when calm
}

// Signs has this round's evidence of each Symptom.
type Signs [Symptoms]stats.Sign

// Retries is the evidence that calls run more than once.
type Retries struct {
	Source  RetrySource
	Counted bool    // by a proxy that sees the same traffic as the engines
	Ratio   float64 // executions per call; unknown if retries could not be seen
	Visible bool    // if clients retried, it would show

	Age time.Duration // of the evidence, if that is too old to describe the present

	Demand  float64 // first tries a second
	Exceeds bool    // first tries alone are more than the pool can serve
}

// A RetrySource is the witness of retries. The zero value is none.
type RetrySource uint8

// The sources, the most direct first.
const (
	ProxyRetries  RetrySource = iota + 1
	LoggedRetries             // clients', seen in an access log
	HintedRetries             // follow from the user's hints and the timeouts that are seen
	ClientRetries             // seen in the prefix cache
)

// Gaps are the reasons why something about a pool cannot be seen.
type Gaps uint16

// The gaps.
const (
	NoCacheHits  Gaps = 1 << iota // so a resent prompt looks new
	NoHangUps                     // the page does not count callers who leave the queue
	OnlyOneToken                  // in every answer, as on the prefill side of a pair
	OnlyFrontEnd                  // stands in for the engines
	NoRoute                       // of a proxy is bound
	LogStale                      // the engines end requests, and it shows none
	LogForeign                    // it has far more requests than the engines
	LogPartial                    // some callers' resends would not show in it
)

// A Mismatch is the way in which a proxy and a pool see different traffic. The zero value is none.
type Mismatch uint8

// The mismatches.
const (
	ProxySeesMore Mismatch = iota + 1
	ProxySeesLess
	NotComparable
)
