package recipes

import (
	"math"
	"slices"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/incident"
)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

// surges plays an engine that serves 5 calls a second and gets 3, but 11 for the given seconds after each start.
func surges(length, seconds int, starts ...int) []metrics.Round {
	s, waiting := newScript(), 0.0
	return s.run(length, func(at float64) {
		waiting += 3
		if slices.ContainsFunc(starts, func(start int) bool { return int(at) > start && int(at) <= start+seconds }) {
			waiting += 8
		}
		served := min(waiting, 5)
		waiting -= served
		s.hold(3*served, waiting, 0.1)
		s.serve(served, 3+waiting/5)
		s.observe(metrics.TokenGap, 0.05, 60*served)
	}).rounds
}

func TestStoryDatesASurgeAndItsEnd(t *testing.T) {
	story := watch(metrics.Hints{}, surges(401, 30, 100)).story()
	if len(story.Incidents) != 1 || len(story.Incidents[0].Triggers) != 1 {
		t.Fatalf("want one incident with one trigger: %#v", story.Incidents)
	}
	in, trigger := story.Incidents[0], story.Incidents[0].Triggers[0]
	if trigger.Factor != metrics.MoreCalls || math.Abs(trigger.Before-3) > 0.1 || math.Abs(trigger.After-11) > 0.5 || !trigger.Reverted ||
		trigger.From.Sub(second(100)).Abs() > time.Second || trigger.To.Sub(second(130)).Abs() > time.Second {
		t.Errorf("trigger: %+v", trigger)
	}
	if in.Ending != incident.Recovered || len(in.Relief) != 1 || in.Relief[0].Factor != metrics.MoreCalls || in.Margins.EnginesForPeak < 3 {
		t.Errorf("ending %s with relief %v and margins %+v", in.Ending, in.Relief, in.Margins)
	}
	if want, calls := 3*400+8*30.0, story.Pools[0].Totals.Calls; math.Abs(calls.Sum-want) > 1 {
		t.Errorf("%v calls, want %v", calls.Sum, want)
	}
	if cost := in.Cost(); cost.Coverage(cost.Lost) > 0.5 {
		t.Errorf("nothing shows whether those who waited gave up, yet: %+v", cost)
	}
}

func TestStoryKeepsIncidentsApartButJoinsARelapse(t *testing.T) {
	all := watch(metrics.Hints{}, surges(720, 20, 100, 210, 700)).story().Incidents
	if len(all) != 2 || all[0].Ending != incident.Recovered || all[0].End.Before(second(230)) || all[1].Ending != incident.Ongoing || all[0].ID == all[1].ID {
		t.Fatalf("%+v", all)
	}
	for i, in := range all {
		if calls := in.Baseline.Signals[metrics.CallRate]; math.Abs(calls-3) > 0.1 {
			t.Errorf("incident %d has a baseline of %v", i, calls)
		}
	}
}

func TestStoryInventsNothingAcrossAGap(t *testing.T) {
	story := watch(metrics.Hints{}, slices.Delete(surges(1001, 30, 100), 151, 750)).story()
	if len(story.Gaps) != 1 || story.Gaps[0] != (Span{second(150), second(750)}) {
		t.Errorf("gaps: %v", story.Gaps)
	}
	if ending := story.Incidents[0].Ending; ending != incident.OutOfSight {
		t.Errorf("it ended unseen, not %s", ending)
	}
	pool := story.Pools[0]
	if t0 := pool.Totals; math.Abs(t0.Calls.Sum-(3*400+8*30)) > 10 || math.Abs(t0.Coverage(t0.Calls)-0.4) > 0.01 {
		t.Errorf("calls: %+v", t0.Calls)
	}
	if middle := pool.Chart[len(pool.Chart)/2]; metrics.Known(middle.Signals[metrics.CallRate]) {
		t.Errorf("the chart has a value at %s", middle.From)
	}
}

func TestStoryIsBounded(t *testing.T) {
	const longest = 7
	starts := []int{300*longest + 120}
	for i := range storyIncidents + 5 {
		starts = append(starts, 300*i+100)
	}
	story := watch(metrics.Hints{}, surges(300*(storyIncidents+5), 20, starts...)).story()
	if len(story.Incidents) != storyIncidents || story.OmittedIncidents != 5 || len(story.Pools[0].Chart) > chartPoints(1) {
		t.Errorf("%d incidents, %d omitted, %d points", len(story.Incidents), story.OmittedIncidents, len(story.Pools[0].Chart))
	}
	if !slices.ContainsFunc(story.Incidents, func(in IncidentStory) bool { return in.Span().Length() > 2*time.Minute }) {
		t.Error("the longest incident was dropped")
	}
}

func BenchmarkNarrator(b *testing.B) {
	c := watch(metrics.Hints{}, surges(3600, 20, 300, 1500, 2700))
	for b.Loop() {
		c.story()
	}
}
