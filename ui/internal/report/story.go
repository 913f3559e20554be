package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// Text writes the story for a terminal.
func Text(w io.Writer, story *recipes.Story) error { return tell(story).writeText(w) }

// Markdown writes the story for a ticket.
func Markdown(w io.Writer, story *recipes.Story) error { return tell(story).writeMarkdown(w) }

// A teller words a story.
type teller struct {
	*recipes.Story
	document
}

func tell(story *recipes.Story) *document {
	t := &teller{Story: story}
	t.Title = format.Clean(t.title())
	t.paragraph("", fmt.Sprintf("%s to %s UTC (%s).", story.From.UTC().Format(time.DateTime), t.clock(story.To), format.Duration(story.Length())), t.setting())
	switch len(story.Incidents) {
	case 0:
		t.tellQuiet()
	case 1:
		t.tellIncident(&story.Incidents[0], 2)
	default:
		t.listIncidents()
		for i := range story.Incidents {
			in := &story.Incidents[i]
			t.heading(2, fmt.Sprintf("%d. %s", i+1, subject(in.Main.Title, in.Pool)))
			t.tellIncident(in, 3)
		}
	}
	t.tellPools()
	t.tellNotes()
	t.tellBlindSpots()
	return &t.document
}

func (t *teller) title() string {
	switch {
	case len(t.Incidents) == 1:
		return subject(t.Incidents[0].Main.Title, t.Incidents[0].Pool)
	case len(t.Incidents) > 1:
		return fmt.Sprintf("%d incidents", len(t.Incidents)+t.OmittedIncidents)
	case t.Inconclusive:
		return "Too little data to tell"
	}
	return "No incident"
}

// clock writes a time of day, after its date if the story has several.
func (t *teller) clock(at time.Time) string {
	if t.From.UTC().Format(time.DateOnly) != t.To.UTC().Format(time.DateOnly) {
		return at.UTC().Format("Jan 2 15:04:05")
	}
	return at.UTC().Format(time.TimeOnly)
}

func (t *teller) setting() string {
	if len(t.Pools) != 1 {
		return plural(len(t.Pools), "pool") + "."
	}
	pool := &t.Pools[0]
	text := fmt.Sprintf("%s on %s", pool.Name, plural(pool.Engines, pool.Product+" engine"))
	if pool.Proxy != "" {
		text += " behind " + pool.Proxy
	}
	return "Model " + text + "."
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (t *teller) tellQuiet() {
	if t.Inconclusive {
		t.paragraph("", "No warning was raised, but too little was seen to say that all was well.")
		return
	}
	t.paragraph("", "No warning or critical finding was raised.")
}

func (t *teller) listIncidents() {
	rows := [][]string{{"#", "From", "Lasted", "Pool", "Finding", "Calls lost", "Ending"}}
	for i := range t.Incidents {
		in := &t.Incidents[i]
		rows = append(rows, []string{
			fmt.Sprint(i + 1), t.clock(in.From), format.Duration(in.Length()), in.Pool, in.Main.Title, estimate(in.Totals.LostCalls), string(in.Ending),
		})
	}
	t.table(rows)
	if t.OmittedIncidents > 0 {
		t.paragraph("", fmt.Sprintf("The %d gravest are told here. Use --from and --to for the other %d.", len(t.Incidents), t.OmittedIncidents))
	}
}

func (t *teller) tellPools() {
	if len(t.Pools) == 0 {
		return
	}
	t.heading(2, "The whole period")
	for i := range t.Pools {
		pool := &t.Pools[i]
		if len(t.Pools) > 1 {
			t.heading(3, pool.Name)
		}
		t.paragraph("Verdicts", verdicts(pool.Verdicts))
		t.paragraph("On average", load(&pool.Mean))
		t.paragraph("In all", cost(pool.Totals))
		// A lone incident's own chart already shows all of a short story.
		if len(t.Incidents) != 1 || t.Incidents[0].Pool != pool.Name || t.Length() > 10*time.Minute {
			t.chart(pool.Chart, t.poolBands(pool.Name), t.noteMarks(t.Span))
		}
	}
}

func verdicts(held map[string]time.Duration) string {
	var parts []string
	for _, verdict := range slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) }) {
		parts = append(parts, verdict+" "+format.Duration(held[verdict]))
	}
	return strings.Join(parts, ", ") + "."
}

// tellNotes lists the notes that no incident's timeline has shown.
func (t *teller) tellNotes() {
	var notes []string
	for _, note := range t.Notes {
		if !slices.ContainsFunc(t.Incidents, func(in recipes.Incident) bool { return within(surroundings(&in), note.Time) }) {
			notes = append(notes, t.clock(note.Time)+": "+note.Text)
		}
	}
	if t.OmittedNotes > 0 {
		notes = append(notes, fmt.Sprintf("And %d later ones; use --from to see them.", t.OmittedNotes))
	}
	if len(notes) > 0 {
		t.heading(2, "Notes")
		t.list(false, notes)
	}
}

func within(span recipes.Span, at time.Time) bool { return !at.Before(span.From) && !at.After(span.To) }

func (t *teller) tellBlindSpots() {
	t.heading(2, "What the data could not show")
	t.list(false, t.blindSpots())
}

func (t *teller) blindSpots() (spots []string) {
	add := func(pool string, texts []string) {
		for _, text := range texts {
			if len(t.Pools) > 1 {
				text = pool + ": " + text
			}
			if !slices.Contains(spots, text) {
				spots = append(spots, text)
			}
		}
	}
	for i := range t.Incidents {
		add(t.Incidents[i].Pool, t.Incidents[i].Blind)
	}
	for i := range t.Pools {
		add(t.Pools[i].Name, t.Pools[i].Blind)
	}
	for _, source := range t.Sources {
		if source.Problem.Kind != "" {
			spots = append(spots, fmt.Sprintf("%s could not be read for %s (%s).", source.Target, format.Duration(source.Failing), source.Problem.Detail))
		}
	}
	for _, gap := range t.Gaps {
		spots = append(spots, fmt.Sprintf("Nothing was sampled from %s to %s (%s).", t.clock(gap.From), t.clock(gap.To), format.Duration(gap.Length())))
	}
	if t.OmittedGaps > 0 {
		spots = append(spots, fmt.Sprintf("There were %d more such gaps.", t.OmittedGaps))
	}
	if !t.SawGPU {
		spots = append(spots, "There is no GPU data, so clocks, power and throttling are unknown.")
	}
	return append(spots, "Metrics do not say who sent a call, or what was deployed. Figures marked ~ are estimates, and totals are summed from rates.")
}

// load describes a pool's work in one or two sentences, leaving out what is unknown.
func load(s *metrics.Signals) string {
	return sentence(
		cmp.Or(phrase(s, metrics.CallRate, "calls came at %s"), phrase(s, metrics.ArrivalRate, "requests arrived at %s")),
		phrase(s, metrics.Capacity, "capacity was %s"),
	) + " " + sentence(
		phrase(s, metrics.BatchSize, "the batch held %s"),
		phrase(s, metrics.TotalQueueDepth, "the queue %s"),
	)
}

// phrase puts a signal into a template, or returns "" if it is unknown.
func phrase(s *metrics.Signals, signal metrics.Signal, template string) string {
	if !metrics.Known(s[signal]) {
		return ""
	}
	return fmt.Sprintf(template, format.Signal(signal, s[signal]))
}

// sentence joins the clauses that are not empty: "A, b and c."
func sentence(clauses ...string) string {
	clauses = slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" })
	last := len(clauses) - 1
	if last < 0 {
		return ""
	}
	text := clauses[last]
	if last > 0 {
		text = strings.Join(clauses[:last], ", ") + " and " + text
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// estimate writes a total, which is a lower bound if its rate was often unknown.
func estimate(total recipes.Total) string {
	switch text := format.Count(total.Sum); {
	case text == format.Unknown || text == "0" && total.Coverage >= mostOfTheTime:
		return text
	case total.Coverage < mostOfTheTime:
		return "at least " + text
	default:
		return "~" + text
	}
}

const mostOfTheTime = 0.85

func cost(totals recipes.Totals) string {
	part := func(part, whole recipes.Total, share float64, noun, verb string) string {
		switch {
		case !metrics.Known(part.Sum):
			return fmt.Sprintf("How many %s were %s cannot be told.", noun, verb)
		case part.Coverage < mostOfTheTime:
			return fmt.Sprintf("In the %s of the time for which it can be told, %s %s were %s (%s).",
				format.Share(part.Coverage), estimate(recipes.Total{Sum: part.Sum, Coverage: 1}), noun, verb, format.Share(share))
		case format.Count(part.Sum) == "0":
			return fmt.Sprintf("None of %s %s was seen to be %s.", estimate(whole), noun, verb)
		}
		return fmt.Sprintf("Of %s %s, %s were %s (%s).", estimate(whole), noun, estimate(part), verb, format.Share(share))
	}
	return part(totals.LostCalls, totals.Calls, totals.LostShare, "calls", "lost") + " " +
		part(totals.WastedTokens, totals.Tokens, totals.WastedShare, "generated tokens", "wasted")
}
