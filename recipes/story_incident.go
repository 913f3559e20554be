package recipes

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

const (
	// Findings closer together than this, or than two windows, are one incident.
	calmBetweenIncidents = time.Minute
	// A trigger is sought at full resolution in this many samples, counted from the baseline's first.
	openingSamples = 3 * recentSamples
)

// An incidentNarrator follows one incident from its first finding.
type incidentNarrator struct {
	incident Incident
	noticed  time.Time // when the first finding was raised, or a stalled engine fell silent
	opening  []storySample
	chart    storyChart
	courses  []*findingCourse
	main     *findingCourse
	profile  *forecast.Profile // the latest at the engines' usual speed

	active    bool
	last      storySample // the latest with a finding
	peak      Moment
	repeats   float64 // the most a second that a caller has made
	endTally  tally
	seenCalm  bool // since last
	restarted time.Time
}

// A findingCourse is everything seen of one finding during an incident.
type findingCourse struct {
	whole   Episode
	episode int       // its latest, in Incident.Episodes
	seen    time.Time // when it was last active
	samples uint
	mean    meanSignals

	// The last two samples whose number is a power of two. The earlier lies a
	// quarter to half of the way in, clear of both onset and recovery.
	typical, candidate keptSnapshot
}

type keptSnapshot struct {
	*Snapshot
	pool   *metrics.Pool
	sample storySample
}

// troubledBy reports whether a finding opens an incident or keeps it open. A
// restart is shown for a while afterwards, but takes only a moment.
func (s *Snapshot) troubledBy(f Finding) bool {
	return f.Severity > Info || !words.Leads(f.ID) && f.ID != words.Fragile && f.Since.Equal(s.Time)
}

// newIncidentNarrator starts from the pool's calm samples. The pool has been followed since began.
func newIncidentNarrator(s *Snapshot, pool *metrics.Pool, began time.Time, before []storySample) *incidentNarrator {
	n := &incidentNarrator{incident: Incident{Pool: pool.Name}, noticed: s.Time, opening: slices.Clone(before)}
	for _, f := range s.Findings {
		if f.Pool == pool.Name && s.troubledBy(f) {
			n.incident.FirstSign = cmp.Or(n.incident.FirstSign, s.Explain(f).Summary)
			n.incident.Earlier = n.incident.Earlier || f.Earlier || f.Since.Before(began)
		}
	}
	for i := range pool.Engines {
		if silence := pool.Engines[i].Silence; silence.Stalled() && s.Time.Add(-silence.For).Before(n.noticed) {
			n.noticed = s.Time.Add(-silence.For)
		}
	}
	for i := range before {
		n.chart.add(&before[i])
	}
	return n
}

// add takes in a sample and reports whether the incident is active in it.
func (n *incidentNarrator) add(s *Snapshot, pool *metrics.Pool, sample *storySample, verdict string) bool {
	n.chart.add(sample)
	if len(n.opening) < openingSamples {
		n.opening = append(n.opening, *sample)
	}
	if !pool.Conditions.Slow {
		n.profile = cmp.Or(pool.Profile, n.profile)
	}
	n.active = false
	var ahead *findingCourse // the first in this snapshot, which explains the others
	for _, f := range s.Findings {
		if f.Pool != pool.Name || !s.troubledBy(f) && f.ID != "recovering" {
			continue
		}
		n.active = true
		course := n.follow(keptSnapshot{s, pool, *sample}, f)
		if ahead == nil {
			ahead = course
		}
		if course == n.main {
			n.main = ahead
		}
	}
	if !n.active {
		n.seenCalm = n.seenCalm || verdict != Unknown
		if sample.time.Sub(n.last.time) <= sample.window { // its rates still hold some of the incident
			n.endTally = sample.tally
		}
		return false
	}
	if n.main == nil || ahead.whole.Severity > n.main.whole.Severity {
		n.main = ahead
	}
	if c := pool.Culprit(); c != nil && pool.Retries.Source != 0 && c.Repeats() > n.repeats {
		n.repeats, n.incident.Callers, n.incident.CallersAt = c.Repeats(), pool.Callers, s.Time
	}
	n.last, n.endTally, n.seenCalm = *sample, sample.tally, false
	if queue := sample.signals[metrics.TotalQueueDepth]; pool.Queue.Congested() && queue > n.peak.Signals[metrics.TotalQueueDepth] {
		n.peak = sample.moment()
	}
	for i := range pool.Engines {
		if at := pool.Engines[i].RestartedAt; at.After(n.restarted) {
			n.restarted = at
		}
	}
	return true
}

// follow extends the course and the episode of an active finding.
func (n *incidentNarrator) follow(s keptSnapshot, f Finding) *findingCourse {
	course, episodes := n.courseOf(f.ID), &n.incident.Episodes
	if course == nil {
		course = &findingCourse{whole: Episode{Finding: f, Title: s.Explain(f).Title}, candidate: s}
		n.courses = append(n.courses, course)
	}
	// Past the limit, a finding that comes and goes is one long episode.
	if course.samples == 0 || f.Since.After(course.seen) && len(*episodes) < storyEpisodes {
		course.episode = len(*episodes)
		*episodes = append(*episodes, Episode{Finding: f, Title: course.whole.Title})
	}
	course.whole.extend(f, s.Time)
	(*episodes)[course.episode].extend(f, s.Time)
	course.seen = s.Time
	course.mean.add(&s.sample)
	if course.samples++; bits.OnesCount(course.samples) == 1 && !s.remedied(f.Pool) {
		course.typical, course.candidate = course.candidate, s
	}
	return course
}

func (n *incidentNarrator) courseOf(id string) *findingCourse {
	if i := slices.IndexFunc(n.courses, func(c *findingCourse) bool { return c.whole.ID == id }); i >= 0 {
		return n.courses[i]
	}
	return nil
}

func (e *Episode) extend(f Finding, until time.Time) {
	e.Until, e.Severity = until, max(e.Severity, f.Severity)
	if f.Confidence == Confirmed {
		e.Confidence = Confirmed
	}
}

func (n *incidentNarrator) settled(sample *storySample) bool {
	return sample.time.Sub(n.last.time) > max(calmBetweenIncidents, 2*sample.window)
}

// finish tells the incident. latest is the pool's latest sample, and ifActive
// the ending if the incident was active in it.
func (n *incidentNarrator) finish(latest *storySample, ifActive Ending) Incident {
	in := n.incident
	in.Chart, in.Final = n.chart.points(), latest.moment()
	in.Main, in.Sustained = n.main.whole, Period{Span{n.main.whole.Since, n.main.whole.Until}, n.main.mean.value()}
	if !n.peak.Time.IsZero() {
		in.Peak = new(n.peak)
	}
	in.Repeated = slices.ContainsFunc(in.Episodes, func(e Episode) bool { return e.ID == "retry-storm" || e.ID == "duplicate-execution" })
	in.Blurred = n.main.typical.sample.blurred
	start := n.tellOpening(&in)
	n.explain(&in)
	in.To = n.last.time
	switch {
	case n.active:
		in.Ending, n.endTally = ifActive, latest.tally
	case !n.seenCalm:
		in.Ending = OutOfSight
	case n.restarted.After(in.Main.Since):
		in.Ending = AfterRestart
	default:
		in.Ending, in.Relief = Recovered, n.relief(&in)
	}
	in.Totals = n.endTally.since(start)
	return in
}

func (n *incidentNarrator) explain(in *Incident) {
	s := n.main.typical
	f := s.Findings[slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Pool == in.Pool && f.ID == in.Main.ID })]
	in.Explanation, in.ExplainedAt, in.Blind = s.Explain(f), s.Time, s.pool.Blind
	hints := s.Hints
	// In a loop nearly every call uses all its tries, so they can be counted.
	if ratio := s.pool.Signals[metrics.ExecutionsPerCall]; attemptsOf(s.pool, hints) == 0 && in.Main.ID == "metastable-loop" && s.pool.Retries.Counted && ratio >= 1.5 {
		hints.ClientAttempts = int(math.Round(ratio))
	}
	plan := OutlinePlan(s.pool, hints, Goal{})
	if in.Callers == nil {
		in.Callers, in.CallersAt = s.pool.Callers, s.Time
	}
	in.Margins, in.rerun = marginsOf(in, plan), n.rerunOf(in, s.pool, plan.Attempts)
}

// marginsOf takes the plan of the pool as it was in the incident.
func marginsOf(in *Incident, plan Plan) Margins {
	m := Margins{float64(plan.Engines), metrics.Unknown(), plan.TippingQueue, metrics.Unknown()}
	if in.Repeated && in.Peak != nil && plan.Attempts > 1 {
		m.SelfHealingRate = plan.HealingRate
	}
	for _, trigger := range in.Triggers {
		if trigger.Factor == Demand {
			m.EnginesForPeak = math.Ceil(m.Engines * trigger.After / plan.Low)
		}
	}
	return m
}
