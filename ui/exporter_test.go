package ui

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/incident"
)

func exportedPage(s *recipes.Snapshot) string { return served(s, "/metrics").Body.String() }

// served is what a browser gets.
func served(s *recipes.Snapshot, path string) *httptest.ResponseRecorder {
	exporter := NewExporter()
	exporter.Publish(s)
	exporter.SetRecording(true)
	page := httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodGet, path, nil)
	request.Header.Set("Accept", "text/html,*/*")
	exporter.ServeHTTP(page, request)
	return page
}

// troubledSnapshot has one pool with every signal known, and one with none.
func troubledSnapshot(name string) *recipes.Snapshot {
	at := time.Unix(1_700_000_000, 0)
	engine := metrics.Engine{Name: "<b>pod", Target: "http://a.test", Signals: metrics.Signals{metrics.QueueDepth: 7}}
	return &recipes.Snapshot{
		Node: metrics.Node{
			Time:    at,
			Sources: []metrics.Source{{Target: "http://a.test", Product: "vLLM"}, {Target: "http://b.test", Stale: true}},
			Pools:   []metrics.Pool{{Name: name, Signals: metrics.Signals{metrics.CallRate: 3.5}, Engines: []metrics.Engine{engine}}, {Name: "dark", Signals: metrics.NoSignals()}},
		},
		Findings: []recipes.Finding{{ID: "overload", Engines: []string{"<b>pod"}, Pool: name, Severity: recipes.Critical, Confidence: recipes.Likely, Since: at}},
	}
}

func TestExporterPage(t *testing.T) {
	page := exportedPage(troubledSnapshot("a\"}\x1b[2J\n\xff"))
	for _, want := range []string{
		`stormtop_status 2`,
		`stormtop_calls_per_second{pool="a\"}?[2J ?"} 3.5`,
		`stormtop_finding{confidence="likely",finding="overload",pool="a\"}?[2J ?",severity="critical"} 1`,
		`stormtop_finding_engine{engine="<b>pod",finding="overload",pool="a\"}?[2J ?"} 1`,
		`stormtop_engine_waiting{engine="<b>pod",pool="a\"}?[2J ?"} 7`,
		`stormtop_source_up{product="",target="http://b.test"} 0`,
	} {
		if !strings.Contains(page, want+"\n") {
			t.Errorf("no %s in:\n%s", want, page)
		}
	}
	if strings.Contains(page, `{pool="dark"}`) {
		t.Error("an unknown signal was exported")
	}
	if page := exportedPage(nil); !strings.HasSuffix(page, "stormtop_status 3\n") {
		t.Errorf("before the first snapshot:\n%s", page)
	}
}

func TestStatusPage(t *testing.T) {
	s := troubledSnapshot("<script>")
	if to := served(s, "/").Header().Get("Location"); to != "/status" {
		t.Errorf("a browser is sent to %q", to)
	}
	page := served(s, "/status").Body.String()
	for text, wanted := range map[string]bool{"<h1>Overload on &lt;script&gt;": true, "<td>&lt;b&gt;pod</td><td>7</td>": true, "<script": false, "<b>": false} {
		if strings.Contains(page, text) != wanted {
			t.Errorf("%q in the page is not %v:\n%s", text, wanted, page)
		}
	}
	s.Findings = nil
	if page := served(s, "/status").Body.String(); !strings.Contains(page, "<h1>Unknown</h1>") || !strings.Contains(page, "b.test does not answer") {
		t.Errorf("with a silent target:\n%s", page)
	}
}

func TestAlertRulesUseExportedNames(t *testing.T) {
	rules, err := os.ReadFile("../docs/deploy/alerts.yml")
	if err != nil {
		t.Fatal(err)
	}
	s := troubledSnapshot("chat")
	s.Cases = map[string]recipes.Case{"chat": {Incident: &recipes.Incident{ID: "chat-1", Ending: incident.Ongoing}}}
	page := exportedPage(s)
	for _, name := range regexp.MustCompile(`stormtop_\w+`).FindAllString(string(rules), -1) {
		if !strings.Contains(page, "# TYPE "+name+" ") {
			t.Errorf("%s is not exported", name)
		}
	}
}

func TestPromtoolAcceptsThePage(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("needs promtool")
	}
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(exportedPage(troubledSnapshot(`"chat"\`)))
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
