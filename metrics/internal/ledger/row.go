// Package ledger keeps the books of an engine, a route or a pool: a bounded
// history of totals, from which any recent span can be read as one row.
package ledger

import (
	"math"

	"stormtop/internal/stats"
)

// A Column is one quantity in a row.
type Column uint8

// Counts that a page gives. The roles of the same names in package metrics define them.
const (
	Arrivals Column = iota
	Accepted
	Responses
	ResponseSeconds
	Refusals
	Rejections
	BadCalls
	Errors
	Starts
	Finishes
	Aborts
	FinishedCalls
	FinishedSamples
	OutputTokens
	Steps
	PromptTokens
	CachedTokens
	AdmittedTokens
	AdmittedCached
	Preemptions
	DraftTokens
	AcceptedTokens
	FrontendCPUSeconds

	Calls
	Attempts
	Successes
	Failures
	Timeouts

	// The sum of each histogram, followed by its count.

	FirstTokenTime
	_
	TokenGap
	_
	QueueTime
	_
	PrefillTime
	_
	RequestTime
	_
	PromptSize
	_
	OutputSize
	_
	ComputedSize
	_

	TinyPrefills  // finishes that computed at most TinyPrefill prompt tokens
	SmallPrefills // the same for SmallPrefill, tiny ones included
	Late          // finishes past the callers' timeout, interpolated in its bucket
	SurelyLate    // past the first bucket edge at or above that timeout

	// Counts that follow from the rest.

	Seconds
	Arrived   // requests let in
	Abandoned // requests that left without finishing
	Offered   // arrived, and those that still wait in the proxy
	Served    // offered requests that have left the queue, by any door
	Resent    // offered requests that an access log shows to repeat an earlier one
	Prefilled // prompt tokens computed, whether or not a first token came of them
	Context   // output tokens x the share of the KV cache that each one's request held

	// Gauges integrated over time, so that a mean is a rate.

	WaitingArea
	RunningArea
	InFlightArea
	KVArea
	OrphanArea
	EngineArea

	// Levels.

	Waiting
	Running
	InFlight
	KVUsage
	Queued    // waiting at the engines and in the proxy
	ArrivedAt // when the requests of an access log's latest lines did

	columns
)

// The edges of vLLM's histogram of computed prompt tokens that show a resent prompt.
const TinyPrefill, SmallPrefill = 5, 20

// Count is the column of a histogram's observations.
func (sum Column) Count() Column { return sum + 1 }

// IsLevel tells a gauge from a count.
func (c Column) IsLevel() bool { return c >= Waiting }

// A Row has a number for each column. A reading has totals and levels, an
// entry has increases and levels, and a span has the change in both.
type Row [columns]float64

// Blank returns a row in which everything is unknown.
func Blank() (r Row) {
	for c := range r {
		r[c] = math.NaN()
	}
	return r
}

// Advance moves r, the latest known totals and levels, on to a reading, and
// returns the entry between the two. An increase is zero at first sight.
func (r *Row) Advance(reading *Row) (entry Row) {
	entry = *reading
	for c, now := range reading {
		if !stats.Known(now) {
			continue
		}
		if !Column(c).IsLevel() {
			entry[c] = stats.Or(now-r[c], 0)
		}
		r[c] = now
	}
	return entry
}

// Integrate fills in an entry's seconds and areas, given the levels before it.
func (r *Row) Integrate(before *Row, seconds float64) {
	area := func(level Column) float64 { return (stats.Or(before[level], r[level]) + r[level]) / 2 * seconds }
	r[Seconds] = seconds
	r[WaitingArea], r[RunningArea], r[InFlightArea], r[KVArea] = area(Waiting), area(Running), area(InFlight), area(KVUsage)
}

// Count is never negative, though a total that is a difference of counters may dip.
func (r *Row) Count(c Column) float64 { return max(0, r[c]) }

// Any is Count, and zero if that is unknown.
func (r *Row) Any(c Column) float64 { return stats.Or(r.Count(c), 0) }

// Per is one count over another.
func (r *Row) Per(c, of Column) float64 { return stats.Ratio(r.Count(c), r.Count(of)) }

// Rate is a count a second. For an area, that is its gauge's mean.
func (r *Row) Rate(c Column) float64 { return r.Per(c, Seconds) }

// Mean is the mean observation of a histogram.
func (r *Row) Mean(sum Column) float64 { return r.Per(sum, sum.Count()) }

// Ended counts the requests that left, by either door.
func (r *Row) Ended() float64 { return r.Count(Finishes) + r.Any(Abandoned) }

// Held is the mean number of requests at the engines.
func (r *Row) Held() float64 { return r.Rate(WaitingArea) + r.Rate(RunningArea) }

// Unstarted counts the requests that left before a first token.
func (r *Row) Unstarted() float64 {
	return stats.Clamp(r[Arrived]-r[Waiting]-r[Starts], 0, r.Count(Abandoned))
}

// PromptCost is the prompt tokens that a started request computed.
func (r *Row) PromptCost() float64 {
	return stats.Ratio(r.Count(PromptTokens)-r.Any(CachedTokens), r.Started())
}

// Started counts first tokens or, on a page without them, the requests that ended.
func (r *Row) Started() float64 { return stats.Or(r.Count(Starts), r.Ended()) }

// ServiceTime is the mean seconds in the batch, or failing that Little's law on the batch.
func (r *Row) ServiceTime() float64 {
	if seconds := r.Mean(RequestTime) - r.Mean(QueueTime); seconds > 0 {
		return seconds
	}
	if seconds := r.Per(RunningArea, Finishes); seconds > 0 {
		return seconds
	}
	return math.NaN()
}
