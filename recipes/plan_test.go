package recipes

import (
	"strings"
	"testing"

	"stormtop/metrics"
)

func TestTippingComesBeforeTheFirstTimeout(t *testing.T) {
	growing := simulation{load: sustained, timeout: 10, length: 80}
	c := watch(metrics.Hints{ClientTimeout: inSeconds(30)}, growing.rounds())
	for _, s := range c {
		if s.Pools[0].Signals[metrics.AbandonRate] > 0 {
			if warning := s.Elapsed.Seconds() - c.firstWith("tipping"); warning < 15 {
				t.Errorf("only %.0f s of warning", warning)
			}
			return
		}
	}
	t.Error("nobody timed out")
}

func TestAnIdleModelDoesNotHideAFailingOne(t *testing.T) {
	rounds := simulation{load: sustained}.rounds()
	for i := range rounds {
		quiet := newScript().Server
		quiet.Model = "a quiet model"
		rounds[i].Readings = append(rounds[i].Readings, metrics.Reading{Target: "http://other", Time: rounds[i].Time, Servers: []metrics.Server{quiet}})
	}
	if last := watch(metrics.Hints{}, rounds).expect(t, "overload").last(); last.Pools[0].Name != "model" || last.PoolVerdict("a quiet model") != Idle {
		t.Errorf("worst pool %q, and the other is %s", last.Pools[0].Name, last.PoolVerdict("a quiet model"))
	}
}

// A front end in a storm can miss scrapes, and that must not restart the diagnosis.
func TestALoopSurvivesMissedScrapes(t *testing.T) {
	rounds := simulation{load: surge, timeout: 2.7, attempts: 3, byProxy: true}.rounds()[:168]
	for _, round := range rounds[150:165] {
		round.Readings[0] = metrics.Reading{Target: round.Readings[0].Target, Time: round.Time, Problem: metrics.Problem{Kind: metrics.TimedOut, Detail: "no answer"}}
	}
	watch(metrics.Hints{}, rounds).expect(t, "metastable-loop")
}

func TestStoppingRetriesAloneIsAdvisedOnlyIfFirstTriesFit(t *testing.T) {
	for want, load := range map[string]stages{"retries, or cap": surge, "retries, and cap": sustained} {
		incident := simulation{load: load, timeout: 2.7, attempts: 3, byProxy: true, slots: 64}
		if action := watch(metrics.Hints{}, incident.rounds()).last().Headline().Action; !strings.Contains(action, want) {
			t.Errorf("%q lacks %q", action, want)
		}
	}
}

func TestALateStartSaysWhatWouldSettleIt(t *testing.T) {
	blind := simulation{load: surge, timeout: 2.7, attempts: 3, leaky: true, cache: 1e-9, watched: 40, length: 70}
	c := watch(metrics.Hints{}, blind.rounds()).expect(t, "overload", "Retries cannot be seen here", "--client-attempts would settle it")
	if !c.last().Findings[0].Earlier {
		t.Error("the overload is dated to when we began to look")
	}
	watch(metrics.Hints{ClientTimeout: inSeconds(8.1), ClientAttempts: 3}, blind.rounds()).expect(t, "metastable-loop")
}

// No page may crash the monitor or put a non-number into its words.
func FuzzMonitor(f *testing.F) {
	f.Add(uint8(40), uint8(metrics.Waiting), 1e300, 8.0)
	f.Add(uint8(70), uint8(metrics.OutputTokens), -5.0, 0.0)
	f.Add(uint8(90), uint8(metrics.BlockSize), 0.0, 1e9)
	f.Add(uint8(10), uint8(metrics.Running), -1.0, 1e-9)
	f.Fuzz(func(t *testing.T, from, role uint8, value, timeout float64) {
		rounds := simulation{load: surge, timeout: 2.7, attempts: 3, byProxy: true, length: 45}.rounds()
		if !metrics.Known(value) || !(timeout >= 0 && timeout <= 1e9) {
			return // dialects and flags refuse these
		}
		for _, round := range rounds[int(from)%len(rounds):] {
			values := &round.Readings[0].Servers[0].Values
			values[int(role)%len(values)] = value
		}
		c := watch(metrics.Hints{ClientTimeout: inSeconds(timeout), ClientAttempts: 3}, rounds)
		checkWording(t, c)
		NewPlan(c.last().View(&c.last().Pools[0]), c.last().Hints, Goal{Rate: 10})
	})
}
