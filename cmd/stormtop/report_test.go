package main

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type (
	storyTotal  struct{ Sum, Coverage float64 }
	storyChange struct {
		Factor   string
		From, To time.Time
		Reverted bool
	}
	storyJSON struct {
		Title        string
		From         time.Time
		Inconclusive bool
		Incidents    []struct {
			Verdict, Ending  string
			Earlier          bool `json:"began_earlier"`
			Baseline         *struct{}
			Tipping          *struct{ Time time.Time }
			Triggers, Relief []storyChange
		}
		Pools []struct {
			Totals struct {
				Calls, Tokens storyTotal
				Inflated      bool       `json:"calls_include_retries"`
				Lost          storyTotal `json:"lost_calls"`
				Wasted        storyTotal `json:"wasted_tokens"`
			}
		}
	}
)

func storyOf(t *testing.T, path string, flags ...string) (story storyJSON) {
	t.Helper()
	out, err := execute(t, append([]string{"report", path, "--format", "json"}, flags...)...)
	if err := cmp.Or(err, json.Unmarshal([]byte(out), &story)); err != nil {
		t.Fatal(err)
	}
	return story
}

// The lab's triggers begin at 45 s, or 60 s for the slow GPU and the hang, and a surge lasts 20 s.
func TestReportTellsWhatTheLabDid(t *testing.T) {
	for _, c := range []struct {
		name, verdict, trigger string
		from, to               float64
		ending, relief         string
	}{
		{"loop-envoy-timeout", "metastable-loop", "calls_per_s", 45, 65, "ongoing", ""},
		{"loop-then-shed", "metastable-loop", "calls_per_s", 45, 65, "recovered", "calls_per_s"},
		{"loop-after-slowdown", "metastable-loop", "slowdown", 45, 65, "ongoing", ""},
		{"queue-cap", "", "attempts_per_s", 45, 65, "recovered", "attempts_per_s"},
		{"storm-sdk", "retry-storm", "calls_per_s", 45, 0, "ongoing", ""},
		{"burst-drains", "overload", "calls_per_s", 45, 65, "recovered", "calls_per_s"},
		{"overload", "overload", "calls_per_s", 45, 0, "ongoing", ""},
		{"longer-answers", "overload", "answer_tokens", 45, 0, "ongoing", ""},
		{"slow-gpu", "", "slowdown", 60, 0, "ongoing", ""},
		{"hang", "stalled", "engines", 60, 0, "ongoing", ""},
		{"restart", "down", "engines", 45, 90, "restarted", "engines"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			story := storyOf(t, incidentPath(c.name))
			if len(story.Incidents) != 1 {
				t.Fatalf("%d incidents", len(story.Incidents))
			}
			in := story.Incidents[0]
			if c.verdict != "" && in.Verdict != c.verdict || in.Ending != c.ending || in.Baseline == nil {
				t.Errorf("%s, %s, baseline %v", in.Verdict, in.Ending, in.Baseline)
			}
			factors := func(changes []storyChange) (all string) {
				for _, change := range changes {
					all += change.Factor
				}
				return all
			}
			if factors(in.Triggers) != c.trigger || factors(in.Relief) != c.relief {
				t.Fatalf("triggers %v, relief %v", in.Triggers, in.Relief)
			}
			near := func(at time.Time, want float64) bool { return math.Abs(at.Sub(story.From).Seconds()-want) <= 8 }
			for _, got := range in.Triggers {
				if !near(got.From, c.from) || got.Reverted != (c.to > 0) || got.Reverted && !near(got.To, c.to) {
					t.Errorf("trigger %+v in a story from %s", got, story.From)
				}
			}
		})
	}
}

func TestReportOfAQuietFileAndALateStart(t *testing.T) {
	if story := storyOf(t, incidentPath("steady")); story.Title != "No incident" || story.Inconclusive {
		t.Errorf("steady: %+v", story)
	}
	if story := storyOf(t, incidentPath("steady"), "--to", "3s"); !story.Inconclusive {
		t.Errorf("three seconds proved something: %+v", story)
	}
	for _, story := range []storyJSON{storyOf(t, incidentPath("loop-envoy-timeout@110")), storyOf(t, incidentPath("loop-envoy-timeout"), "--from", "110s")} {
		if in := story.Incidents[0]; !in.Earlier || in.Baseline != nil || in.Tipping != nil || len(in.Triggers) > 0 {
			t.Errorf("a late start cannot know how it began: %+v", in)
		}
	}
}

func truthTotals(t *testing.T, name string) map[string]float64 {
	text, err := os.ReadFile("../../testdata/incidents/" + name + ".truth.csv")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	totals := map[string]float64{}
	for _, row := range rows[1:] {
		for i, column := range rows[0] {
			value, _ := strconv.ParseFloat(row[i], 64) // an empty cell adds nothing
			totals[column] += value
		}
	}
	return totals
}

func TestReportTotalsMatchTheTruth(t *testing.T) {
	const counted, clientsRetry = 1.1, 2 // the most that calls and lost calls may be, over the truth
	for name, highest := range map[string]float64{
		"steady": counted, "burst-drains": counted, "overload-timeouts": counted, "retry-budget": counted, "loop-envoy-timeout": counted,
		"loop-haproxy-timeout": counted, "loop-then-shed": counted, "storm-envoy": counted,
		"loop-sdk-close": clientsRetry, "loop-chat": clientsRetry,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, truth := storyOf(t, incidentPath(name)).Pools[0].Totals, truthTotals(t, name)
			compare := func(column string, total storyTotal, highest float64, partOf string) {
				want, noise := truth[column], truth[partOf]/1000
				t.Logf("%s: %.0f, truth %.0f", column, total.Sum, want)
				if total.Sum < 0.9*want || total.Sum > highest*want+noise {
					t.Fail()
				}
			}
			compare("calls", got.Calls, highest, "")
			compare("calls_failed", got.Lost, highest, "calls")
			compare("tokens", got.Tokens, counted, "")
			compare("tokens_wasted", got.Wasted, counted, "tokens")
			if got.Inflated != (highest == clientsRetry) {
				t.Errorf("calls_include_retries is %v", got.Inflated)
			}
		})
	}
}

func TestTimelineKeepsItsPromises(t *testing.T) {
	out, err := execute(t, "report", incidentPath("loop-envoy-timeout"), "--format", "jsonl")
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(out))
	for _, line := range lines {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %s", line)
		}
	}
	for line, wants := range map[string][]string{
		lines[0]:            {`"window_s":0,`, `"findings":[]`, `"arrivals_per_s":null`, `"problem":null`, `"notes":[]`},
		lines[len(lines)-1]: {`"verdict":"metastable-loop"`, `{"id":"metastable-loop","pool":"lab","severity":"critical","confidence":"confirmed","since":"20`},
	} {
		for _, want := range wants {
			if !strings.Contains(line, want) {
				t.Errorf("no %s in %s", want, line)
			}
		}
	}
}
