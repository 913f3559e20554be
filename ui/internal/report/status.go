package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// StatusHTML writes one moment as a page, for someone who has followed an alert's link.
func StatusHTML(w io.Writer, s *recipes.Snapshot) error {
	d, headline := &document{}, s.Headline()
	status, doubt := s.Status()
	if d.Title = format.Clean(subject(headline.Title, s.Lead().Pool)); status == recipes.StatusUnknown {
		d.Title, headline.Summary = "Unknown", doubt
	}
	d.paragraph("", "As of "+s.Time.UTC().Format(time.DateTime)+" UTC. Reload for the latest.")
	if s.Lead().ID == "" {
		d.paragraph("", headline.Summary)
	}
	for i := range s.Pools {
		d.paragraph("", s.View(&s.Pools[i]).Account()...)
	}
	for _, f := range s.Findings {
		d.finding(f, s.Explain(f), f.ID == s.PoolVerdict(f.Pool))
	}

	var unread []string
	for _, source := range s.Sources {
		if source.Problem.Kind != "" {
			unread = append(unread, source.Target+": "+source.Problem.Detail)
		}
	}
	if unread != nil {
		d.heading(2, "Cannot be read")
		d.list(unread)
	}
	for i := range s.Pools {
		d.heading(2, fmt.Sprintf("Engines of %s (%s)", s.Pools[i].Name, s.PoolVerdict(s.Pools[i].Name)))
		d.table(engineRows(&s.Pools[i]))
	}
	return d.writeHTML(w)
}

// finding gives evidence and remedies only with a pool's headline, since the others would repeat them.
func (d *document) finding(f recipes.Finding, words recipes.Explanation, leads bool) {
	if !leads {
		d.paragraph(format.Clean("Also: "+subject(words.Title, f.Pool)), words.Summary)
		d.steps(mapped(words.Undos, func(undo string) step { return step{Text: "The undo, for later:", Command: undo} }))
		return
	}
	d.heading(2, subject(words.Title, f.Pool))
	d.paragraph(fmt.Sprintf("Severity %s, %s, seen since %s UTC", f.Severity, f.Confidence, f.Since.UTC().Format(time.DateTime)), words.Summary)
	d.paragraph("Engines", strings.Join(words.Engines, ", "))
	if remedies := advice(words); remedies != nil {
		d.heading(3, "What to do")
		d.steps(remedies)
	}
	if len(words.Evidence) > 0 {
		d.heading(3, "Evidence")
		d.list(words.Evidence)
	}
}

func engineRows(pool *metrics.Pool) [][]string {
	signals := []metrics.Signal{metrics.QueueDepth, metrics.BatchSize, metrics.ArrivalRate, metrics.FinishRate, metrics.AbandonRate, metrics.KVShare}
	rows := [][]string{append([]string{"engine"}, mapped(signals, func(s metrics.Signal) string { return s.Info().Label })...)}
	for _, e := range pool.Engines {
		rows = append(rows, append([]string{e.Name}, mapped(signals, func(s metrics.Signal) string { return format.Signal(s, e.Signals[s]) })...))
	}
	return rows
}
