package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// findingsByRound lists each round of a file's timeline, without the prose.
func findingsByRound(t *testing.T, path string) (rounds []string) {
	t.Helper()
	out, err := execute(t, "report", path, "--format", "jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out) {
		var round struct {
			Time, Verdict string
			Findings      []struct{ ID, Pool, Severity, Confidence, Since string }
		}
		if err := json.Unmarshal([]byte(line), &round); err != nil {
			t.Fatal(err)
		}
		rounds = append(rounds, fmt.Sprint(round))
	}
	return rounds
}

func TestImportGivesTheFindingsOfTheScrapeLog(t *testing.T) {
	needPrometheus(t)
	t.Parallel()
	expected := map[string]string{"loop-envoy-timeout": "metastable-loop", "restart": "down", "workloads/gpu-agents-remedy": "cache-collapse"}
	incidents := map[string][]loggedScrape{}
	for name := range expected {
		incidents[name] = loggedScrapes(t, name)
	}
	server := startPrometheus(t, backfill(t, incidents), "")

	for name, finding := range expected {
		path, began := filepath.Join(t.TempDir(), "imported.storm"), incidents[name][0].Time
		args := []string{"import", "--prometheus", server, "-o", path,
			"--from", began.Add(-time.Hour).Format(time.RFC3339), "--to", began.Add(10 * time.Minute).Format(time.RFC3339)}

		_, err := execute(t, append(args, "--select", `namespace='"} or {job="llm'`)...)
		if _, absent := os.Stat(path); err == nil || !strings.Contains(err.Error(), "has no samples") || absent == nil {
			t.Errorf("an empty import gave %v, and its file %v", err, absent)
		}
		if _, err := execute(t, append(args, "--select", "namespace="+name)...); err != nil {
			t.Fatal(err)
		}
		got, want := findingsByRound(t, path), findingsByRound(t, incidentPath(name))
		if !slices.ContainsFunc(got, func(round string) bool { return strings.Contains(round, "{"+finding+" ") }) {
			t.Errorf("%s: no %s", name, finding)
		}
		if len(got) != len(want) {
			t.Fatalf("%s: %d rounds, want %d", name, len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s:\ngot  %s\nwant %s", name, got[i], want[i])
			}
		}
	}
}

func TestImportSpan(t *testing.T) {
	now := time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)
	for _, c := range []struct{ from, to, want string }{
		{"2h", "now", "25 07:00 to 25 09:00"},
		{"now-2d", "-90m", "23 09:00 to 25 07:30"},
		{"2h ago", "NOW", "25 07:00 to 25 09:00"},
		{"19:00", "01:30", "24 19:00 to 25 01:30"},
		{"2026-12-20 03:00", "04:30", "20 03:00 to 20 04:30"},
		{"2026-12-25T03:00:00+01:00", "2027-01-01", "25 02:00 to 25 09:00"},
		{"1798185600", "now", "25 08:00 to 25 09:00"},
		{"", "now", "say when to start"},
		{"soon", "now", "--from: "},
		{"1h", "2h", "not later"},
		{"2027-01-01", "now", "in the future"},
		{"2025-12-25", "now", "at most 31 days"},
	} {
		from, to, err := importSpan(c.from, c.to, now)
		got := from.UTC().Format("02 15:04") + " to " + to.UTC().Format("02 15:04")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("--from %q --to %q: got %s, want %s", c.from, c.to, got, c.want)
		}
	}
}
