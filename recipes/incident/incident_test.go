package incident

import (
	"fmt"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// play gives a pool ten seconds for each letter: well, a warning, critical, recovering or unseen.
// It returns each incident as it was last seen.
func play(script string) (all []*Incident) {
	var l Log
	for second := range 10 * len(script) {
		pool := &metrics.Pool{Name: "chat", Window: 20 * time.Second, Judged: 20 * time.Second, Signals: metrics.NoSignals()}
		v := &condition.View{Pool: pool, Node: &metrics.Node{Time: time.Unix(int64(second), 0), Interval: time.Second}}
		letter := script[second/10]
		v.State = map[byte]condition.State{'.': condition.Calm, 'w': condition.Congested, 'C': condition.Failing, 'r': condition.Recovering}[letter]
		found := map[byte][]condition.Finding{'w': {{ID: "overload", Severity: condition.Warning}}, 'C': {{ID: "retry-storm", Severity: condition.Critical}}}[letter]
		pool.Queue.Usual, pool.Totals.Seconds = letter == '.', float64(second)
		switch in, _, _ := l.Step(v, found, true); {
		case in == nil:
		case len(all) > 0 && all[len(all)-1].ID == in.ID:
			all[len(all)-1] = in
		default:
			all = append(all, in)
		}
	}
	return all
}

func TestAnIncidentLastsUntilThePoolIsWell(t *testing.T) {
	for script, want := range map[string]string{
		"..r..":      "",
		".wCw":       "9-39 retry-storm ongoing;",
		".wrr.":      "9-39 overload recovered;",
		".C...w.":    "9-59 retry-storm recovered;",
		".C.......w": "9-19 retry-storm recovered;89-99 overload ongoing;",
		".w??":       "9-19 overload ongoing;",
	} {
		got := ""
		for _, in := range play(script) {
			got += fmt.Sprintf("%d-%d %s %s;", in.Start.Unix(), in.End.Unix(), in.Main.ID, in.Ending)
			if seconds := in.End.Sub(in.Start).Seconds(); in.Cost().Seconds != seconds {
				t.Errorf("%s: its cost covers %v s of %v", script, in.Cost().Seconds, seconds)
			}
		}
		if got != want {
			t.Errorf("%s: %s", script, got)
		}
	}
}
