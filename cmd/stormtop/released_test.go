package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"stormtop/recipes"
	"stormtop/recipes/words"
	"stormtop/ui"
)

var release = flag.Bool("release", false, "add today's names to testdata/released/names.txt")

// A surface is the names that scripts and alerts may rely on, as lines of names.txt.
type surface map[string]bool

func TestNothingReleasedIsLost(t *testing.T) {
	t.Parallel()
	const path = "../../testdata/released/names.txt"
	released, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	today := surface{}
	today.addCommand(newRoot())
	today.addExporter(t)
	for _, entry := range words.Manual() {
		today["finding "+entry.ID] = true
	}
	today.addOutputs(t)

	for line := range strings.Lines(string(released)) {
		if name := strings.TrimSpace(line); !today[name] {
			t.Errorf("lost: %s", name)
		}
	}
	if *release && !t.Failed() {
		if err := os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(today)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func (s surface) addCommand(cmd *cobra.Command) {
	s["command "+cmd.CommandPath()] = true
	cmd.InitDefaultVersionFlag()
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		s[fmt.Sprintf("flag %s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type())] = true
		if f.Shorthand != "" {
			s[fmt.Sprintf("flag %s -%s", cmd.CommandPath(), f.Shorthand)] = true
		}
	})
	for _, child := range cmd.Commands() {
		s.addCommand(child)
	}
}

// addOutputs runs each command that prints JSON, on inputs that between them fill every list.
func (s surface) addOutputs(t *testing.T) {
	run := func(output string, args ...string) {
		text, err := execute(t, args...)
		if text == "" {
			t.Fatalf("%q: %v", args, err)
		}
		s.addJSON(t, output, text)
	}
	// Here a note, a failed scrape and a gap come before an incident that tips and ends.
	const prelude = `{"time":"2020-01-01T00:00:00Z","note":"began"}
{"time":"2020-01-01T00:00:00Z","url":"a:1","error":"connection refused"}
{"time":"2020-01-01T00:00:01Z","url":"a:1","error":"connection refused"}
`
	folder := t.TempDir()
	if err := os.WriteFile(folder+"/prelude.jsonl", []byte(prelude), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := execute(t, "convert", incidentPath("loop-then-shed"), "-o", folder+"/loop.storm"); err != nil {
		t.Fatal(err)
	}
	run("report", "report", folder, "--format", "json")
	run("timeline", "report", folder, "--format", "jsonl")
	run("inspect", "inspect", folder, "--json")
	run("capacity", "capacity", incidentPath("steady"), "--to", "45s", "--json")
	run("littles-law", "capacity", "--rate", "20", "--latency", "4", "--json")
	for _, saved := range []string{"vllm-deadline", "litellm-faults"} {
		run("probe", "probe", "--analyse", savedProbe(t, saved), "--json")
	}
}

func (s surface) addJSON(t *testing.T, output, text string) {
	for objects := json.NewDecoder(strings.NewReader(text)); objects.More(); {
		var object any
		if err := objects.Decode(&object); err != nil {
			t.Fatalf("%s: %v", output, err)
		}
		s.addFields("json "+output+" ", object)
	}
}

func (s surface) addFields(path string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.addFields(path+"[]", item)
		}
	case map[string]any:
		for key, field := range value {
			s[path+"."+key] = true
			if key != "verdicts_s" && key != "needs" { // whose keys are data
				s.addFields(path+"."+key, field)
			}
		}
	}
}

// addExporter serves the end of a loop, with every signal known.
func (s surface) addExporter(t *testing.T) {
	var last *recipes.Snapshot
	err := new(fileFlags).each(t.Context(), []string{incidentPath("loop-envoy-timeout@110")}, nil, func(snapshot *recipes.Snapshot) error {
		last = snapshot
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	clear(last.Pools[0].Signals[:])
	exporter := ui.NewExporter()
	exporter.Publish(last)
	get := func(route string) string {
		answer := httptest.NewRecorder()
		exporter.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, route, nil))
		s[fmt.Sprint("route ", route, " ", answer.Code)] = true
		return answer.Body.String()
	}
	get("/")
	s.addJSON(t, "check", get("/verdict"))
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(get("/metrics")))
	if err != nil {
		t.Fatal(err)
	}
	for name, family := range families {
		s["metric "+name] = true
		for _, label := range family.GetMetric()[0].GetLabel() {
			s["metric "+name+" by "+label.GetName()] = true
		}
	}
}
