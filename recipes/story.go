package recipes

import (
	"time"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/recipes/words"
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
	Incidents []IncidentStory // in time order
	Notes     []Note
	Warnings  []string // of reading the input: what was skipped or assumed
	Gaps      []Span   // when nothing was sampled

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
	Totals               metrics.Totals
	Chart                []Point
	Blind                []string
	Doubt                string // a sign of trouble that the data can neither confirm nor rule out

	planned words.View // when it was last calm, or else last seen
}

// An IncidentStory is an incident as it ended, with what the screen showed along the way.
type IncidentStory struct {
	Incident

	Baseline  *Period // nil if no calm was seen before it
	Tipping   *Moment // nil unless it Tipped
	Peak      *Moment // of the queue; nil if it was never more than chance
	Episodes  []Episode
	FirstSign string // the first finding, in words
	Blurred   bool   // clients may have retried, which looks like more calls until the prefix cache shows it
	Repeated  bool   // a finding says that calls ran more than once

	// Sustained averages the time in which the main finding led, and Explanation words it as of one moment in that.
	Sustained   Period
	Explanation Explanation
	ExplainedAt time.Time
	Callers     []metrics.Caller // when one repeated most; none without an access log
	CallersAt   time.Time
	Final       Moment // after the calm that followed it, or else the last that was seen

	Margins Margins
	Rerun   *forecast.Answer // nil unless it was simulated; it has no Fixes if that went otherwise
	Chart   []Point
	Blind   []string

	rerun *rerun
}

// Span is from the trigger to the last moment of trouble.
func (in *IncidentStory) Span() Span { return Span{in.Start, in.End} }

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

// Margins are the limits within which an incident would not have happened.
// Any may be unknown.
type Margins struct {
	Engines, EnginesForPeak float64 // that the pool had, and that would have served the trigger's calls
	TippingQueue            float64 // waiting requests at which timeouts begin
	SelfHealingRate         float64 // calls a second below which retries cannot sustain a loop
}
