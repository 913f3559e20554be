package books

import (
	"fmt"
	"maps"
	"math"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// An engine finishes three requests a second, each of so many tokens.
type engine struct {
	model  string
	tokens float64
}

func (e engine) page(second float64) metrics.Server {
	s := metrics.Server{Model: e.model, Values: metrics.NoValues()}
	for _, role := range []metrics.Role{metrics.Responses, metrics.Starts, metrics.Finishes, metrics.FinishedCalls} {
		s.Values[role] = 3 * second
	}
	s.Values[metrics.OutputTokens], s.Values[metrics.Running], s.Values[metrics.Waiting] = 3*second*e.tokens, 9, 0
	s.Histograms[metrics.OutputSize] = metrics.Histogram{Bounds: []float64{100, math.Inf(1)}, Counts: []float64{3 * second, 3 * second}, Sum: 3 * second * e.tokens}
	return s
}

func TestEnginesFormPoolsWhoseBooksAddUp(t *testing.T) {
	for _, c := range []struct {
		engines []engine
		want    map[string]float64 // arrivals a second
	}{
		{[]engine{{"a", 60}}, map[string]float64{"a": 3}},
		{[]engine{{"a", 60}, {"a", 60}, {"b", 60}}, map[string]float64{"a": 6, "b": 3}},
		{[]engine{{"a", 60}, {"a", 1}}, map[string]float64{"a": 3, "a (prefill)": 3}},
		{[]engine{{"a", 1}, {"a", 1}}, map[string]float64{"a": 6}},
	} {
		k := NewKeeper(metrics.Hints{})
		for second := range 30 {
			round := metrics.Round{Time: epoch.Add(time.Duration(second) * time.Second), Interval: time.Second}
			for i, e := range c.engines {
				round.Readings = append(round.Readings, metrics.Reading{Target: fmt.Sprint(i), Time: round.Time, Servers: []metrics.Server{e.page(float64(second))}})
			}
			k.Take(round)
		}
		got := map[string]float64{}
		for _, p := range k.Pools {
			span := p.Books.Last(10)
			got[p.Name] = math.Round(span.Rate(ledger.Arrived))
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%v: %v", c.engines, got)
		}
	}
}

func TestASourceIsDownOnceThatIsNoBlip(t *testing.T) {
	for _, c := range []struct {
		kind     metrics.ProblemKind
		interval time.Duration
		want     []bool
	}{
		{metrics.Unreachable, time.Second, []bool{false, true, true}},
		{metrics.Unreachable, time.Minute, []bool{true, true, true}},
		{metrics.TimedOut, time.Second, []bool{false, false, true}},
		{metrics.Rejected, time.Second, []bool{false, false, false}},
	} {
		k := NewKeeper(metrics.Hints{})
		for i, want := range c.want {
			at := epoch.Add(time.Duration(i) * c.interval)
			node := k.Take(metrics.Round{Time: at, Interval: c.interval, Readings: []metrics.Reading{{Target: "a", Time: at, Problem: metrics.Problem{Kind: c.kind}}}})
			if node.Sources[0].Down != want {
				t.Errorf("%s every %s, try %d: down is %v", c.kind, c.interval, i+1, !want)
			}
		}
	}
}
