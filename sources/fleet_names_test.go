package sources

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stormtop/metrics"
)

// wantEnoughSeries fails if a page reads differently once cut down to what Prometheus would be asked for.
func wantEnoughSeries(t *testing.T, name string, whole Fetch) {
	t.Helper()
	if whole.Reading().Product == "" {
		return
	}
	var m fleetMember
	for _, s := range whole.layout.series {
		if c, ok := clues()[s.name]; ok {
			m.want(c)
		}
	}
	part, kept := whole, []series(nil)
	part.values = nil
	for i, s := range whole.layout.series {
		if slices.Contains(m.wanted, s.name) {
			kept, part.values = append(kept, s), append(part.values, whole.values[i])
		}
	}
	part.layout = newLayout(kept)
	if got, want := inRouteOrder(part), inRouteOrder(whole); got != want {
		t.Errorf("%s needs a series that clues does not list; add it to marks:\ngot  %.600s\nwant %.600s", name, got, want)
	}
}

func inRouteOrder(f Fetch) string {
	r := f.Reading()
	slices.SortFunc(r.Routes, func(a, b metrics.Route) int { return strings.Compare(a.Name, b.Name) })
	return fmt.Sprint(r)
}

func TestPrometheusIsAskedForAllThatRecordedPagesNeed(t *testing.T) {
	for _, name := range []string{"loop-envoy-timeout", "loop-haproxy-timeout", "loop-litellm-timeout", "loop-rust-frontend", "loop-nginx-keeps-upstream", "sglang-overload"} {
		in, err := Open("../testdata/incidents/" + name + ".jsonl.zst")
		if err != nil {
			t.Fatal(err)
		}
		n := 0
		for f, err := range in.Fetches() {
			if err != nil {
				t.Fatal(err)
			}
			if n++; n == 30 {
				break
			} else if n > 25 {
				wantEnoughSeries(t, name, f)
			}
		}
	}
}

func TestPrometheusIsAskedForAllThatSamplePagesNeed(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/samples/*/*.prom")
	if len(paths) == 0 {
		t.Skip("needs the sample pages in ../shared")
	}
	for _, path := range paths {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var f Fetch
		new(parser).fill(&f, http.StatusOK, page)
		wantEnoughSeries(t, path, f)
	}
}
