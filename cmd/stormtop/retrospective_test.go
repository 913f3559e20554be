package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"stormtop/sources/page"
	"stormtop/ui"
)

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(new(bytes.Buffer))
	if err := root.ExecuteContext(t.Context()); err != nil {
		return "error: " + err.Error()
	}
	return out.String()
}

func TestACutReadsAsThatPartOfTheWhole(t *testing.T) {
	whole, cut := incidentPath("loop-then-shed"), filepath.Join(t.TempDir(), "cut.storm")
	printed(t, "convert", whole, "--from", "80.5s", "--to", "160.5s", "--lead-in", "30m", "-o", cut)
	incidents := func(args ...string) string {
		var story struct{ From, Incidents, Notes json.RawMessage }
		if err := json.Unmarshal([]byte(printed(t, append(args, "--format", "json")...)), &story); err != nil {
			t.Fatal(err)
		}
		return string(story.From) + string(story.Incidents) + string(story.Notes)
	}
	if got, want := incidents("report", cut), incidents("report", whole, "--from", "80.5s", "--to", "160.5s"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestACutHoldsOnlyWhatWasAskedFor(t *testing.T) {
	folder := t.TempDir()
	earliest := func(name string, args ...string) (first time.Time) {
		path := filepath.Join(folder, name)
		printed(t, append([]string{"convert", "-o", path}, args...)...)
		if err := new(fileFlags).fetches(t.Context(), []string{path}, func(f page.Fetch) error {
			first = cmp.Or(first, f.Time)
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		return first
	}
	whole := incidentPath("steady")
	start := earliest("whole.storm", whole)
	for _, c := range []struct {
		name string
		args []string
		want time.Duration
	}{
		{"bare.storm", []string{whole, "--from", "80s"}, 80 * time.Second},
		{"led.storm", []string{whole, "--from", "80s", "--lead-in", "30s"}, 50 * time.Second},
		{"copy.jsonl", []string{folder + "/led.storm", "--rename-callers"}, 50 * time.Second},
		{"shorn.storm", []string{folder + "/copy.jsonl", "--lead-in", "0"}, 80 * time.Second},
	} {
		if got := earliest(c.name, c.args...).Sub(start); got < c.want || got > c.want+2*time.Second {
			t.Errorf("%s begins after %s, not %s", c.name, got, c.want)
		}
	}
}

func TestNotesAfterwardsAndLocalTime(t *testing.T) {
	samples, err := os.ReadFile(incidentPath("loop-then-shed"))
	path := filepath.Join(t.TempDir(), "incident")
	if err != nil || os.WriteFile(path, samples, 0o400) != nil {
		t.Fatal(err)
	}
	if got := printed(t, "note", path, "1h", "late"); !strings.Contains(got, "after the last sample") {
		t.Errorf("got %s", got)
	}
	printed(t, "note", path, "13:01:40", "capped", "Envoy")
	for _, input := range []string{path, filepath.Dir(path)} {
		if got := printed(t, "report", input); strings.Count(got, "Note: capped Envoy") != 1 {
			t.Errorf("got %s", got)
		}
	}
	story, err := new(fileFlags).story(t.Context(), []string{path}, time.FixedZone("JST", 9*3600))
	var out strings.Builder
	if err != nil || ui.WriteStory(&out, story, "html") != nil || !strings.Contains(out.String(), "22:01:40") || strings.Contains(out.String(), "UTC") {
		t.Errorf("error %v in %s", err, out.String())
	}
}

func TestCompare(t *testing.T) {
	for format, want := range map[string]string{"text": "No incident", "md": "| waiting in all |", "html": "<table", "json": `"change": {`} {
		if got := printed(t, "compare", incidentPath("loop-then-shed"), "--before", "70s..120s", "--after", "180s..", "--format", format); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", format, got)
		}
	}
}

func TestEngineLogsOfRealTraffic(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/traffic/*.engine.log.zst")
	if paths == nil {
		t.Skip("the shared recordings are not in ../shared")
	}
	unhurt := regexp.MustCompile(`steady|grows|bursts|batch|ramp`)
	for _, path := range paths {
		name, text := filepath.Base(path), printed(t, "report", path)
		title, _, _ := strings.Cut(text, "\n")
		t.Log(name, title)
		if strings.HasPrefix(title, "error") || strings.Contains(text, "Stalled") ||
			unhurt.MatchString(name) && strings.Contains(text, ": critical, ") || !unhurt.MatchString(name) && title == "No incident" {
			t.Errorf("%s: %s", name, text)
		}
	}
}
