package report

import (
	"fmt"
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// tellIncident adds one incident, with headings of the given level.
func (t *teller) tellIncident(in *recipes.Incident, level int) {
	t.paragraph("Summary", t.summary(in))
	// The summary has given the date.
	defer func(dated bool) { t.dated = dated }(t.dated)
	t.dated = t.crossesMidnight(surroundings(in))
	t.chart(in.Chart, episodeBands(in), t.marks(in))

	t.heading(level, "What happened")
	t.paragraph("Baseline", t.baseline(in))
	t.paragraph("Trigger", t.trigger(in))
	t.paragraph("Tipping point", t.tipping(in))
	t.paragraph("What sustained it", fmt.Sprintf("%s (%s). As diagnosed at %s: \"%s\"",
		in.Main.Title, in.Main.Confidence, t.clock(in.ExplainedAt), in.Explanation.Summary))
	t.list(in.Explanation.Evidence)
	t.paragraph("How it ended", t.ending(in))
	t.paragraph("Cost", cost(in.Totals), repeats(in), t.caveat(in))
	t.table(comparison(in))
	t.tellCallers(in, level)

	t.heading(level, "What would have prevented it")
	t.list(margins(in))
	t.tellRerun(in.Rerun)
	if advised := advice(in.Explanation); len(advised) > 0 {
		t.paragraph("", "What stormtop advised at "+t.clock(in.ExplainedAt)+", in order:")
		t.steps(advised)
	}

	t.heading(level, "Timeline")
	rows := [][]string{{t.zoneName(), "Offset", "Event"}}
	for _, e := range t.events(in) {
		offset := format.Duration(e.at.Sub(t.Origin))
		if e.at.Before(t.Origin) { // in the lead-in of a cut
			offset = "-" + format.Duration(t.Origin.Sub(e.at))
		}
		rows = append(rows, []string{t.clock(e.at), offset, e.text})
	}
	t.table(rows)
}

func (t *teller) summary(in *recipes.Incident) string {
	this := "This critical incident"
	if in.Main.Severity < recipes.Critical {
		this = "This warning-level incident"
	}
	began := this + " began at " + t.clock(in.From)
	switch {
	case in.Earlier:
		began = this + " was already under way at " + t.clock(in.From)
	case len(in.Triggers) > 0:
		began += ", when " + change(in.Triggers[0]) + ","
	}
	text := fmt.Sprintf("%s and lasted %s.", began, lasted(in))
	if in.Length() == 0 {
		text = began + "."
	}
	if passed := in.TriggerPassed; !passed.IsZero() && in.To.After(passed) {
		text += fmt.Sprintf(" The trigger had passed after about %s.", format.Duration(passed.Sub(in.From)))
	}
	if lost := in.Totals.LostCalls; lost.Sum >= 0.5 && lost.Coverage >= mostOfTheTime {
		text += " It cost " + estimate(lost) + " calls"
		if in.Totals.LostShare < 1 {
			text += " (" + format.Share(in.Totals.LostShare) + ")"
		}
		text += "."
	}
	if in.Ending == recipes.Ongoing {
		text += " The period ends before it does."
	}
	return text
}

func lasted(in *recipes.Incident) string {
	if in.Earlier || !ended(in) {
		return "at least " + format.Duration(in.Length())
	}
	return format.Duration(in.Length())
}

func ended(in *recipes.Incident) bool {
	return in.Ending == recipes.Recovered || in.Ending == recipes.AfterRestart
}

func (t *teller) baseline(in *recipes.Incident) string {
	if in.Baseline == nil {
		return "Unknown: no calm was seen before the incident."
	}
	return fmt.Sprintf("%s These are means over the %s before it.", load(&in.Baseline.Signals), format.Duration(in.Baseline.Length()))
}

func (t *teller) trigger(in *recipes.Incident) string {
	first := in.Episodes[0]
	switch {
	case in.Earlier && t.From.Sub(t.Origin) > t.Interval:
		return "It came before this period. Give an earlier --from."
	case in.Earlier:
		return "Unknown: it came before the data begins. If Prometheus has the earlier samples, stormtop import can fetch them."
	case len(in.Triggers) == 0 && in.Baseline == nil:
		return fmt.Sprintf("Unknown, with no baseline to compare. The first sign, at %s: %s", t.clock(first.Since), in.FirstSign)
	case len(in.Triggers) == 0:
		return fmt.Sprintf("No step in calls, lengths or engine speed came first. The first sign, at %s: %s", t.clock(first.Since), in.FirstSign)
	}
	return strings.Join(mapped(in.Triggers, func(c recipes.Change) string {
		end := "That lasted at least " + format.Duration(c.Length()) + "."
		switch blurred := in.Blurred && (c.Factor == recipes.Demand || c.Factor == recipes.Attempts); {
		case blurred && c.Reverted:
			end = "Clients' retries blur its end, but it had passed by about " + t.clock(c.To) + "."
		case blurred:
			end = "It was not seen to end, though clients' retries could hide that."
		case c.Reverted:
			end = fmt.Sprintf("That lasted %s, until about %s.", format.Duration(c.Length()), t.clock(c.To))
		}
		return fmt.Sprintf("At about %s, %s. %s", t.clock(c.From), change(c), end)
	}), " ")
}

var factors = map[recipes.Factor]struct {
	name  string
	write func(float64) string
	unit  string
}{
	recipes.Demand:       {"calls", format.Rate, ""},
	recipes.Attempts:     {"calls, counting any retries,", format.Rate, ""},
	recipes.AnswerLength: {"the mean answer", format.Count, " tokens"},
	recipes.PromptLength: {"the mean prompt", format.Count, " tokens"},
	recipes.StepSlowdown: {"step time", format.Number, " times the usual"},
	recipes.Refusing:     {"refusals", format.Rate, ""},
	recipes.EngineCount:  {"the number of engines", format.Count, ""},
}

func change(c recipes.Change) string {
	factor, verb := factors[c.Factor], "rose"
	if c.After < c.Before {
		verb = "fell"
	}
	return fmt.Sprintf("%s %s from %s to %s%s", factor.name, verb, factor.write(c.Before), factor.write(c.After), factor.unit)
}

func (t *teller) tipping(in *recipes.Incident) string {
	var sentences []string
	if tip := in.Tipping; tip != nil {
		sentences = append(sentences, sentence(
			fmt.Sprintf("at %s, %s in, requests began to outlast their callers' patience, with %s waiting",
				t.clock(tip.Time), format.Duration(tip.Time.Sub(in.From)), format.Count(tip.Signals[metrics.TotalQueueDepth])),
		), sentence(phrase(&in.Sustained.Signals, metrics.CallerTimeout, "their timeout was %s")))
	} else if in.Earlier {
		sentences = append(sentences, "If there was one, it came before the first sample.")
	} else if in.Peak != nil {
		sentences = append(sentences, "Callers were not seen to time out in a queue.")
	}
	if peak := in.Peak; peak != nil {
		sentences = append(sentences, fmt.Sprintf("The queue peaked at %s, at %s.", format.Count(peak.Signals[metrics.TotalQueueDepth]), t.clock(peak.Time)))
	}
	return strings.Join(sentences, " ")
}

func (t *teller) ending(in *recipes.Incident) string {
	at, final := t.clock(in.To), &in.Final.Signals
	switch in.Ending {
	case recipes.Ongoing:
		var clauses []string
		if final[metrics.TotalQueueDepth] > 0 {
			clauses = append(clauses, phrase(final, metrics.TotalQueueDepth, "the queue stood at %s"))
		}
		if final[metrics.FailedShare] >= 0.05 {
			clauses = append(clauses, phrase(final, metrics.FailedShare, "%s of calls were failing"))
		}
		return fmt.Sprintf("It was still going on at %s, the last sample. %s", at, sentence(clauses...))
	case recipes.OutOfSight:
		return fmt.Sprintf("Unknown: too little was seen after %s.", at)
	case recipes.AfterRestart:
		return fmt.Sprintf("It was over by %s, after an engine restarted.", at)
	}
	text := fmt.Sprintf("It was over by %s.", at)
	switch {
	case len(in.Relief) > 0:
		return text + " What had changed: " + strings.Join(mapped(in.Relief, change), "; ") + "."
	case !in.TriggerPassed.IsZero():
		return text + " The trigger had passed, and nothing else was seen to change."
	}
	return text + " The data does not show why."
}

func repeats(in *recipes.Incident) string {
	if !in.Repeated || in.Totals.RepeatedExecutions.Coverage < littleOfTheTime {
		return ""
	}
	return fmt.Sprintf("The engines took in %s repeats of earlier requests.", estimate(in.Totals.RepeatedExecutions))
}

// caveat says in which direction the cost may be far off.
func (t *teller) caveat(in *recipes.Incident) string {
	switch {
	case in.Peak != nil && t.Hints.ClientTimeout == 0 && !(in.Totals.LostShare > 0.01):
		return "A caller who gives up without closing is not seen. If callers have a timeout, report again with --client-timeout."
	case in.Totals.Inflated && in.Totals.LostCalls.Coverage >= littleOfTheTime:
		return "A client's retry can look like a new call, so calls and losses may be far off. Take them from the clients' logs if you can."
	}
	return ""
}

var compared = []metrics.Signal{
	metrics.CallRate, metrics.ArrivalRate, metrics.ExecutionsPerCall, metrics.Goodput, metrics.Capacity, metrics.FailedShare,
	metrics.RefusalRate, metrics.TotalQueueDepth, metrics.QueueWait, metrics.FirstTokenP95, metrics.OutputTokenRate, metrics.WastedShare, metrics.KVShare,
}

// comparison sets the main finding's signals between those before and at the end.
// A trigger has a column of its own, since it may have passed before that finding came.
func comparison(in *recipes.Incident) [][]string {
	before, trigger, shown := metrics.NoSignals(), metrics.NoSignals(), slices.Clone(compared)
	if in.Baseline != nil {
		before = in.Baseline.Signals
	}
	for _, c := range in.Triggers {
		if signal, found := triggerSignals[c.Factor]; found {
			if before[signal], trigger[signal] = c.Before, c.After; !slices.Contains(shown, signal) {
				shown = append(shown, signal)
			}
		}
	}
	rows := [][]string{{"Signal", "Baseline", "In the trigger", "During " + in.Main.ID, "Afterwards"}}
	if !ended(in) {
		rows[0][4] = "Last seen"
	}
	for _, signal := range shown {
		values := []float64{before[signal], trigger[signal], in.Sustained.Signals[signal], in.Final.Signals[signal]}
		if slices.ContainsFunc(values, func(v float64) bool { return v > 0 }) {
			rows = append(rows, append([]string{signal.Info().Label}, mapped(values, func(v float64) string { return format.Signal(signal, v) })...))
		}
	}
	if !slices.ContainsFunc(trigger[:], metrics.Known) {
		return mapped(rows, func(row []string) []string { return slices.Delete(row, 2, 3) })
	}
	return rows
}

var triggerSignals = map[recipes.Factor]metrics.Signal{
	recipes.Demand: metrics.CallRate, recipes.Attempts: metrics.ArrivalRate, recipes.AnswerLength: metrics.AnswerLength, recipes.StepSlowdown: metrics.Slowdown,
}

func margins(in *recipes.Incident) (items []string) {
	m := in.Margins
	if metrics.Known(m.TippingQueue) {
		items = append(items, fmt.Sprintf("A cap on the queue. A request that arrives behind more than ~%s others is not answered in time.", format.Count(m.TippingQueue)))
	}
	if metrics.Known(m.SelfHealingRate) {
		items = append(items, fmt.Sprintf("Fewer retries. With these, the pool heals by itself only below ~%s of calls.", format.Rate(m.SelfHealingRate)))
	}
	if m.EnginesForPeak > m.Engines {
		items = append(items, fmt.Sprintf("Capacity for the peak: %s such engines instead of %s.", format.Count(m.EnginesForPeak), format.Count(m.Engines)))
	}
	return items
}
