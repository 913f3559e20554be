package recipes

import (
	"fmt"
	"strings"
	"testing"

	"stormtop/internal/golden"
	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

func TestReferenceOfFindings(t *testing.T) {
	var text strings.Builder
	text.WriteString("Among findings of one severity, the earlier is the headline.\n")
	for _, e := range words.Manual() {
		fmt.Fprintf(&text, "\n## %s\n\n%s. Severity: %s.\n\n- **Fires:** %s\n- **Needs:** %s\n- **Can be fooled by:** %s\n- **Do:** %s\n",
			e.ID, e.Title, e.Severity, e.Fires, e.Needs, e.FooledBy, e.Do)
	}
	golden.Reference(t, "findings.md", "what `stormtop recipes` prints", "Findings", golden.Prose(text.String()))
}

func TestReferenceOfSignals(t *testing.T) {
	rows := [][]string{{"In JSON", "On screen", "Definition, where n is the engine requests in a call"}}
	for i := range metrics.NoSignals() {
		info := metrics.Signal(i).Info()
		if info.Key == "" || info.Formula == "" {
			t.Errorf("signal %d cannot explain itself", i)
		}
		rows = append(rows, []string{"`" + info.Key + "`", info.Label + say.If(info.Estimate, " (estimate)"), info.Formula})
	}
	golden.Reference(t, "signals.md", "what the key `e` shows", "Signals", golden.Table(rows))
}
