package report

import (
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
)

// An event is a line of the timeline. One with a label is also marked on the chart.
type event struct {
	at          time.Time
	text, label string
}

// surroundings is the incident and the calm on either side that its chart shows.
func surroundings(in *recipes.IncidentStory) recipes.Span {
	if len(in.Chart) == 0 {
		return in.Span()
	}
	return recipes.Span{From: in.Chart[0].From, To: in.Chart[len(in.Chart)-1].To}
}

func (t *teller) events(in *recipes.IncidentStory) []event {
	events := t.marks(in)
	for _, e := range in.Episodes {
		switch {
		case e.Until.Equal(e.Since):
			events = append(events, event{at: e.Since, text: e.Title})
			continue
		case e.Earlier:
			events = append(events, event{at: e.Since, text: "Already active: " + e.Title})
		default:
			events = append(events, event{at: e.Since, text: "Raised: " + e.Title})
		}
		if e.Until.Before(in.End) || ended(in) {
			events = append(events, event{at: e.Until, text: "Cleared: " + e.Title})
		}
	}
	if in.Peak != nil {
		events = append(events, event{at: in.Peak.Time, text: "The queue peaks at " + format.Count(in.Peak.Signals[metrics.TotalQueueDepth])})
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	return events
}

func (t *teller) marks(in *recipes.IncidentStory) (events []event) {
	for i, c := range in.Triggers {
		events = append(events, event{c.From, "Trigger: " + words.Change(c), ""})
		if i == 0 {
			events[0].label = "trigger"
		}
	}
	if !in.TriggerPassed().IsZero() {
		events = append(events, event{in.TriggerPassed(), "The trigger passes", "trigger passes"})
	}
	if in.Tipping != nil {
		events = append(events, event{in.Tipping.Time, "Callers begin to time out", "timeouts begin"})
	}
	return append(events, t.noteMarks(surroundings(in))...)
}

func (t *teller) noteMarks(span recipes.Span) (events []event) {
	for _, note := range t.Notes {
		if within(span, note.Time) {
			events = append(events, event{note.Time, "Note: " + note.Text, note.Text})
		}
	}
	return events
}
