package recipes

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the generated parts of docs/")

// checkGenerated compares the end of a page, after its marker, with what the code says.
func checkGenerated(t *testing.T, path, want string) {
	const marker = "<!-- The rest is generated: go test ./recipes -run Docs -update-docs -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want = regexp.MustCompile(`--[a-z][a-z-]+`).ReplaceAllString(want, "`$0`")
	switch intro, got, _ := strings.Cut(string(page), marker); {
	case *updateDocs:
		if err := os.WriteFile(path, []byte(intro+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	case got != want:
		t.Errorf("%s is out of date; run this test with -update-docs", path)
	}
}

func TestDocsListTheFindings(t *testing.T) {
	var text strings.Builder
	for _, e := range words.Manual() {
		fmt.Fprintf(&text, "\n## %s\n\n%s. Severity: %s.\n\n- **Fires:** %s\n- **Needs:** %s\n- **Can be fooled by:** %s\n- **Do:** %s\n",
			e.ID, e.Title, e.Severity, e.Fires, e.Needs, e.FooledBy, e.Do)
	}
	checkGenerated(t, "../docs/findings.md", text.String())
}

func TestDocsListTheSignals(t *testing.T) {
	var text strings.Builder
	text.WriteString("\n| Key | On screen | Definition |\n|---|---|---|\n")
	for i := range metrics.NoSignals() {
		info := metrics.Signal(i).Info()
		if info.Key == "" || info.Formula == "" {
			t.Errorf("signal %d cannot explain itself", i)
		}
		fmt.Fprintf(&text, "| `%s` | %s%s | %s |\n", info.Key, info.Label, say.If(info.Estimate, " (estimate)"), info.Formula)
	}
	checkGenerated(t, "../docs/signals.md", text.String())
}
