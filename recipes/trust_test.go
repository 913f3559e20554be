package recipes

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"stormtop/metrics"
)

// In the settled collapse the engine admits about 49,000 prompt tokens a second,
// of which a tenth are cached, and next to none reaches a first token.
func TestAPrefillCollapseIsNeitherAHangNorFree(t *testing.T) {
	c := watch(metrics.Hints{}, assemble(readingsOf(t, incidents+"/traffic/gpu-loop-close.jsonl.zst")))
	c.expect(t, "overload", "of attempts fail", "time out in prefill", "Retries cannot be seen here").never(t, "stalled").
		near(t, metrics.AdmittedTokenRate, 49_000).near(t, metrics.AdmissionGapTokens, 48_000).near(t, metrics.DiscardedPrefill, 43_000).
		near(t, metrics.WastedWorkShare, 1).near(t, metrics.CallRate, metrics.Unknown()).near(t, metrics.ExecutionsPerCall, metrics.Unknown())
	if status, _ := c.last().Status(); status != StatusCritical {
		t.Errorf("status %s", status)
	}
}

func TestAdviceCannotHarm(t *testing.T) {
	advisedCap := regexp.MustCompile(`cap it at (\d+)`)
	for name, leastCap := range map[string]float64{"traffic/gpu-loop-close": 100, "h200/h200-loop-capped": 100, "loop-envoy-timeout": 16} {
		caps := 0
		for _, s := range watch(metrics.Hints{}, assemble(readingsOf(t, incidents+"/"+name+".jsonl.zst"))) {
			for _, f := range s.Findings {
				advice := fmt.Sprint(s.Explain(f))
				if found := advisedCap.FindStringSubmatch(advice); found != nil {
					if caps++; numberIn(found[1]) < leastCap {
						t.Fatalf("%s at %s: %s", name, s.Elapsed, found[0])
					}
				}
				if strings.Contains(advice, "restart it") || s.Verdict() == "metastable-loop" && strings.Contains(advice, "Add capacity") {
					t.Fatalf("%s at %s: %s", name, s.Elapsed, advice)
				}
			}
		}
		if caps == 0 {
			t.Errorf("%s: no cap was advised", name)
		}
	}
}

func TestFailuresWithNoKnownCauseAreCritical(t *testing.T) {
	s := newScript()
	s.withProxy("Envoy", func(v *metrics.Values) {
		v[metrics.Calls] += 3
		v[metrics.Attempts] += 3
		v[metrics.Successes] += 2
		v[metrics.Failures]++
		v[metrics.InFlight] = 9
	})
	c := s.calm().expect(t, "calls-failing", "33% of calls fail", "cause cannot be seen")
	status, _ := c.last().Status()
	if story := c.story(); status != StatusCritical || len(story.Incidents) != 1 || story.Incidents[0].Cost().Lost.Sum < 45 {
		t.Errorf("status %s, incidents %+v", status, story.Incidents)
	}
}

// Its callers resend without closing, so nothing fails, and the cache has forgotten their prompts.
func TestUnseenResendsAreNotShownAsCalls(t *testing.T) {
	last := watch(metrics.Hints{}, assemble(readingsOf(t, incidents+"/traffic/gpu-loop-drain.jsonl.zst"))).last()
	if calls := last.Pools[0].Signals[metrics.CallRate]; metrics.Known(calls) {
		t.Errorf("%.1f calls a second are shown, where 13 came", calls)
	}
}
