package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"stormtop/recipes"
)

// An EventKind says what an Event is about.
type EventKind uint8

// The kinds of event.
const (
	FindingEvent EventKind = iota
	IncidentEvent
	SourceEvent // a source gave no usable page
	NoteEvent   // the user wrote a note
)

// An Event is something that began at one snapshot and may have ended since.
type Event struct {
	Kind       EventKind
	Sample     int // the number of the snapshot that first showed it
	Start, End time.Time
	Severity   recipes.Severity // the worst that it reached
	About      string           // a pool or a target
	Title      string
	Text       string
}

// A Turn is a change of the headline verdict.
type Turn struct {
	Time     time.Time
	Verdict  string
	Severity recipes.Severity
}

type eventKey struct {
	kind      EventKind
	id, about string
}

// A journal turns the states in successive snapshots into events.
type journal struct {
	limit     int
	events    []*Event // oldest first
	active    map[eventKey]*Event
	incidents map[string]*Event // by ID, while a relapse could reopen them
	turns     []Turn
}

func (j *journal) add(sample int, s *recipes.Snapshot) {
	still := make(map[eventKey]*Event, len(j.active))
	observe := func(key eventKey, severity recipes.Severity, words func() (title, text string)) {
		event := j.active[key]
		if event == nil {
			event = &Event{Kind: key.kind, Sample: sample, Start: s.Time, About: key.about}
			event.Title, event.Text = words()
			j.events = append(j.events, event)
		}
		event.Severity = max(event.Severity, severity)
		still[key] = event
	}
	for _, source := range s.Sources {
		if problem := source.Problem; problem.Kind != "" {
			observe(eventKey{SourceEvent, string(problem.Kind), source.Target}, recipes.Warning, func() (string, string) {
				return "Source " + string(problem.Kind), problem.Detail + " (" + source.Target + ")"
			})
		}
	}
	j.addIncidents(sample, s)
	for _, finding := range slices.Backward(s.Findings) {
		observe(eventKey{FindingEvent, finding.ID, finding.Pool}, finding.Severity, func() (string, string) {
			explanation := s.Explain(finding)
			return explanation.Title, explanation.Summary
		})
	}
	for _, note := range s.Notes {
		j.events = append(j.events, &Event{Kind: NoteEvent, Sample: sample, Start: s.Time, End: s.Time, Title: "Note", Text: note})
	}
	for key, event := range j.active {
		if still[key] == nil {
			event.End = s.Time
		}
	}
	j.active = still
	j.addTurn(s)
	j.trim()
}

// addIncidents keeps one event for each, as its pool's case tells it.
func (j *journal) addIncidents(sample int, s *recipes.Snapshot) {
	known := j.incidents
	j.incidents = map[string]*Event{}
	for i := range s.Pools {
		in := s.Cases[s.Pools[i].Name].Incident
		if in == nil || in.Main.Severity == recipes.Info {
			continue
		}
		event := known[in.ID]
		if event == nil {
			event = &Event{Kind: IncidentEvent, Sample: sample, Start: in.Start, About: in.Pool, Title: "Incident"}
			j.events = append(j.events, event)
		}
		if j.incidents[in.ID], event.Severity, event.End = event, in.Main.Severity, in.End; in.Open() {
			event.End, event.Text = time.Time{}, strings.TrimPrefix(strings.Join(s.View(&s.Pools[i]).Account(), " "), "Incident ")
		}
	}
	for id, event := range known {
		if j.incidents[id] == nil {
			event.End = cmp.Or(event.End, s.Time)
		}
	}
}

func (j *journal) addTurn(s *recipes.Snapshot) {
	turn := Turn{Time: s.Time, Verdict: s.Verdict(), Severity: s.Lead().Severity}
	if n := len(j.turns); n == 0 || j.turns[n-1].Verdict != turn.Verdict {
		j.turns = append(j.turns[max(0, n-j.limit):], turn)
	}
}

// trim forgets the oldest quarter of the events that have ended, once there are too many.
func (j *journal) trim() {
	if len(j.events) <= j.limit+len(j.active) {
		return
	}
	excess := j.limit / 4
	j.events = slices.DeleteFunc(j.events, func(e *Event) bool {
		if e.End.IsZero() {
			return false
		}
		excess--
		return excess >= 0
	})
}
