package callerlog

import (
	"fmt"
	"testing"

	"stormtop/sources/page"
)

func TestACallerHasOneNumberOnEveryPage(t *testing.T) {
	evals, key := page.Label{Name: "caller", Value: "evals"}, page.Label{Name: "key", Value: "fault.http.evals.1"}
	rename := Renamer()
	for _, c := range []struct {
		series page.Series
		want   string
	}{
		{page.Series{Name: "stormtop_caller_tries", Labels: []page.Label{evals}}, "[{caller caller-1}]"},
		{page.Series{Name: "stormtop_switch", Labels: []page.Label{evals, key}}, "[{caller caller-1} {key key-1}]"},
		{page.Series{Name: "vllm:num_requests_running", Labels: []page.Label{evals}}, "[{caller evals}]"},
	} {
		f := rename(page.Fetch{Target: "any", Layout: page.NewLayout([]page.Series{c.series})})
		if got := fmt.Sprint(f.Layout.Series[0].Labels); got != c.want || c.series.Labels[0] != evals {
			t.Errorf("%s: got %s, want %s", c.series, got, c.want)
		}
	}
}
