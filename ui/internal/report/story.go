package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/words"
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
	zone  *time.Location
	dated bool // times of day need their date
}

func newTeller(story *recipes.Story) *teller {
	t := &teller{Story: story, zone: cmp.Or(story.Zone, time.UTC)}
	t.dated = t.crossesMidnight(story.Span)
	return t
}

func (t *teller) crossesMidnight(span recipes.Span) bool {
	return span.From.In(t.zone).Format(time.DateOnly) != span.To.In(t.zone).Format(time.DateOnly)
}

func (t *teller) date(at time.Time) string { return at.In(t.zone).Format(time.DateTime) }

// zoneName names both where summer time begins or ends within the story.
func (t *teller) zoneName() string {
	return strings.Join(slices.Compact([]string{t.From.In(t.zone).Format("MST"), t.To.In(t.zone).Format("MST")}), "/")
}

func tell(story *recipes.Story, plans ...recipes.Plan) *document {
	t := newTeller(story)
	t.Title = format.Clean(t.title())
	if len(story.Incidents) > 0 {
		t.facts(t.ticket(t.gravest()))
	}
	t.paragraph("", fmt.Sprintf("This covers %s to %s %s (%s).", t.date(story.From), t.clock(story.To), t.zoneName(), format.Duration(story.Length())), t.setting(),
		say.If(len(story.Incidents) > 1, "Above is the gravest of its incidents."))
	switch len(story.Incidents) {
	case 0:
		t.tellQuiet()
	case 1:
		t.tellIncident(&story.Incidents[0], 2)
	default:
		t.listIncidents()
		for i := range story.Incidents {
			in := &story.Incidents[i]
			t.heading(2, fmt.Sprintf("%d. %s", i+1, subject(in.Explanation.Title, in.Pool)))
			t.facts(t.ticket(in))
			t.tellIncident(in, 3)
		}
	}
	t.tellPools()
	t.tellPlans(plans)
	t.tellNotes()
	t.tellBlindSpots()
	return &t.document
}

func (t *teller) gravest() *recipes.IncidentStory {
	worst := slices.MaxFunc(t.Incidents, func(a, b recipes.IncidentStory) int {
		return cmp.Or(cmp.Compare(a.Main.Severity, b.Main.Severity), cmp.Compare(a.Span().Length(), b.Span().Length()))
	})
	return &worst
}

func (t *teller) title() string {
	switch {
	case len(t.Incidents) == 1:
		return subject(t.Incidents[0].Explanation.Title, t.Incidents[0].Pool)
	case len(t.Incidents) > 1:
		return fmt.Sprintf("%d incidents", len(t.Incidents)+t.OmittedIncidents)
	case t.Inconclusive:
		return "Too little data to tell"
	}
	return "No incident"
}

func (t *teller) clock(at time.Time) string {
	if t.dated {
		return t.date(at)
	}
	return at.In(t.zone).Format(time.TimeOnly)
}

func (t *teller) setting() string {
	if len(t.Pools) != 1 {
		return "It shows " + plural(len(t.Pools), "pool") + "."
	}
	pool := &t.Pools[0]
	text := fmt.Sprintf("The model %s ran on %s", pool.Name, plural(pool.Engines, pool.Product+" engine"))
	if pool.Name == pool.Product { // the input names no model
		text = "It shows " + plural(pool.Engines, pool.Product+" engine")
	}
	if pool.Proxy != "" {
		text += " behind " + pool.Proxy
	}
	return text + "."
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
		for i := range t.Pools {
			if pool := &t.Pools[i]; len(t.Pools) == 1 {
				t.paragraph("", pool.Doubt)
			} else {
				t.paragraph(pool.Name, pool.Doubt)
			}
		}
		return
	}
	t.paragraph("", "No warning or critical finding was raised.")
}

func (t *teller) listIncidents() {
	rows := [][]string{{"No.", "From", "Lasted", "Pool", "Finding", "Calls lost", "Ending"}}
	for i := range t.Incidents {
		in := &t.Incidents[i]
		rows = append(rows, []string{
			fmt.Sprint(i + 1), t.clock(in.Start), lasted(in), in.Pool, in.Explanation.Title, estimate(in.Cost(), in.Cost().Lost), string(in.Ending),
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
		t.paragraph("In all", words.Cost(pool.Totals))
		// A lone incident's own chart already shows all of a short story.
		if len(t.Incidents) != 1 || t.Incidents[0].Pool != pool.Name || t.Length() > 10*time.Minute {
			t.chart(pool.Chart, t.poolBands(pool.Name), t.noteMarks(t.Span))
		}
	}
}

func verdicts(held map[string]time.Duration) string {
	var parts []string
	for _, verdict := range slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) }) {
		if held[verdict] >= time.Second || len(parts) == 0 {
			parts = append(parts, verdict+" "+format.Duration(held[verdict]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none") + "."
}

// tellNotes lists the notes that no incident's timeline has shown.
func (t *teller) tellNotes() {
	var notes []string
	for _, note := range t.Notes {
		if !slices.ContainsFunc(t.Incidents, func(in recipes.IncidentStory) bool { return within(surroundings(&in), note.Time) }) {
			notes = append(notes, t.clock(note.Time)+": "+note.Text)
		}
	}
	if t.OmittedNotes > 0 {
		notes = append(notes, fmt.Sprintf("And %d later ones; use --from to see them.", t.OmittedNotes))
	}
	if len(notes) > 0 {
		t.heading(2, "Notes")
		t.list(notes)
	}
}

func within(span recipes.Span, at time.Time) bool { return !at.Before(span.From) && !at.After(span.To) }

func (t *teller) tellBlindSpots() {
	t.heading(2, "What the data could not show")
	t.list(t.blindSpots())
}

// unmeasured says what a log or a table lacks that a scrape has.
func unmeasured(pool *recipes.PoolStory) (spots []string) {
	if mean := &pool.Mean; metrics.Known(mean[metrics.BatchSize]) || metrics.Known(mean[metrics.QueueDepth]) {
		if !metrics.Known(mean[metrics.AbandonRate]) {
			spots = append(spots, "The input does not show whether callers got their answers, so an overload may have been graver than it is rated. "+
				"The proxy's access log, the engine's /metrics or vLLM's --enable-log-requests would show that.")
		}
		if !metrics.Known(mean[metrics.OutputTokenRate]) {
			spots = append(spots, "The input counts no tokens, so a hang cannot be told from a queue. Add the generated tokens, or their rate.")
		}
	}
	return spots
}

func (t *teller) blindSpots() (spots []string) {
	pools := map[string][]string{} // that have each spot
	add := func(pool string, texts []string) {
		for _, text := range texts {
			if pools[text] == nil {
				spots = append(spots, text)
			}
			if !slices.Contains(pools[text], pool) {
				pools[text] = append(pools[text], pool)
			}
		}
	}
	for i := range t.Incidents {
		add(t.Incidents[i].Pool, t.Incidents[i].Blind)
	}
	for i := range t.Pools {
		add(t.Pools[i].Name, slices.Concat(unmeasured(&t.Pools[i]), t.Pools[i].Blind))
	}
	for i, text := range spots {
		if len(pools[text]) < len(t.Pools) {
			spots[i] = strings.Join(pools[text], ", ") + ": " + text
		}
	}
	for _, source := range t.Sources {
		if source.Problem.Kind != "" && !source.Problem.Told() {
			spots = append(spots, fmt.Sprintf("%s could not be read for %s (%s).", source.Target, format.Duration(source.Failing), source.Problem.Detail))
		}
	}
	spots = append(spots, t.Warnings...)
	for _, gap := range t.Gaps {
		spots = append(spots, fmt.Sprintf("Nothing was sampled from %s to %s (%s).", t.clock(gap.From), t.clock(gap.To), format.Duration(gap.Length())))
	}
	if t.OmittedGaps > 0 {
		spots = append(spots, fmt.Sprintf("There were %d more such gaps.", t.OmittedGaps))
	}
	if !t.SawGPU {
		spots = append(spots, "There is no GPU data, so clocks, power and throttling are unknown.")
	}
	return append(spots, "Nothing here shows what was deployed or changed. Figures marked ~ are estimates.")
}
