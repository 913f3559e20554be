package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/metrics"
	"stormtop/sources/input"
	"stormtop/sources/page"
	"stormtop/sources/scrape"
)

func incidentPath(name string) string { return "../../testdata/incidents/" + name + ".jsonl.zst" }

// A rerun answers each scrape with the next page of a recorded target.
type rerun struct{ fetches []page.Fetch }

func (r *rerun) Name() string { return r.fetches[0].Target }

func (r *rerun) Fetch(context.Context) page.Fetch {
	fetch := r.fetches[0]
	if len(r.fetches) > 1 {
		r.fetches = r.fetches[1:]
	}
	return fetch
}

// reruns returns an incident's targets as they answered from the given second on.
func reruns(t *testing.T, name string, from int) (targets []scrape.Source) {
	t.Helper()
	in, err := input.Open(incidentPath(name))
	if err != nil {
		t.Fatal(err)
	}
	byTarget := map[string]*rerun{}
	for fetch, err := range in.Fetches() {
		if err != nil {
			t.Fatal(err)
		}
		if byTarget[fetch.Target] == nil {
			byTarget[fetch.Target] = new(rerun)
			targets = append(targets, byTarget[fetch.Target])
		}
		byTarget[fetch.Target].fetches = append(byTarget[fetch.Target].fetches, fetch)
	}
	for _, r := range byTarget {
		r.fetches = r.fetches[from:]
	}
	return targets
}

func failingTarget(kind metrics.ProblemKind, detail string) scrape.Source {
	return &rerun{[]page.Fetch{{Target: "http://other.test:8000", Problem: metrics.Problem{Kind: kind, Detail: detail}}}}
}

// runCheck runs check on a fake clock.
func runCheck(t *testing.T, targets []scrape.Source, watch time.Duration, asJSON bool) (out string, code exitCode) {
	synctest.Test(t, func(t *testing.T) {
		var text strings.Builder
		if err := check(t.Context(), &text, newSession(targets, time.Second, metrics.Hints{}), watch, asJSON); !errors.As(err, &code) {
			t.Fatal(err)
		}
		out = text.String()
	})
	return out, code
}

func TestCheckExitsWithTheVerdict(t *testing.T) {
	const usual = 15 * time.Second
	for _, c := range []struct {
		name    string
		targets []scrape.Source
		watch   time.Duration
		code    exitCode
		want    string
	}{
		{"steady", reruns(t, "steady", 30), usual, 0, "OK: Healthy"},
		{"overload", reruns(t, "overload", 110), usual, 1, "WARNING: Overload"},
		{"loop", reruns(t, "loop-envoy-timeout", 110), usual, 2, "CRITICAL: "},
		{"killed", reruns(t, "restart", 40), usual, 2, "connection refused"},
		{"never there", []scrape.Source{failingTarget(metrics.Unreachable, "connection refused")}, usual, 3, "connection refused"},
		{"a glance", reruns(t, "steady", 30), 3 * time.Second, 3, "UNKNOWN: Measuring: 3s of data is too little"},
		{"one target locked", append(reruns(t, "steady", 30), failingTarget(metrics.Rejected, "401 \x1b[2J|")), usual, 3, "cannot be read: 401 ?[2J/"},
	} {
		if out, code := runCheck(t, c.targets, c.watch, false); code != c.code || !strings.Contains(out, c.want) {
			t.Errorf("%s: exit %d, want %d and %q in:\n%s", c.name, code, c.code, c.want, out)
		}
	}
}

func TestCheckJSONNeverSaysHealthyOfTooLittle(t *testing.T) {
	out, _ := runCheck(t, reruns(t, "steady", 30), 8*time.Second, true)
	var got struct{ Status, Verdict string }
	if err := json.Unmarshal([]byte(out), &got); err != nil || got.Status != "unknown" || got.Verdict != "unknown" {
		t.Errorf("got %+v, %v", got, err)
	}
}
