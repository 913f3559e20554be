package metrics

var arrivalRoles = []Role{Accepted, Responses, Finishes, Waiting, Running}

var signalInfo = [signalCount]SignalInfo{
	QueueDepth: {
		Key: "waiting", Label: "waiting", Unit: Count, Roles: []Role{Waiting},
		Formula: "The engines' queue gauge. While it is frozen: its last fresh value + let in - dropped.",
	},
	ProxyQueueDepth: {
		Key: "proxy_waiting", Label: "waiting in proxy", Unit: Count, Roles: []Role{Waiting, InFlight},
		Formula: "The proxy's queue gauge or, if it hides its queue, its open calls less those at the engines.",
	},
	TotalQueueDepth: {
		Key: "total_waiting", Label: "waiting in all", Unit: Count, Roles: []Role{Waiting},
		Formula: "Waiting at the engines + n x waiting in the proxy.",
	},
	DeferredDepth: {
		Key: "deferred", Label: "deferred", Unit: Count, Roles: []Role{Deferred},
		Formula: "The part of the queue that waits for something other than capacity, such as a KV transfer.",
	},
	BatchSize: {
		Key: "running", Label: "running", Unit: Count, Roles: []Role{Running},
		Formula: "The engines' gauge of requests in the batch.",
	},
	Slots: {
		Key: "slots", Label: "slots", Unit: Count, Roles: []Role{SlotLimit, Running},
		Formula: "The batch limit: --slots, the engine's own figure, or a plateau that the batch keeps to while requests wait.",
	},
	KVBatch: {
		Key: "kv_batch", Label: "batch that KV holds", Unit: Count, Estimate: true, Roles: []Role{KVUsage, Running},
		Formula: "Requests of the usual size that fit in the KV cache.",
	},
	Orphans: {
		Key: "orphans", Label: "running unheard", Unit: Count, Estimate: true, Roles: []Role{Running, InFlight},
		Formula: "Mean of running - n x open calls, while tokens flow: requests whose clients have left.",
	},
	CallRate: {
		Key: "calls_per_s", Label: "calls", Unit: PerSecond, Estimate: true, Roles: []Role{Calls, CachedTokens},
		Formula: "What callers ask for, without retries: the proxy's calls, or attempts / attempts per call if clients retry too. Unknown in trouble if their retries could not be seen, unless Envoy shows that no attempt has failed.",
	},
	ArrivalRate: {
		Key: "arrivals_per_s", Label: "attempts", Unit: PerSecond, Roles: arrivalRoles,
		Formula: "Calls and retries that the engines let in: their arrival count, or finished + gave up + change in (waiting + running).",
	},
	StartRate: {
		Key: "starts_per_s", Label: "started", Unit: PerSecond, Roles: []Role{Starts},
		Formula: "Requests that left the queue for the batch.",
	},
	FinishRate: {
		Key: "finishes_per_s", Label: "finished", Unit: PerSecond, Roles: []Role{Finishes},
		Formula: "Requests that ran to their end, whether or not anyone still listened.",
	},
	AbandonRate: {
		Key: "abandoned_per_s", Label: "gave up", Unit: PerSecond, Roles: []Role{Aborts, Responses, FinishedCalls},
		Formula: "The engine's abort count, or n x (HTTP responses - finished calls), since a hang-up counts as 2xx.",
	},
	AbandonQueuedRate: {
		Key: "abandoned_queued_per_s", Label: "gave up waiting", Unit: PerSecond, Estimate: true, Roles: []Role{Starts, Waiting},
		Formula: "Attempts - started - change in waiting, at most all that gave up.",
	},
	RefusalRate: {
		Key: "refused_per_s", Label: "refused", Unit: PerSecond, Roles: []Role{Refusals},
		Formula: "Calls turned away by the engine or the proxy before any queue. A 4xx counts only while requests wait.",
	},
	Goodput: {
		Key: "goodput_per_s", Label: "answered", Unit: PerSecond, Estimate: true, Roles: []Role{Finishes, Successes},
		Formula: "Goodput: finishes within the callers' timeout / n, at most the proxy's successes. An upper bound without --client-timeout.",
	},
	FailedShare: {
		Key: "failed_call_share", Label: "calls failing", Unit: Share, Estimate: true, Roles: []Role{Successes, Failures, Finishes},
		Formula: "Ended calls that timed out, were refused or failed at the proxy; 1 - answered / calls if clients are seen to retry. Where calls are unknown, it is a share of attempts.",
	},
	ExecutionsPerCall: {
		Key: "executions_per_call", Label: "attempts/call", Unit: Ratio, Roles: []Role{Calls, CachedTokens, PromptTokens},
		Uses:    []Distribution{ComputedPromptSize},
		Formula: "The execution-to-call ratio: attempts / (n x the proxy's calls), or 1 / (1 - the share of repeats) by the prefix cache or the hints. Unknown in trouble if clients' retries could not be seen.",
	},
	AttemptsPerCall: {
		Key: "proxy_attempts_per_call", Label: "proxy attempts/call", Unit: Ratio, Roles: []Role{Attempts, Calls},
		Formula: "The proxy's upstream attempts / its calls, whether or not they reached an engine.",
	},
	ResentShare: {
		Key: "resent_share", Label: "resent prompts", Unit: Share, Estimate: true, Roles: []Role{CachedTokens, PromptTokens},
		Uses:    []Distribution{ComputedPromptSize},
		Formula: "Starts whose whole prompt was already cached, beyond the usual share. As old as the queue is long.",
	},
	SamplesPerCall: {
		Key: "samples_per_call", Label: "samples per call", Unit: Ratio, Roles: []Role{FinishedSamples, FinishedCalls},
		Formula: "Engine requests in a call: the parameter n x the inputs of a call that has several, such as a list of prompts.",
	},
	AdmissionGap: {
		Key: "admission_gap_per_s", Label: "admission gap", Unit: PerSecond, Roles: append([]Role{Starts}, arrivalRoles...),
		Formula: "Attempts - started: work let in but not prefilled.",
	},
	AdmissionGapTokens: {
		Key: "admission_gap_tokens_per_s", Label: "gap in prompt tokens", Unit: PerSecond, Estimate: true, Roles: []Role{AdmittedTokens, PromptTokens},
		Formula: "Admitted prompt tokens - those that reached a first token. With prefix caching off, the admission gap x mean prompt.",
	},
	LostBeforeEngine: {
		Key: "lost_before_engine_per_s", Label: "lost before engine", Unit: PerSecond, Roles: append([]Role{Attempts}, arrivalRoles...),
		Formula: "n x the proxy's attempts - the engines' attempts.",
	},
	DiscardedPrefill: {
		Key: "discarded_prefill_tokens_per_s", Label: "prefill thrown away", Unit: PerSecond, Estimate: true, Roles: []Role{AdmittedTokens, AdmittedCached}, Uses: []Distribution{ComputedPromptSize},
		Formula: "Prompt tokens computed - those that finished requests computed: prefill for requests that left, with or without a first token.",
	},
	QueueWait: {
		Key: "queue_wait_s", Label: "wait", Unit: Seconds, Estimate: true, Roles: arrivalRoles,
		Formula: "Little's law: mean waiting / rate of leaving the engines' queue, those who gave up included.",
	},
	ExpectedQueue: {
		Key: "expected_waiting", Label: "Little's queue", Unit: Count, Estimate: true, Roles: arrivalRoles, Uses: []Distribution{QueueTime},
		Formula: "Rate of leaving the queue x measured wait. Below the gauge, the backlog is ageing or requests leave unseen.",
	},
	QueueGrowth: {
		Key: "queue_growth_per_s", Label: "queue growth", Unit: PerSecond, Roles: []Role{Waiting},
		Formula: "Change in all waiting requests over the window.",
	},
	ServiceTime: {
		Key: "service_time_s", Label: "service time", Unit: Seconds, Estimate: true, Uses: []Distribution{RequestTime, QueueTime},
		Formula: "Mean time in the batch of a complete answer while calm. Windows and holds are multiples of it.",
	},
	AnswerLength: {
		Key: "answer_tokens", Label: "answer length", Unit: Count, Estimate: true, Uses: []Distribution{OutputSize},
		Formula: "Mean tokens in an answer that is not cut short: from calm periods, unless answers have plainly changed.",
	},
	CallerTimeout: {
		Key: "caller_timeout_s", Label: "callers' timeout", Unit: Seconds, Estimate: true, Roles: []Role{Waiting, Running}, Uses: []Distribution{RequestTime},
		Formula: "--client-timeout, or how long those who gave up had stayed, while many timed out.",
	},
	Capacity: {
		Key: "capacity_per_s", Label: "capacity", Unit: PerSecond, Estimate: true, Roles: []Role{Steps, OutputTokens, AdmittedTokens, KVUsage}, Uses: []Distribution{OutputSize, TokenGap},
		Formula: "Calls of today's mix that fill the engine's time, by the model of its steps, at the largest batch that the slots and the KV cache allow.",
	},
	CapacityLow: {
		Key: "capacity_low_per_s", Label: "capacity, at least", Unit: PerSecond, Estimate: true, Roles: []Role{OutputTokens}, Uses: []Distribution{OutputSize},
		Formula: "The low end of capacity's 95% range. While the batch limit is unknown, it supposes one at the largest batch seen.",
	},
	CapacityHigh: {
		Key: "capacity_high_per_s", Label: "capacity, at most", Unit: PerSecond, Estimate: true, Roles: []Role{OutputTokens}, Uses: []Distribution{OutputSize},
		Formula: "The high end of capacity's 95% range, from the errors of the model and of the mix.",
	},
	WastedShare: {
		Key: "wasted_token_share", Label: "wasted tokens", Unit: Share, Estimate: true, Roles: []Role{OutputTokens}, Uses: []Distribution{OutputSize, RequestTime},
		Formula: "Share of generated tokens that reach nobody: abandoned, late or duplicate answers.",
	},
	LateShare: {
		Key: "late_share", Label: "finished late", Unit: Share, Estimate: true, Uses: []Distribution{RequestTime},
		Formula: "Share of finishes that took longer than --client-timeout.",
	},
	OutputTokenRate: {
		Key: "output_tokens_per_s", Label: "output tokens", Unit: PerSecond, Roles: []Role{OutputTokens},
		Formula: "Generated tokens, wasted ones included.",
	},
	PromptTokenRate: {
		Key: "prompt_tokens_per_s", Label: "prompt tokens", Unit: PerSecond, Roles: []Role{PromptTokens},
		Formula: "Prompt tokens of requests that started, cached ones included.",
	},
	FirstTokenP95: {
		Key: "first_token_p95_s", Label: "first token p95", Unit: Seconds, Uses: []Distribution{FirstTokenTime},
		Formula: "95th percentile over the window, interpolated in the engines' merged buckets. Requests that left the queue unserved are missing.",
	},
	StepTime: {
		Key: "step_time_s", Label: "step time", Unit: Seconds, Uses: []Distribution{TokenGap},
		Formula: "Mean time between a request's tokens.",
	},
	Slowdown: {
		Key: "slowdown", Label: "slowdown", Unit: Ratio, Estimate: true, Roles: []Role{Running, PromptTokens}, Uses: []Distribution{TokenGap},
		Formula: "Time taken / time that the model of its steps predicts for the same work. A pool shows its slowest engine.",
	},
	KVShare: {
		Key: "kv_usage", Label: "KV", Unit: Share, Roles: []Role{KVUsage},
		Formula: "Share of the KV cache in use. A pool shows its fullest engine or rank.",
	},
	KVTokens: {
		Key: "kv_tokens", Label: "KV tokens", Unit: Count, Roles: []Role{KVUsage, KVCapacity},
		Formula: "Share of the KV cache in use x its size.",
	},
	CacheHitShare: {
		Key: "cache_hit_share", Label: "cache hits", Unit: Share, Roles: []Role{CachedTokens, PromptTokens},
		Formula: "Cached / admitted prompt tokens.",
	},
	PreemptionRate: {
		Key: "preemptions_per_s", Label: "preemptions", Unit: PerSecond, Roles: []Role{Preemptions},
		Formula: "Requests put back in the queue for lack of KV.",
	},
	DraftAcceptance: {
		Key: "draft_acceptance", Label: "drafts accepted", Unit: Share, Roles: []Role{AcceptedTokens, DraftTokens},
		Formula: "Accepted speculative tokens / proposed ones.",
	},
	FrontendCPU: {
		Key: "frontend_cpu_cores", Label: "front end CPU", Unit: Ratio, Roles: []Role{FrontendCPUSeconds},
		Formula: "Cores used by the API server process, which tokenises. Near 1, requests wait before the engine.",
	},
	AdmittedTokenRate: {
		Key: "admitted_tokens_per_s", Label: "admitted tokens", Unit: PerSecond, Roles: []Role{AdmittedTokens},
		Formula: "Prompt tokens of requests that joined the batch, cached ones included, whether or not they got a first token.",
	},
	WastedWorkShare: {
		Key: "wasted_work_share", Label: "wasted time", Unit: Share, Estimate: true, Roles: []Role{AdmittedTokens, OutputTokens}, Uses: []Distribution{OutputSize},
		Formula: "Share of the engine's time, prefill included, that goes to requests which reach nobody.",
	},
	EvictedShare: {
		Key: "evicted_share", Label: "evicted", Unit: Share, Estimate: true, Roles: []Role{CachedTokens, PromptTokens, KVUsage, KVCapacity},
		Formula: "Share of prompt tokens that the cache had, but lost before they came back: the fall in hits since an idle prefix last outlived a request's stay.",
	},
	SessionsThatFit: {
		Key: "sessions_that_fit", Label: "sessions that fit", Unit: Count, Estimate: true, Roles: []Role{KVUsage, KVCapacity, Running, PromptTokens},
		Formula: "(KV tokens - shared prefix) / (mean prompt - shared prefix). Unknown unless calls extend earlier ones.",
	},
	ColdCapacity: {
		Key: "cold_capacity_per_s", Label: "capacity once evicted", Unit: PerSecond, Estimate: true, Roles: []Role{KVUsage, PromptTokens},
		Formula: "Capacity if every call computed all of its prompt but the shared prefix. At more calls than this, a cache collapse sustains itself.",
	},
}
