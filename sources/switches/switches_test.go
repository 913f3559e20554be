package switches

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"stormtop/metrics"
	"stormtop/metrics/facts"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/page"
	"stormtop/sources/scrape"
)

// watch returns a function that plays so many seconds, and gives the node after them.
func watch(t *testing.T, address string) func(seconds int) metrics.Node {
	target, err := scrape.Open(httpx.At(address), "")
	if err != nil {
		t.Fatal(err)
	}
	source, latest, tracker := Of(target, ""), target.Fetch(t.Context()), facts.NewTracker(metrics.Hints{})
	source.processes = fstest.MapFS{}
	return func(seconds int) (node metrics.Node) {
		for range seconds {
			latest.Time = latest.Time.Add(time.Second)
			round := metrics.Round{Time: latest.Time}
			source.After(t.Context(), latest, func() time.Time { return latest.Time }, func(f page.Fetch) { round.Readings = append(round.Readings, dialect.Read(f)) })
			node = tracker.Step(round)
		}
		return node
	}
}

func envoyAdmin(entries, limit string) http.HandlerFunc {
	pages := map[string]string{
		"/stats/prometheus": sourcetest.EnvoyText(1),
		"/runtime":          `{"layers": ["admin"], "entries": {` + entries + `}}`,
		"/clusters":         "llm::default_priority::max_requests::" + limit + "\n",
	}
	return func(w http.ResponseWriter, r *http.Request) { sourcetest.ServePage(pages[r.URL.Path])(w, r) }
}

func TestEnvoyIsReadSeldomAndAChangeIsDated(t *testing.T) {
	server := sourcetest.NewServer(t, envoyAdmin("", "1024"))
	play := watch(t, server.URL+"/stats/prometheus?key=secret")
	server.Asked()
	if limit := play(59).Switches[1]; limit.Value != 1024 || metrics.Known(limit.Was) || !limit.Since.IsZero() || limit.At != server.URL {
		t.Errorf("%+v", limit)
	}
	asked := server.Asked()
	for _, r := range asked {
		if r.Method != http.MethodGet || len(asked) > 23 {
			t.Fatalf("%s %s, of %d requests in a minute", r.Method, r.URL, len(asked))
		}
	}

	server.Become(envoyAdmin(`"circuit_breakers.llm.default.max_requests": {"layer_values": ["30"], "final_value": "30"}`, "30"))
	if limit := play(3).Switches[1]; limit.Value != 30 || metrics.Known(limit.Was) || limit.Since.IsZero() {
		t.Errorf("%+v", limit)
	}
	server.Become(sourcetest.ServeStatus(http.StatusServiceUnavailable))
	if node := play(3); node.Switches[1].Value != 30 || len(node.Sources) > 0 {
		t.Errorf("a failed look changed the node: %+v", node)
	}
	server.Become(envoyAdmin("", "1024"))
	if limit := play(3).Switches[1]; limit.Value != 1024 || !limit.Since.IsZero() {
		t.Errorf("after the undo: %+v", limit)
	}
}

func TestAnUndoGoesBackOneStep(t *testing.T) {
	server := sourcetest.NewServer(t, envoyAdmin("", "1024"))
	play := watch(t, server.URL+"/stats/prometheus")
	for _, step := range []struct{ limit, want string }{
		{"1024", "1024 NaN false"}, {"2000", "2000 NaN false"}, {"40", "40 2000 true"}, {"20", "20 40 true"}, {"40", "40 2000 true"}, {"2000", "2000 NaN false"},
	} {
		server.Become(envoyAdmin(`"circuit_breakers.llm.default.max_requests": {"layer_values": ["`+step.limit+`"]}`, step.limit))
		if s := play(3).Switches[1]; fmt.Sprint(s.Setting, s.Was, !s.Since.IsZero()) != step.want {
			t.Errorf("at %s: %+v", step.limit, s)
		}
	}
}

func TestOnlyTheAdminLayerIsRestored(t *testing.T) {
	for values, want := range map[string]string{`"50", "", ""`: "[NaN]", `"", "50", ""`: "[50]", `"", "", "50"`: "[]", `"", "{\"numerator\":5}", ""`: "[]"} {
		r := runtime{admin: 1}
		if err := json.Unmarshal([]byte(`{"entries": {"upstream.use_retry": {"final_value": "50", "layer_values": [`+values+`]}}}`), &r); err != nil {
			t.Fatal(err)
		}
		var got []float64
		for _, s := range new(envoy).refusals(r) {
			got = append(got, s.Setting)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: %v", values, got)
		}
	}
}

func TestEveryEntryOfAnNginxMapIsSeen(t *testing.T) {
	file := sourcetest.SaveTemp(t, "\"OpenAI/Python 2.54.0\" 1;\n  chat 0; 'batch job' \"\";\ndefault 0;")
	all, err := (&nginx{resends: file}).read(t.Context())
	got := ""
	for _, s := range all {
		got += fmt.Sprintf("%s=%v;", s.Caller, s.Value)
	}
	if err != nil || got != "=0;OpenAI/Python 2.54.0=1;chat=0;batch job=0;" {
		t.Error(got, err)
	}
}

func TestSwitchesThatCannotBeReadSayWhyAndAreNoSource(t *testing.T) {
	for text, why := range map[string]string{
		sourcetest.EnvoyText(1):         "not on the admin port",
		"nginx_http_requests_total 1\n": "no running nginx",
	} {
		node := watch(t, sourcetest.NewServer(t, sourcetest.ServePage(text)).URL)(5)
		if len(node.Switches) != 1 || node.Switches[0].Kind != metrics.Unread || !strings.Contains(node.Switches[0].At, why) || len(node.Sources) > 0 {
			t.Errorf("%+v", node)
		}
	}
}

func TestAnEngineIsAskedForNothingMore(t *testing.T) {
	server := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.VLLMText(1, 1)))
	if node := watch(t, server.URL)(100); len(node.Switches) > 0 || len(server.Asked()) != 1 {
		t.Errorf("%+v", node)
	}
}
