package report

import (
	"cmp"
	"fmt"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/incident"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
)

// A fact is one of the five lines that tell an incident to someone who reads no further.
type fact struct{ Label, Text string }

func (t *teller) ticket(in *recipes.IncidentStory) []fact {
	return []fact{
		{"What", fmt.Sprintf("%s: %s, %s.", subject(in.Explanation.Title, in.Pool), in.Main.Severity, in.Main.Confidence)},
		{"When", t.when(in)},
		{"Why", why(in)},
		{"Cost", say.Join(words.Cost(in.Cost()), delay(in))},
		{"End", ending(in)},
	}
}

func (t *teller) when(in *recipes.IncidentStory) string {
	start, end := t.date(in.Start), t.clock(in.End)+" "+t.zoneName()
	if in.Span().Length() == 0 {
		return start + " " + t.zoneName() + "."
	}
	return fmt.Sprintf("From %s to %s, %s.", say.If(in.Earlier, "before ")+start, end, lasted(in))
}

// delay is what callers paid even if none was lost.
func delay(in *recipes.IncidentStory) string {
	during := in.Sustained.Signals[metrics.FirstTokenP95]
	if in.Baseline == nil {
		return say.If(during > 1, say.Sentence("First token p95 was %s.", say.Seconds(during)))
	}
	before := in.Baseline.Signals[metrics.FirstTokenP95]
	return say.If(during > 2*before, say.Sentence("First token p95 rose from %s to %s.", say.Seconds(before), say.Seconds(during)))
}

// why is what began it, what kept it going, and who did that.
func why(in *recipes.IncidentStory) string {
	var began, kept string
	cause := in.Cause
	if len(in.Triggers) > 0 {
		first := in.Triggers[0]
		if began = words.Change(first); first.Reverted {
			began += " for about " + format.Duration(first.To.Sub(first.From))
		}
		if first.Factor == cause || first.Factor == metrics.MoreAttempts && cause == metrics.MoreCalls {
			cause = 0
		}
	}
	switch {
	case cause == 0:
	case cause == metrics.MoreEvictions:
		kept = say.If(began != "", "then ") + "more sessions were open than fit in the KV cache, so each was evicted before its next turn"
	case cause == metrics.MoreTries:
		kept = say.If(began != "", "then ") + "retries kept the engines overloaded"
	case cause == metrics.MoreCalls && in.Baseline == nil:
		kept = "more " + cmp.Or(say.If(metrics.Known(in.Sustained.Signals[metrics.CallRate]), "calls"), "attempts, which may include retries,") + " came than could be served"
	default:
		kept = "the main cause was " + words.Cause(cause)
	}
	if in.Cause == 0 && began == "" || in.Main.ID == "down" || in.Main.ID == "stalled" { // no load explains these
		return in.Explanation.Summary
	}
	return say.Join(sentence(began), sentence(kept), say.If(in.Earlier, "Its start was not seen."), say.Sentence("The culprit was %s.", say.Name(in.Culprit)))
}

func ending(in *recipes.IncidentStory) string {
	remedy := say.Sentence("A remedy was applied (%s).", strings.Join(in.Remedies, "; "))
	switch final := &in.Final.Signals; in.Ending {
	case incident.Ongoing:
		state := say.List(
			say.If(final[metrics.TotalQueueDepth] >= 1, phrase(final, metrics.TotalQueueDepth, "%s waiting")),
			say.If(final[metrics.FailedShare] >= 0.05, phrase(final, metrics.FailedShare, "%s of calls failing")))
		return say.Join("It was still going on at the last sample"+say.Sentence(", with %s", strings.Join(state, " and "))+".", remedy)
	case incident.OutOfSight:
		return "Not known: too little was seen after that."
	}
	after := mapped(in.Relief, words.Change)
	if in.Ending == incident.AfterRestart {
		after = []string{"an engine restarted"}
	}
	return say.Join(remedy, cmp.Or(say.Sentence("It recovered after %s.", strings.Join(after, " and ")),
		say.If(remedy != "", "It then recovered."), say.If(!in.TriggerPassed().IsZero(), "It recovered once the trigger had passed."), "It recovered; the data does not show why."))
}

// summary is the ticket as one paragraph.
func (t *teller) summary(in *recipes.IncidentStory) string {
	return strings.Join(mapped(t.ticket(in), func(f fact) string { return f.Text }), " ")
}
