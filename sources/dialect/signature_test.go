package dialect_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

// wantEnoughSeries fails if a page reads differently once cut down to what Prometheus would be asked for.
func wantEnoughSeries(t *testing.T, name string, whole page.Fetch) {
	t.Helper()
	if dialect.Read(whole).Product == "" {
		return
	}
	var wanted []string
	for _, s := range whole.Layout.Series {
		wanted = append(wanted, dialect.SignatureOf(s.Name).Wanted...)
	}
	part, kept := whole, []page.Series(nil)
	part.Values = nil
	for i, s := range whole.Layout.Series {
		if slices.Contains(wanted, s.Name) || s.Label("caller") != "" { // those are made from labels that are not fetched
			kept, part.Values = append(kept, s), append(part.Values, whole.Values[i])
		}
	}
	part.Layout = page.NewLayout(kept)
	if got, want := inRouteOrder(part), inRouteOrder(whole); got != want {
		t.Errorf("%s needs a series that Signatures does not list; add it to marks:\ngot  %.600s\nwant %.600s", name, got, want)
	}
}

func inRouteOrder(f page.Fetch) string {
	r := dialect.Read(f)
	slices.SortFunc(r.Routes, func(a, b metrics.Route) int { return strings.Compare(a.Name, b.Name) })
	return fmt.Sprint(r)
}

func TestPrometheusIsAskedForAllThatSamplePagesNeed(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/samples/*/*.prom")
	if len(paths) == 0 {
		t.Skip("needs the sample pages in ../shared")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var f page.Fetch
		new(page.Parser).Fill(&f, http.StatusOK, text)
		wantEnoughSeries(t, path, f)
	}
}
