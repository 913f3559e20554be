package words

import (
	"fmt"
	"strings"
	"testing"

	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/remedy"
)

func viewOf(signals metrics.Signals) View {
	pool := &metrics.Pool{Name: "chat", Signals: signals, Engines: []metrics.Engine{{Name: "pod", Signals: signals}}}
	return View{Advisor: remedy.Advisor{View: &condition.View{Pool: pool, Node: &metrics.Node{}}}}
}

func TestEveryFindingHasWordsThoughNothingIsKnown(t *testing.T) {
	for _, id := range condition.IDs() {
		v := viewOf(metrics.NoSignals())
		v.Found = []condition.Finding{{ID: id}}
		if e := v.Explain(v.Found[0]); e.Title == id || strings.Contains(fmt.Sprint(e), "NaN") {
			t.Errorf("%s: %+v", id, e)
		}
	}
}

func TestAStormIsNotSaidToAnswerCallsUnlessItDoes(t *testing.T) {
	for _, c := range []struct {
		goodput float64
		said    bool
	}{{2, true}, {0, false}, {metrics.Unknown(), false}} {
		v := viewOf(metrics.NoSignals())
		v.Has[metrics.Fits], v.Signals[metrics.Goodput], v.Signals[metrics.FailedShare] = true, c.goodput, 0
		if summary := v.Explain(condition.Finding{ID: "retry-storm"}).Summary; strings.Contains(summary, "answer") != c.said {
			t.Errorf("with a goodput of %v: %s", c.goodput, summary)
		}
	}
}

func TestACostSaysWhatWasNotSeen(t *testing.T) {
	for lost, want := range map[metrics.Total]string{
		{Sum: 30, Seconds: 100}: "~30 of ~300 calls were lost (10%).",
		{Sum: 0, Seconds: 100}:  "No calls were seen to be lost.",
		{Sum: 30, Seconds: 60}:  "At least ~30 calls were lost; only 60% of the time could be counted.",
		{Sum: 0, Seconds: 20}:   "The data does not show how many calls were lost",
	} {
		if got := Cost(metrics.Totals{Seconds: 100, Calls: metrics.Total{Sum: 300, Seconds: 100}, Lost: lost}); !strings.HasPrefix(got, want) {
			t.Errorf("%+v: %s", lost, got)
		}
	}
}
