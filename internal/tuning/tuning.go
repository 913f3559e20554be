// Package tuning is the table of every threshold in the diagnosis, each with
// its reason. Times scale with a pool's own service time unless they are given
// in seconds.
package tuning

// Evidence.
const (
	// Z is the one significance level: every interval reaches this many standard errors, about 95%.
	Z = 2
	// Release is the one hysteresis: a condition lasts until it has been under
	// this share of its threshold for Hold windows.
	Release = 0.5
	Hold    = 0.25
	// Few requests are the least that say anything about a mean.
	Few = 20
	// Strays are the requests that one page or series may count a moment before another.
	Strays = 3
	// Vague is the ratio between the ends of a range beyond which it is shown in place of its middle.
	Vague = 2
	// Mismatch is the ratio beyond which a proxy and its engines plainly see different traffic.
	Mismatch = 1.3
	// Outlier is the ratio to the next worst engine that singles one out. Random routing seldom makes it among deep queues.
	Outlier = 4
)

// Time.
const (
	// Window is in requests, for a sampling error of 10%.
	Window = 100
	// Settling is in service times. Seven turns of a batch of 16 are as many requests.
	Settling = 7
	// ShortestWindow is in seconds. Less sees only bursts of clients and the garbage collector.
	ShortestWindow = 10
	// Horizon is the settling times that a pool's ledger keeps.
	Horizon = 15
	// AssumedService stands in, in seconds, until a request has finished.
	AssumedService = 3
	// UsualMemory is the requests over which the calm baseline fades, to follow the day's traffic.
	UsualMemory = 1000
	// LongestPause is the seconds that graph capture, an unchunked prefill or a KV transfer may take.
	LongestPause = 10
	// StaleGauges is the seconds for which lagging gauges may show work that has ended.
	StaleGauges = 60
	// Relapse is the seconds that an engine must stay up for its next death to be a new one, as Kubernetes counts.
	Relapse = 600
)

// The engine's time.
const (
	// StepNoise is the relative error of a few seconds of steps about the model, as measured on an H100.
	StepNoise = 0.04
	// ClockNoise is the least such error: a page is rendered some tens of milliseconds off its time.
	ClockNoise = 0.01
	// ModelError is what more data cannot remove, since real steps are not quite linear.
	ModelError = 0.08
	// FixedShare is the part of a step that is taken to be fixed until the data
	// says otherwise, give or take PriorSpread: decoding is bound by reading the weights.
	FixedShare  = 0.5
	PriorSpread = 0.3
	// Slow is the extra time for the same work that makes a slowdown: the headroom that nodes are run with.
	Slow = 0.25
	// Busy is the load up to which a queue still empties often, and a larger batch still buys throughput.
	Busy = 0.85
	// Seated is the share of the sessions that fit which may run at once in a collapse. About as many again
	// pause between turns, and the rest of the cache takes in those whose prefix has gone.
	Seated = 0.4
	// UsableKV allows for the blocks that schedulers hold back.
	UsableKV = 0.95
	// Plateau is the share of readings at the top of the batch that makes a limit. A wandering batch has few.
	Plateau = 0.6
)

// Callers.
const (
	// Failing is the share of calls whose loss is an outage for their callers.
	// Heavy-tailed answers make a few timeouts normal.
	Failing = 0.1
	// Noticeable is the share of refusals or hang-ups that is worth a line.
	Noticeable = 0.05
	// SameAge is the ratio within which hang-ups are at one age, and Most is the
	// share that must be. Users' patience spreads far wider.
	SameAge = 1.25
	Most    = 0.8
	// LongWait is the seconds in a queue that no caller would call fine, whatever its timeout.
	LongWait = 60
	// Delayed is the stay, in service times, beyond which load explains why callers leave.
	Delayed = 1.5
	// Heavy is the most that abandoned requests are taken to have used, in means. The long ones time out.
	Heavy = 4
	// ListSpread is the relative deviation of the inputs in a call, as for lists of any length up to a limit.
	ListSpread = 0.5
)

// Retries.
const (
	// Repeats is the share of attempts above which retries drive the load. It is
	// 1.25 executions a call, which the usual budgets of 10% and 20% stay under.
	Repeats = 0.2
	// Attempts is the tries a call that the OpenAI SDKs and most gateways make.
	Attempts = 3
	// Shortfall is the share of first tries that must go unanswered in a loop.
	Shortfall = 1.0 / 3
)

// DeepQueue is the depth at which the queue of a batch of the given size is a
// backlog. By Little's law a queue one batch deep doubles latency, so less is
// never a backlog. Beyond that it must be improbable on a node that keeps up:
// at 90% load, chance reaches 30 under 1% of the time, whatever the batch. A
// small batch cannot wait for that, so three batches are enough, down to the
// 10 that is as rare at 75% load.
func DeepQueue(batch float64) float64 { return max(batch, min(max(3*batch, 10), 30)) }
