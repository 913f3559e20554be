package recipes

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"stormtop/metrics"
)

// eachPair runs a scenario on both kinds of pair, with and without a proxy.
func eachPair(t *testing.T, s pair, check func(*testing.T, pair, course)) {
	for i := range 4 {
		s.sglang, s.byProxy, s.seed = i&1 != 0, i&2 != 0, uint64(i)
		t.Run(fmt.Sprintf("sglang=%v proxy=%v seed=%d", s.sglang, s.byProxy, s.seed), func(t *testing.T) {
			check(t, s, watch(metrics.Hints{}, s.rounds()).never(t, "imbalance", "duplicate-execution"))
		})
	}
}

func sideOf(s *Snapshot, side metrics.Side) *metrics.Pool {
	for i := range s.Pools {
		if s.Pools[i].Side == side {
			return &s.Pools[i]
		}
	}
	return &metrics.Pool{Signals: metrics.NoSignals()}
}

// blames fails if any other side ever has a finding that needs someone to act, and does not point to this one.
func (c course) blames(t *testing.T, side metrics.Side) {
	t.Helper()
	for _, s := range c {
		for _, f := range s.Findings {
			if f.Severity > Info && f.Pool != sideOf(s, side).Name && !strings.Contains(s.Explain(f).Summary, "waits for the "+string(side)) {
				t.Fatalf("at %v, %s has %s: %s", s.Elapsed, f.Pool, f.ID, s.Explain(f).Summary)
			}
		}
	}
}

func wantAbout(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got/want-1) < 0.3) {
		t.Errorf("%s is %.2f, want about %v", what, got, want)
	}
}

func TestAHealthyPairCountsCallsOnceAndHasTwoCapacities(t *testing.T) {
	eachPair(t, pair{prefill: 8, load: stages{{0, 3}}, length: 120}, func(t *testing.T, _ pair, c course) {
		c.expect(t, Healthy).blames(t, "neither")
		prefill, decode := &sideOf(c.last(), metrics.PrefillSide).Signals, &sideOf(c.last(), metrics.DecodeSide).Signals
		if metrics.Known(prefill[metrics.CallRate]) || metrics.Known(prefill[metrics.Goodput]) {
			t.Error("the prefill side counts calls too")
		}
		wantAbout(t, "calls", decode[metrics.CallRate], decode[metrics.ArrivalRate])
		wantAbout(t, "prefill's capacity", prefill[metrics.Capacity], 8)
	})
}

func TestAPairNamesTheSideToScale(t *testing.T) {
	for side, s := range map[metrics.Side]pair{
		metrics.DecodeSide:  {prefill: 20, load: stages{{0, 3}, {60, 8}}, length: 140},
		metrics.PrefillSide: {prefill: 3.5, load: stages{{0, 1.5}, {60, 6}}, length: 140},
	} {
		eachPair(t, s, func(t *testing.T, s pair, c course) {
			c.expect(t, "overload", "The "+string(side)+" side is the limit").blames(t, side)
			if action := c.last().Headline().Action; !strings.Contains(action, "add "+string(side)+" engines") {
				t.Errorf("the action is %q", action)
			}
			wantAbout(t, "capacity", sideOf(c.last(), side).Signals[metrics.Capacity], min(s.prefill, 5.3))
		})
	}
}

func TestRetriesShowWhicheverSideIsFull(t *testing.T) {
	for side, s := range map[metrics.Side]pair{
		metrics.DecodeSide:  {prefill: 30, load: stages{{0, 3}, {60, 9}}, length: 160, timeout: 8, attempts: 3},
		metrics.PrefillSide: {prefill: 3.5, load: stages{{0, 1.5}, {60, 6}}, length: 160, timeout: 8, attempts: 3},
	} {
		eachPair(t, s, func(t *testing.T, s pair, c course) {
			verdict := c.last().Verdict()
			// Without the proxy, only a resend whose first try was prefilled can show.
			if seen := s.byProxy || side == metrics.DecodeSide && !s.sglang; seen {
				verdict = "retry-storm"
			}
			if c.expect(t, verdict, "The "+string(side)+" side is the limit"); c.last().Lead().Severity != Critical {
				t.Errorf("%s is not critical", verdict)
			}
		})
	}
}

func TestOnlyTheSideThatHangsIsStalled(t *testing.T) {
	for _, side := range []metrics.Side{metrics.PrefillSide, metrics.DecodeSide} {
		eachPair(t, pair{prefill: 10, load: stages{{0, 3}}, length: 100, hangs: side}, func(t *testing.T, s pair, c course) {
			if side == metrics.PrefillSide && !s.sglang && !s.byProxy {
				return // gauges that froze at zero look idle, in a pair as in one engine
			}
			c.expect(t, "stalled", "This is the "+string(side)+" side").blames(t, side)
		})
	}
}

func TestOneTokenAnswersAloneMakeNoPair(t *testing.T) {
	rounds := pair{prefill: 10, load: stages{{0, 3}}, length: 30}.rounds()
	for _, round := range rounds {
		round.Readings[0].Servers[0].Values[metrics.ImportedTokens] = 0
	}
	if pools := watch(metrics.Hints{}, rounds).last().Pools; len(pools) != 1 || pools[0].Side != "" {
		t.Errorf("a classifier beside a replica that imports no KV makes %d pools", len(pools))
	}
}

func TestANewPrefillEngineCostsTheDecodeSideNoHistory(t *testing.T) {
	rounds := pair{prefill: 20, load: stages{{0, 3}, {60, 8}}, length: 130}.rounds()
	for i, early := range (pair{prefill: 20, load: stages{{0, 1}}, length: 30}).rounds() {
		round, newcomer := &rounds[100+i], early.Readings[1]
		newcomer.Target, newcomer.Time = "http://newcomer:8000", round.Time
		round.Readings = append(round.Readings, newcomer)
	}
	last := watch(metrics.Hints{}, rounds).expect(t, "overload").last()
	if !metrics.Known(sideOf(last, metrics.DecodeSide).Load[metrics.MoreCalls].Calm) || len(sideOf(last, metrics.PrefillSide).Engines) != 2 {
		t.Errorf("its calm baseline is lost, or the newcomer was not told: %v", last.Findings)
	}
}
