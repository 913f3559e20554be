package sourcetest

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources/page"
)

func SameFetch(a, b page.Fetch) bool {
	if (a.Layout == nil) != (b.Layout == nil) || a.Layout != nil && !slices.EqualFunc(a.Layout.Series, b.Layout.Series, page.SameSeries) {
		return false
	}
	return a.Target == b.Target && a.Time.Equal(b.Time) && a.Took == b.Took && a.Problem == b.Problem && a.Note == b.Note &&
		reflect.DeepEqual(a.Hints, b.Hints) &&
		slices.EqualFunc(a.Values, b.Values, func(x, y float64) bool {
			return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
		})
}

func WantSameFetches(t testing.TB, got, want []page.Fetch) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !SameFetch(got[i], want[i]) {
			t.Fatalf("fetch %d is %q, want %q", i, Outline(got[i:i+1]), Outline(want[i:i+1]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d fetches, want %d", len(got), len(want))
	}
}

// Outline gives each fetch's seconds after noon, its target, and its problem, note or last value.
func Outline(fetches []page.Fetch) string {
	var parts []string
	for _, f := range fetches {
		what := string(f.Problem.Kind) + f.Note
		if len(f.Values) > 0 {
			what = fmt.Sprint(f.Values[len(f.Values)-1])
		}
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprint(f.Time.Sub(Noon).Seconds(), " ", f.Target, " ", what)), " "))
	}
	return strings.Join(parts, ", ")
}

// MadeUpSession has one of each kind of fetch, a change of layout and a second
// keyframe. testdata/version1.storm holds it, so it must not change.
func MadeUpSession() []page.Fetch {
	fetches := []page.Fetch{{Time: Noon, Hints: metrics.Hints{ClientTimeout: 7500 * time.Millisecond, Slots: 16, Routes: map[string]string{"llm": "qwen"}}}}
	var engine, proxy page.Parser
	for second := range 200 {
		at := Noon.Add(time.Duration(second) * time.Second)
		text := fmt.Sprintf("vllm:num_requests_running{model_name=\"q\\\"wen\\n\"} %d\nseconds_sum %v\nbig_total %d\n", second%7, float64(second)/3, int64(second)<<40)
		for bucket := range 4 {
			text += fmt.Sprintf("seconds_bucket{le=\"%d\"} %d\n", bucket, second*min(bucket, 2))
		}
		if second >= 100 {
			text += "odd_one " + []string{"NaN", "+Inf", "-0", "1e300", "-5"}[second%5] + "\n"
		}
		f := page.Fetch{Target: "http://gpu1:8000/metrics", Time: at.Add(3 * time.Millisecond), Took: time.Duration(second) * 1001}
		engine.Fill(&f, 200, []byte(text))
		g := page.Fetch{Target: "http://lb:9901/stats/prometheus#edge", Time: at, Took: 2 * time.Millisecond}
		proxy.Fill(&g, map[bool]int{false: 200, true: 503}[second%50 == 9], fmt.Appendf(nil, "{\"envoy.odd name\",\"a b\"=\"c\"} %d\n", 3*second))
		if fetches = append(fetches, f, g); second == 42 {
			fetches = append(fetches, page.Fetch{Time: at, Note: "turned retries off"})
		}
	}
	return fetches
}
