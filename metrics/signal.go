package metrics

// A Signal is one measured or estimated quantity of a pool or an engine.
type Signal uint8

// The signals. [Signal.Info] defines each.
const (
	QueueDepth Signal = iota
	ProxyQueueDepth
	TotalQueueDepth
	DeferredDepth
	BatchSize
	Slots
	KVBatch
	Orphans

	CallRate
	ArrivalRate
	StartRate
	FinishRate
	AbandonRate
	AbandonQueuedRate
	RefusalRate
	Goodput
	FailedShare

	ExecutionsPerCall
	AttemptsPerCall
	ResentShare
	SamplesPerCall

	AdmissionGap
	AdmissionGapTokens
	LostBeforeEngine
	DiscardedPrefill

	QueueWait
	ExpectedQueue
	QueueGrowth
	ServiceTime
	AnswerLength
	CallerTimeout

	Capacity
	CapacityLow
	CapacityHigh
	WastedShare
	LateShare

	OutputTokenRate
	PromptTokenRate
	FirstTokenP95
	StepTime
	Slowdown
	KVShare
	KVTokens
	CacheHitShare
	PreemptionRate
	DraftAcceptance
	FrontendCPU

	AdmittedTokenRate
	WastedWorkShare
	EvictedShare
	SessionsThatFit
	ColdCapacity

	signalCount
)

// Signals holds one number for each Signal. Range over it to visit them all.
type Signals [signalCount]float64

// NoSignals returns Signals that are all unknown.
func NoSignals() (s Signals) {
	fillUnknown(s[:])
	return s
}

// A Unit says how to write a signal.
type Unit uint8

// The units.
const (
	Count     Unit = iota
	PerSecond      // requests, calls or tokens, as the label says
	Seconds
	Share // 0 to 1
	Ratio
)

// SignalInfo lets a number explain itself.
type SignalInfo struct {
	Key      string // in JSON and exported metrics
	Label    string
	Unit     Unit
	Estimate bool // shown with a ~
	Formula  string
	Roles    []Role         // the series behind it
	Uses     []Distribution // the histograms behind it
}

// Info describes the signal.
func (s Signal) Info() SignalInfo { return signalInfo[s] }
