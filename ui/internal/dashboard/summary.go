package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/view"
)

var summarySignals = []metrics.Signal{
	metrics.CallRate, metrics.ArrivalRate, metrics.FinishRate, metrics.Capacity,
	metrics.TotalQueueDepth, metrics.BatchSize, metrics.QueueWait, metrics.ExecutionsPerCall,
}

// summary is the moment on screen as a few plain lines for the incident channel.
func (m *model) summary() string {
	f := m.newFrame()
	lines := []string{strings.TrimSuffix("stormtop "+m.date(m.snapshot.Time)+", "+f.pool.Name, ", ")}
	if m.options.Replay {
		lines[0] += " (replay)"
	}
	verdict := f.headline.Title
	if finding := f.scope.Lead(); finding.ID != "" {
		verdict += fmt.Sprintf(" (%s, %s, %s)", finding.Severity, finding.Confidence, f.lasted(finding))
	}
	lines = append(lines, verdict+": "+f.headline.Summary)
	if f.headline.Action != "" {
		lines = append(lines, "Now: "+f.headline.Action)
	}
	if actions := f.headline.Actions; len(actions) > 0 {
		lines = append(lines, "Command: "+actions[0].Command, "Undo: "+actions[0].Undo)
	}
	var figures, also, blind []string
	for _, signal := range append(slices.Clip(summarySignals), f.subject.waste()) {
		if metrics.Known(f.pool.Signals[signal]) {
			figures = append(figures, signal.Info().Label+" "+f.subject.text(signal))
		}
	}
	for _, finding := range f.scope.Findings[min(1, len(f.scope.Findings)):] {
		if finding.Pool == f.pool.Name {
			also = append(also, finding.ID)
		} else {
			also = append(also, finding.ID+" in "+finding.Pool)
		}
	}
	for _, source := range m.snapshot.Sources {
		if !healthy(source) {
			blind = append(blind, sourceName(source.Target)+" ("+health(source)+")")
		}
	}
	lines = appendList(lines, "", figures, len(figures))
	lines = appendList(lines, "Also: ", also, 5)
	lines = appendList(lines, "No data from: ", blind, 3)

	var text view.Text
	for _, line := range lines {
		text += view.Plain.Text(line) + "\n"
	}
	return m.look.Show(text)
}

// appendList adds a line with at most limit of the items, if there are any.
func appendList(lines []string, label string, items []string, limit int) []string {
	if len(items) == 0 {
		return lines
	}
	if len(items) > limit {
		items = append(items[:limit], fmt.Sprintf("and %d more", len(items)-limit))
	}
	return append(lines, label+strings.Join(items, ", "))
}
