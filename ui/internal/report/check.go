package report

import (
	"fmt"
	"strings"

	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// AppendCheck is like AppendLine, with the status added. Where that is
// unknown, so is the verdict.
func AppendCheck(b []byte, s *recipes.Snapshot) []byte {
	status, doubt := s.Status()
	b = append(appendFields(b, s, doubt), `,"status":`...)
	return append(appendString(b, status.String()), "}\n"...)
}

// CheckText words a snapshot for a monitoring plugin, whose first line must stand alone.
func CheckText(s *recipes.Snapshot) string {
	status, doubt := s.Status()
	if status == recipes.StatusUnknown {
		return "UNKNOWN: " + pluginText(doubt) + "\n"
	}
	label := strings.ToUpper(status.String())
	if status == recipes.StatusFine {
		label = "OK"
	}
	headline := s.Headline()
	lines := []string{fmt.Sprintf("%s: %s. %s", label, headline.Title, headline.Summary)}
	for i, f := range s.Findings {
		words := s.Explain(f)
		if i > 0 {
			lines = append(lines, fmt.Sprintf("Also %s (%s): %s", subject(words.Title, f.Pool), f.Severity, words.Summary))
			continue
		}
		lines[0] = fmt.Sprintf("%s: %s (%s). %s", label, subject(words.Title, f.Pool), f.Confidence, words.Summary)
		for _, evidence := range append(s.View(&s.Pools[0]).Account(), words.Evidence...) {
			lines = append(lines, "  - "+evidence)
		}
		for i, s := range advice(words) {
			if strings.Contains(s.Command+s.Undo, "|") { // pluginText would break it
				s = step{Text: s.Text + " --json has the command."}
			}
			lines = append(lines, fmt.Sprintf("  %d. %s", i+1, s.Text))
			if s.Command != "" {
				lines = append(lines, "       "+s.Command, "     Undo:", "       "+s.Undo)
			}
		}
	}
	for i := range lines {
		lines[i] = pluginText(lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}

// pluginText also replaces the bar, after which Nagios reads performance data.
func pluginText(text string) string { return strings.ReplaceAll(format.Clean(text), "|", "/") }

func subject(title, pool string) string {
	if pool == "" {
		return title
	}
	return title + " on " + pool
}
