package recipes

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/input"
)

const incidents = "../testdata/incidents"

// readingsOf reads a recorded incident.
func readingsOf(t testing.TB, paths ...string) (readings []metrics.Reading) {
	t.Helper()
	in, err := input.Open(paths...)
	if err != nil {
		t.Fatal(err)
	}
	for fetch, err := range in.Fetches() {
		if err != nil {
			t.Fatal(err)
		}
		readings = append(readings, dialect.Read(fetch))
	}
	return readings
}

func assemble(readings []metrics.Reading) (rounds []metrics.Round) {
	var assembler metrics.Assembler
	for _, r := range readings {
		rounds = append(rounds, assembler.Add(r)...)
	}
	return append(rounds, assembler.Flush()...)
}

func readTable(t testing.TB, path string, separator rune) (rows []map[string]string) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = separator
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[strings.TrimSpace(name)] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// numberIn is unknown for an empty cell.
func numberIn(cell string) float64 {
	if v, err := strconv.ParseFloat(cell, 64); err == nil {
		return v
	}
	return metrics.Unknown()
}

// An expectation is a row of expect.tsv; testdata/incidents/README.md gives the rules.
type expectation map[string]string

func (e expectation) String() string {
	return fmt.Sprintf("%s %s %s %s-%s s", e["flags"], e["rule"], e["subject"], e["from"], e["to"])
}

func (e expectation) hints(t *testing.T, slower float64) (hints metrics.Hints) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.DurationVar(&hints.ClientTimeout, "client-timeout", 0, "")
	flags.IntVar(&hints.ClientAttempts, "client-attempts", 0, "")
	if err := flags.Parse(strings.Fields(e["flags"])); err != nil {
		t.Fatal(err)
	}
	hints.ClientTimeout *= time.Duration(slower)
	return hints
}

// miss says why a course that ran the given times slower fails the expectation, if it does.
func (e expectation) miss(c course, truth []map[string]string, slower float64) string {
	lines := slices.DeleteFunc(slices.Clone(c), func(s *Snapshot) bool {
		at := s.Elapsed.Seconds() / slower
		return at < numberIn(e["from"]) || at > numberIn(e["to"])+0.5
	})
	if len(lines) == 0 {
		return "no output for this period"
	}
	if tolerance, ok := strings.CutPrefix(e["rule"], "within "); ok {
		_, late, _ := strings.Cut(e["incident"], "@")
		offset, _ := strconv.Atoi(late)
		miss := medianError(lines, e["subject"], truth[offset:], slower)
		allowed := numberIn(strings.TrimSuffix(tolerance, "%")) / 100
		if slower > 1 { // a slow node's rates cover half as many requests
			allowed *= math.Sqrt2
		}
		return say.If(miss > allowed, "median error "+say.Percent(miss))
	}
	if most, ok := strings.CutPrefix(e["rule"], "changes "); ok {
		changes := len(slices.CompactFunc(lines, func(a, b *Snapshot) bool { return a.Verdict() == b.Verdict() })) - 1
		return say.If(float64(changes) > numberIn(most), fmt.Sprintf("changed %d times", changes))
	}
	active := slices.DeleteFunc(slices.Clone(lines), func(s *Snapshot) bool {
		if name, ok := strings.CutPrefix(e["subject"], "caller="); ok {
			return len(s.Pools[0].Callers) == 0 || s.Pools[0].Callers[0].Name != name
		}
		return !slices.ContainsFunc(s.Findings, func(f Finding) bool {
			return e["subject"] == "alarm" && f.Severity > Info || e["subject"] == f.Severity.String() || slices.Contains(strings.Split(e["subject"], "|"), f.ID)
		})
	})
	met := map[string]bool{"never": len(active) == 0, "raise": len(active) > 0, "hold": 10*len(active) >= 9*len(lines)}[e["rule"]]
	return say.If(!met, fmt.Sprintf("active in %d of %d lines", len(active), len(lines)))
}

func medianError(lines course, key string, truth []map[string]string, slower float64) float64 {
	var signal metrics.Signal
	for signal.Info().Key != key {
		signal++
	}
	unit := map[metrics.Unit]float64{metrics.PerSecond: slower, metrics.Seconds: 1 / slower, metrics.Share: 1, metrics.Ratio: 1}[signal.Info().Unit]
	var errors []float64
	for _, s := range lines {
		end := min(len(truth), int(math.Round(s.Elapsed.Seconds()/slower)))
		window := max(1, int(math.Round(min(60, s.Pools[0].Window.Seconds()/slower))))
		if want := trueValue(key, truth[max(0, end-window):end]); want != 0 && metrics.Known(want) {
			miss := math.Abs(s.Pools[0].Signals[signal]*unit/want - 1)
			if !metrics.Known(miss) {
				miss = 1
			}
			errors = append(errors, miss)
		}
	}
	if len(errors) == 0 {
		return 1
	}
	slices.Sort(errors)
	return (errors[(len(errors)-1)/2] + errors[len(errors)/2]) / 2
}

func trueValue(key string, rows []map[string]string) float64 {
	mean := func(column string) float64 {
		total, count := 0.0, 0.0
		for _, row := range rows {
			if v := numberIn(row[column]); metrics.Known(v) {
				total, count = total+v, count+1
			}
		}
		return total / count
	}
	switch key {
	case "abandoned_per_s":
		return mean("aborted_queued") + mean("aborted_running")
	case "admission_gap_per_s":
		return mean("arrivals") - mean("starts")
	case "executions_per_call":
		return mean("arrivals") / mean("calls")
	case "wasted_token_share":
		return mean("tokens_wasted") / mean("tokens")
	case "failed_call_share":
		return mean("calls_failed") / (mean("calls_failed") + mean("calls_ok"))
	case "queue_wait_s":
		return mean("wait_of_arrivals")
	}
	return mean(strings.TrimSuffix(key, "_per_s"))
}

// slowed stretches every time and duration, as if answers took that many times as long.
func slowed(readings []metrics.Reading, factor float64) []metrics.Reading {
	readings = slices.Clone(readings)
	start := readings[0].Time
	for i := range readings {
		r := &readings[i]
		r.Time, r.Took = start.Add(r.Time.Sub(start)*time.Duration(factor)), r.Took*time.Duration(factor)
		r.Servers = slices.Clone(r.Servers)
		for j := range r.Servers {
			server := &r.Servers[j]
			server.Values[metrics.ResponseSeconds] *= factor
			server.Values[metrics.BornAt] = float64(start.Unix()) + (server.Values[metrics.BornAt]-float64(start.Unix()))*factor
			times := []*metrics.Histogram{&server.Stays}
			for d := range metrics.PromptSize {
				times = append(times, &server.Histograms[d])
			}
			for _, h := range times {
				h.Sum, h.Bounds = h.Sum*factor, slices.Clone(h.Bounds)
				for k := range h.Bounds {
					h.Bounds[k] *= factor
				}
			}
		}
	}
	return readings
}

// TestIncidents holds every recording against its expectations, as recorded
// and ten times slower. With -v it also lists the stretch rows that are missed.
func TestIncidents(t *testing.T) {
	for _, folder := range []string{incidents, incidents + "/other-scales", incidents + "/traffic", incidents + "/h200", incidents + "/lookalikes", incidents + "/workloads", incidents + "/newest"} {
		byIncident := map[string][]expectation{}
		for _, row := range readTable(t, filepath.Join(folder, "expect.tsv"), '\t') {
			name := row["incident"]
			if log, ok := strings.CutPrefix(row["flags"], "{}"); ok {
				name, row["flags"] = name+"+"+log, ""
			}
			byIncident[name] = append(byIncident[name], row)
		}
		for name, expectations := range byIncident {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				name, log, logged := strings.Cut(name, "+")
				whole, _, _ := strings.Cut(name, "@")
				truth := readTable(t, filepath.Join(folder, whole+".truth.csv"), ',')
				scrapes := filepath.Join(folder, name+".jsonl.zst")
				if logged {
					checkIncident(t, expectations, assemble(readingsOf(t, scrapes, filepath.Join(folder, whole+log))), truth, 1)
					return
				}
				readings := readingsOf(t, scrapes)
				for _, slower := range []float64{1, 10} {
					checkIncident(t, expectations, assemble(slowed(readings, slower)), truth, slower)
				}
				checkNoFalseAlarmWithLess(t, expectations, assemble(readings))
			})
		}
	}
}

func checkIncident(t *testing.T, expectations []expectation, rounds []metrics.Round, truth []map[string]string, slower float64) {
	courses := map[string]course{}
	for _, e := range expectations {
		if courses[e["flags"]] == nil {
			courses[e["flags"]] = watch(e.hints(t, slower), rounds)
			checkWording(t, courses[e["flags"]])
		}
		switch why := e.miss(courses[e["flags"]], truth, slower); {
		case why != "" && e["tier"] == "required":
			t.Errorf("at 1/%g speed: %v: %s", slower, e, why)
		case why != "" && slower == 1:
			t.Logf("stretch: %v: %s", e, why)
		}
	}
}

// checkNoFalseAlarmWithLess starts later and scrapes less often. Less data may
// delay a finding, or prolong one, but must never invent one.
func checkNoFalseAlarmWithLess(t *testing.T, expectations []expectation, rounds []metrics.Round) {
	start := rounds[0].Time
	for _, every := range []int{1, 5, 15} {
		for skipped := 0; skipped < len(rounds); skipped += 1 + len(rounds)/7 {
			var readings []metrics.Reading
			for i := skipped; i < len(rounds); i += every {
				readings = append(readings, rounds[i].Readings...)
			}
			c := watch(metrics.Hints{}, assemble(readings))
			for _, s := range c {
				s.Elapsed = s.Time.Sub(start)
			}
			for _, e := range expectations {
				if e["rule"] != "never" || e["from"] != "0" || e["flags"] != "" {
					continue
				}
				if why := e.miss(c, nil, 1); strings.HasPrefix(why, "active") {
					t.Errorf("from round %d, one in %d: %v: %s", skipped, every, e, why)
				}
			}
		}
	}
}

// checkWording asks that every verdict has a sentence, and that no unknown number leaks into one.
func checkWording(t *testing.T, c course) {
	t.Helper()
	for _, s := range c {
		all := []Explanation{s.Headline()}
		for _, f := range s.Findings {
			all = append(all, s.Explain(f))
		}
		for _, e := range all {
			text := strings.Join(slices.Concat([]string{e.Summary, e.Action}, e.Evidence, e.Remedies), " ")
			if e.Summary == "" || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || strings.Contains(text, "%!") || strings.Contains(text, "{n}") {
				t.Fatalf("at %s, %s reads %q", s.Elapsed, e.Title, text)
			}
		}
	}
}

// printed is all of a snapshot, with each pool's profile in place of its address.
func printed(s *Snapshot) string {
	text := fmt.Sprint(*s)
	for _, c := range s.Cases {
		if c.Incident != nil {
			text = strings.Replace(text, fmt.Sprintf("%p", c.Incident), fmt.Sprint(*c.Incident), 1)
		}
	}
	for _, pool := range s.Pools {
		if pool.Profile != nil {
			text = strings.Replace(text, fmt.Sprintf("%p", pool.Profile), fmt.Sprint(*pool.Profile), 1)
		}
	}
	return text
}

// A file that is cut short must give the same lines, since no result may use a later sample.
func TestCuttingChangesOnlyTheLastLine(t *testing.T) {
	for _, name := range []string{"loop-litellm-timeout", "one-slow-replica", "restart"} {
		readings := readingsOf(t, filepath.Join(incidents, name+".jsonl.zst"))
		whole := watch(metrics.Hints{}, assemble(readings))
		for length := 1; length < len(readings); length += 1 + length/2 {
			cut := watch(metrics.Hints{}, assemble(readings[:length]))
			for _, i := range []int{len(cut) - 2, len(cut) / 2, 0} {
				if i >= 0 && i < len(cut)-1 && printed(cut[i]) != printed(whole[i]) {
					t.Errorf("%s cut to %d readings: line %d differs", name, length, i)
				}
			}
		}
	}
}

// Blaming the clients for the proxy's retries would give the wrong first remedy.
func TestABusyFrontEndDoesNotUnbindTheProxy(t *testing.T) {
	for _, name := range []string{"loop-envoy-timeout", "other-scales/starved-front-end"} {
		for _, s := range watch(metrics.Hints{}, assemble(readingsOf(t, filepath.Join(incidents, name+".jsonl.zst")))) {
			if s.Routes[0].Mismatch != 0 || s.Pools[0].Proxy != "" && s.Pools[0].Retries.Source == metrics.ClientRetries {
				t.Fatalf("%s at %s: mismatch %v, retries %+v", name, s.Elapsed, s.Routes[0].Mismatch, s.Pools[0].Retries)
			}
		}
	}
}

// With -v it prints the figures that docs/evidence.md gives.
func TestCapacityFromTheHealthyStart(t *testing.T) {
	for _, c := range []struct {
		files []string
		hints metrics.Hints
		most  float64
	}{
		{[]string{"traffic/gpu-[lor]*", "traffic/roomy-*"}, metrics.Hints{}, 0.15},
		{[]string{"traffic/gpu-[lor]*"}, metrics.Hints{}, 0.15},
		{[]string{"h200/h200-[hlos]*"}, metrics.Hints{}, 0.2},
		{[]string{"[^s]*", "s[^g]*"}, metrics.Hints{Slots: 16}, 0.1},
	} {
		var errors []float64
		held := 0
		for _, pattern := range c.files {
			paths, _ := filepath.Glob(filepath.Join(incidents, pattern+".truth.csv"))
			for _, path := range paths {
				plan := planFromStart(t, strings.Replace(path, ".truth.csv", ".jsonl.zst", 1), 40*time.Second, c.hints, Goal{})
				truth := numberIn(readTable(t, path, ',')[0]["capacity"])
				if errors = append(errors, math.Abs(plan.Capacity/truth-1)); plan.Low <= truth && truth <= plan.High {
					held++
				}
				if plan.RateForWait > truth {
					t.Errorf("%s: %.1f/s is called safe, and capacity is %.1f/s", path, plan.RateForWait, truth)
				}
			}
		}
		slices.Sort(errors)
		median := errors[len(errors)/2]
		t.Logf("%v: median error %.1f%%, worst %.1f%%; the range holds the truth in %d of %d", c.files, 100*median, 100*errors[len(errors)-1], held, len(errors))
		if median > c.most || 10*held < 9*len(errors) {
			t.Fail()
		}
	}
}

// planFromStart plans from the opening of a recording.
func planFromStart(t *testing.T, path string, opening time.Duration, hints metrics.Hints, goal Goal) Plan {
	in, err := input.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var readings []metrics.Reading
	for fetch := range in.Fetches() {
		if len(readings) > 0 && fetch.Time.Sub(readings[0].Time) > opening {
			break
		}
		readings = append(readings, dialect.Read(fetch))
	}
	var planner Planner
	for _, s := range watch(hints, assemble(readings)) {
		planner.Observe(s)
	}
	plans, err := planner.Plans(goal)
	if err != nil || !metrics.Known(plans[0].Capacity) {
		t.Fatalf("%s: no capacity (%v)", path, err)
	}
	return plans[0]
}

func BenchmarkMonitorStep(b *testing.B) {
	for _, name := range []string{"steady", "loop-envoy-timeout", "loop-sdk-drain"} {
		rounds := assemble(readingsOf(b, filepath.Join(incidents, name+".jsonl.zst")))
		b.Run(name, func(b *testing.B) {
			var monitor *Monitor
			for i := 0; b.Loop(); i++ {
				if i%len(rounds) == 0 {
					monitor = NewMonitor(metrics.Hints{})
				}
				monitor.Step(rounds[i%len(rounds)])
			}
		})
	}
}
