package metrics

// A Role is the product-neutral meaning of a series. A call is one HTTP
// request; an engine request is one of the n samples that a call asks for.
type Role uint8

// Counters of an engine, as totals since it started.
const (
	Arrivals           Role = iota // calls received, counted as they arrive, even in a hang
	Accepted                       // requests that joined the queue
	Responses                      // calls accepted, counted as they end, hang-ups included
	Refusals                       // calls turned away before the queue; also a route's
	Starts                         // requests that left the queue for the batch
	Finishes                       // requests that ran to their end
	Aborts                         // requests that the engine itself counts as abandoned
	FinishedCalls                  // calls whose samples have all ended
	FinishedSamples                // the samples that those calls asked for
	OutputTokens                   // generated tokens
	Steps                          // forward passes
	PromptTokens                   // prompt tokens of started requests, cached ones included
	CachedTokens                   // the part of PromptTokens found in the prefix cache
	Preemptions                    // requests put back in the queue for lack of KV
	DraftTokens                    // speculative tokens proposed
	AcceptedTokens                 // speculative tokens kept
	FrontendCPUSeconds             // CPU time of the process that tokenises
	ResponseSeconds                // time that the calls in Responses stayed
	AdmittedTokens                 // prompt tokens of requests that joined the batch, whether or not they got a first token
	AdmittedCached                 // the part of AdmittedTokens found in the prefix cache
	ImportedTokens                 // the part of CachedTokens that another engine or an external cache supplied
	Rejections                     // calls turned away that may be invalid rather than refused, such as 4xx
	BadCalls                       // calls answered as invalid, which may be hang-ups too
	Errors                         // calls that ended in a server's error or a timeout, by a log

	// Counters of a proxy's route.

	Calls     // calls from clients, counted as they arrive
	Attempts  // requests sent upstream, retries included
	Successes // calls answered 2xx
	Failures  // calls answered with an error or left by the client
	Timeouts  // attempts that timed out

	// Gauges.

	Waiting    // requests in an engine's queue, or calls in a route's
	Deferred   // the part of Waiting that is blocked on something other than capacity
	Awaiting   // the part of Waiting that waits for the other side of a prefill/decode pair, and is held there too
	Running    // requests in the batch
	InFlight   // calls open at the HTTP server, queued ones included
	KVUsage    // share of the KV cache in use, 0 to 1
	RecentHits // share of prompt tokens found in the prefix cache, over the last thousand requests
	KVCapacity // size of the KV cache in tokens
	SlotLimit  // most requests that may run at once
	BlockSize  // tokens in a prefix-cache block
	Awake      // schedulers that have not been put to sleep
	BornAt     // when the process started, in Unix seconds

	roleCount
)

// Values holds one number for each role.
type Values [roleCount]float64

// NoValues returns Values in which every role is unknown.
func NoValues() (v Values) {
	fillUnknown(v[:])
	return v
}

func fillUnknown(values []float64) {
	for i := range values {
		values[i] = Unknown()
	}
}

// A Distribution names one of an engine's histograms.
type Distribution uint8

// The histograms that are read. Times are in seconds and lengths in tokens.
const (
	FirstTokenTime Distribution = iota
	TokenGap
	QueueTime
	PrefillTime
	DecodeTime
	RequestTime
	PromptSize
	OutputSize
	ComputedPromptSize // prompt tokens that the prefix cache did not supply

	Distributions // their number
)

// A Histogram is cumulative since the engine started. Its zero value is absent.
type Histogram struct {
	Bounds []float64 // ascending upper bounds, ending in +Inf; shared, never written
	Counts []float64 // observations at or below each bound
	Sum    float64
}
