package report

import (
	"fmt"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/incident"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
)

// tellIncident adds one incident below its ticket, with headings of the given level.
func (t *teller) tellIncident(in *recipes.IncidentStory, level int) {
	// The ticket has given the date.
	defer func(dated bool) { t.dated = dated }(t.dated)
	t.dated = t.crossesMidnight(surroundings(in))
	t.chart(in.Chart, episodeBands(in), t.marks(in))

	t.heading(level, "What happened")
	t.paragraph("Baseline", t.baseline(in))
	t.paragraph("Trigger", t.trigger(in))
	t.paragraph("Tipping point", t.tipping(in))
	t.paragraph("Diagnosis", fmt.Sprintf("At %s, stormtop said: \"%s\"", t.clock(in.ExplainedAt), in.Explanation.Summary))
	t.list(in.Explanation.Evidence)
	t.paragraph("", repeats(in), caveat(in), "The incident's id is "+in.ID+".")
	t.table(comparison(in))
	t.tellCallers(in, level)

	if len(margins(in))+len(advice(in.Explanation)) > 0 || in.Rerun != nil {
		t.heading(level, "What would have prevented it")
	}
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

func lasted(in *recipes.IncidentStory) string {
	if in.Earlier || !ended(in) {
		return "at least " + format.Duration(in.Span().Length())
	}
	return format.Duration(in.Span().Length())
}

func ended(in *recipes.IncidentStory) bool {
	return in.Ending == incident.Recovered || in.Ending == incident.AfterRestart
}

func (t *teller) baseline(in *recipes.IncidentStory) string {
	if in.Baseline == nil {
		return "No calm was seen before the incident."
	}
	return fmt.Sprintf("%s These are means of the %s before the incident.", load(&in.Baseline.Signals), format.Duration(in.Baseline.Length()))
}

func (t *teller) trigger(in *recipes.IncidentStory) string {
	first := in.Episodes[0]
	switch {
	case in.Earlier && t.From.Sub(t.Origin) > t.Interval:
		return "It came before this period. Give an earlier --from."
	case in.Earlier:
		return "It came before the data begins. If Prometheus has the earlier samples, stormtop import can fetch them."
	case len(in.Triggers) == 0 && in.Baseline == nil:
		return fmt.Sprintf("There is no baseline to compare with. The first sign, at %s: %s", t.clock(first.Since), in.FirstSign)
	case len(in.Triggers) == 0:
		return fmt.Sprintf("No step in calls, lengths or engine speed came first. The first sign, at %s: %s", t.clock(first.Since), in.FirstSign)
	}
	return strings.Join(mapped(in.Triggers, func(c incident.Change) string {
		end := "That lasted at least " + format.Duration(c.To.Sub(c.From)) + "."
		switch blurred := in.Blurred && (c.Factor == metrics.MoreCalls || c.Factor == metrics.MoreAttempts); {
		case blurred && c.Reverted:
			end = "Clients' retries blur its end, but it had passed by about " + t.clock(c.To) + "."
		case blurred:
			end = "It was not seen to end, though clients' retries could hide that."
		case c.Reverted:
			end = fmt.Sprintf("That lasted %s, until about %s.", format.Duration(c.To.Sub(c.From)), t.clock(c.To))
		}
		return fmt.Sprintf("At about %s, %s. %s", t.clock(c.From), words.Change(c), end)
	}), " ")
}

func (t *teller) tipping(in *recipes.IncidentStory) string {
	var sentences []string
	if tip := in.Tipping; tip != nil {
		sentences = append(sentences, sentence(
			fmt.Sprintf("at %s, %s in, callers began to time out, with %s waiting",
				t.clock(tip.Time), format.Duration(tip.Time.Sub(in.Start)), format.Count(tip.Signals[metrics.TotalQueueDepth])),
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

func repeats(in *recipes.IncidentStory) string {
	cost := in.Cost()
	if !in.Repeated || cost.Coverage(cost.Repeats) < words.LittleOfTheTime {
		return ""
	}
	return fmt.Sprintf("Retries added %s~%s attempts.", say.If(cost.Coverage(cost.Repeats) < words.MostOfTheTime, "at least "), format.Count(cost.Repeats.Sum))
}

// caveat says in which direction the cost may be far off.
func caveat(in *recipes.IncidentStory) string {
	switch cost := in.Cost(); {
	case in.Peak != nil && cost.Coverage(cost.Lost) < words.MostOfTheTime:
		return "A caller who gives up without closing is not seen. If callers have a timeout, report again with --client-timeout and --client-attempts, or with the access log."
	case cost.Inflated():
		return "A client's retry can look like a new call, so calls and losses may be far off. Take them from the clients' logs if you can."
	}
	return ""
}

var compared = []metrics.Signal{
	metrics.CallRate, metrics.ArrivalRate, metrics.ExecutionsPerCall, metrics.Goodput, metrics.Capacity, metrics.FailedShare,
	metrics.RefusalRate, metrics.TotalQueueDepth, metrics.QueueWait, metrics.FirstTokenP95, metrics.OutputTokenRate, metrics.WastedShare, metrics.KVShare, metrics.CacheHitShare,
}

// comparison sets the main finding's signals between those before and at the end.
// A trigger has a column of its own, since it may have passed before that finding came.
func comparison(in *recipes.IncidentStory) [][]string {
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
	rows := [][]string{{"Signal", "Baseline", "In the trigger", "During it", "Afterwards"}}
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

var triggerSignals = map[metrics.Factor]metrics.Signal{
	metrics.MoreCalls: metrics.CallRate, metrics.MoreAttempts: metrics.ArrivalRate, metrics.LongerAnswers: metrics.AnswerLength, metrics.SlowerSteps: metrics.Slowdown,
}

func margins(in *recipes.IncidentStory) (items []string) {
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
