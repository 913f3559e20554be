package recipes

import (
	"time"

	"stormtop/internal/forecast"
	"stormtop/metrics"
)

// A Story is what a recording shows, arranged for a retrospective.
type Story struct {
	Span
	Origin   time.Time // of the input's first sample, from which offsets count
	Interval time.Duration
	Hints    metrics.Hints
	SawGPU   bool
	Zone     *time.Location // in which to word its times; nil is UTC

	// Inconclusive means that the lack of an incident would prove nothing: the
	// story is very short, a pool's verdict was mostly unknown, or a pool has a Doubt.
	Inconclusive bool

	Sources   []SourceStory
	Pools     []PoolStory
	Incidents []Incident // in time order
	Notes     []Note
	Gaps      []Span // when nothing was sampled

	// What was left out to keep memory bounded. The gravest incidents are kept.
	OmittedIncidents, OmittedNotes, OmittedGaps int
}

// A Span is a stretch of time.
type Span struct{ From, To time.Time }

// Length is how long the span lasts.
func (s Span) Length() time.Duration { return s.To.Sub(s.From) }

// A Note is something that the user wrote while recording.
type Note struct {
	Time time.Time
	Text string
}

// A SourceStory is how one target answered.
type SourceStory struct {
	Target, Product string
	Failing         time.Duration
	Problem         metrics.Problem // the latest
}

// A PoolStory is one pool over the whole story.
type PoolStory struct {
	Name, Product, Proxy string
	Engines              int                      // the most at one time
	Verdicts             map[string]time.Duration // how long each held
	Mean                 metrics.Signals
	Totals               Totals
	Chart                []Point
	Blind                []string
	Doubt                string // a sign of trouble that the data can neither confirm nor rule out

	planned metrics.Pool // when it was last calm, or else last seen
}

// An Incident is a run of one pool's findings above Info, with no long calm in
// between. Its span reaches back to the trigger.
type Incident struct {
	Span
	Pool    string
	Earlier bool // it was under way when the story began

	Baseline *Period  // nil if no calm was seen before it
	Triggers []Change // earliest first; none if nothing stood out
	Tipping  *Moment  // when callers began to give up or retry; nil if that was not seen
	Peak     *Moment  // of the queue; nil if it was never more than chance
	Episodes []Episode

	TriggerPassed time.Time // when the last of Triggers reverted; zero unless all did
	FirstSign     string    // the first finding, in words
	Blurred       bool      // clients may have retried, which looks like more calls until the prefix cache shows it
	Repeated      bool      // a finding says that calls ran more than once

	// Main is the finding that best explains the others. Sustained averages the
	// time in which it held, and Explanation words it as of one moment in it.
	Main        Episode
	Sustained   Period
	Explanation Explanation
	ExplainedAt time.Time
	Callers     []metrics.Caller // at that moment; none without an access log
	CallersAt   time.Time

	Ending Ending
	Relief []Change // what had changed when it ended, besides the trigger passing
	Final  Moment   // after the calm that followed it, or else the last that was seen

	Totals  Totals
	Margins Margins
	Rerun   *forecast.Answer // nil unless it was simulated; it has no Fixes if that went otherwise
	Chart   []Point
	Blind   []string

	rerun *rerun
}

// An Episode is an unbroken stretch of one finding.
type Episode struct {
	Finding
	Until time.Time
	Title string
}

// A Period is a pool's mean signals over a span.
type Period struct {
	Span
	Signals metrics.Signals
}

// A Moment is a pool's signals in one snapshot.
type Moment struct {
	Time    time.Time
	Signals metrics.Signals
}

// A Point is one step of a chart. Steps are of equal length, and one without
// samples has unknown signals.
type Point = Period

// A Change is a step in the load on a pool, or in what serves it.
type Change struct {
	Factor
	Span
	Before, After float64
	Reverted      bool // at To; otherwise it lasted at least that long
}

// A Factor is something outside the queue that can start or end an incident.
// The JSON report uses these strings.
type Factor string

// The factors.
const (
	Demand       Factor = "calls_per_s"
	Attempts     Factor = "attempts_per_s" // stands in for Demand where retries cannot be told from calls
	AnswerLength Factor = "answer_tokens"
	PromptLength Factor = "prompt_tokens"
	StepSlowdown Factor = "slowdown"
	Refusing     Factor = "refused_per_s"
	EngineCount  Factor = "engines"
)

// An Ending is how an incident left the story. The JSON report uses these strings.
type Ending string

// The endings.
const (
	Recovered    Ending = "recovered"
	AfterRestart Ending = "restarted" // recovered, and an engine had restarted
	Ongoing      Ending = "ongoing"   // the story ends first
	OutOfSight   Ending = "unseen"    // the findings lapsed for lack of data
)

// Totals count what a span of time cost.
type Totals struct {
	Calls, LostCalls, RepeatedExecutions Total
	Tokens, WastedTokens                 Total

	LostShare, WastedShare float64 // over the time in which both terms were known
	Inflated               bool    // Calls and LostCalls may include many retries by clients
}

// A Total is a rate summed over the time in which it was known.
type Total struct {
	Sum      float64 // unknown if the rate never was
	Coverage float64 // share of the span, 0 to 1
}

// Margins are the limits within which an incident would not have happened.
// Any may be unknown.
type Margins struct {
	Engines, EnginesForPeak float64 // that the pool had, and that would have served the trigger's calls
	TippingQueue            float64 // waiting requests at which timeouts begin
	SelfHealingRate         float64 // calls a second below which retries cannot sustain a loop
}
