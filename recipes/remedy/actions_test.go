package remedy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/condition"
)

const admin = "http://127.0.0.1:9901"

// badCaller is a storm by one of two callers, behind an Envoy with the given switches and a cap of 1024.
func badCaller(name string, kinds ...metrics.SwitchKind) Advisor {
	pool := &metrics.Pool{Name: "lab", Proxy: "Envoy", Signals: metrics.NoSignals(), GoodBatch: 20, Queue: metrics.Queue{Tipping: metrics.Unknown()}, Retries: metrics.Retries{Source: metrics.LoggedRetries}}
	pool.Signals[metrics.Capacity], pool.Signals[metrics.SamplesPerCall] = 5, 1
	pool.Callers = []metrics.Caller{{Name: name, Counts: true, Attempts: 9, ExecutionsPerCall: 3}, {Name: "chat", Attempts: 2, ExecutionsPerCall: 1}}
	node := &metrics.Node{
		Routes:   []metrics.RouteState{{Target: admin, Product: "Envoy", Name: "llm", Pool: "lab"}},
		Switches: []metrics.Switch{{Target: admin, Kind: metrics.InFlightCap, At: admin, Route: "llm", Value: 1024, Setting: metrics.Unknown()}},
	}
	for _, kind := range kinds {
		node.Switches = append(node.Switches, metrics.Switch{Target: admin, Kind: kind, At: admin, Setting: metrics.Unknown()})
	}
	return Advisor{&condition.View{Pool: pool, Node: node}, Advice{Blamed: name}}
}

var everySwitch = []metrics.SwitchKind{metrics.OwnRetriesOff, metrics.CallerResends, metrics.CallerCalls, metrics.AllResends}

func wantTitles(t *testing.T, a Advisor, want ...string) {
	t.Helper()
	var got []string
	for _, action := range a.Actions() {
		got = append(got, action.Title)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLeastHarmfulComesFirst(t *testing.T) {
	a := badCaller("evals", everySwitch...)
	wantTitles(t, a, "refuse the resends of evals", "refuse the calls of evals", "refuse all resends", "cap it at 40 in flight")

	a.Callers = a.Callers[:1]
	wantTitles(t, a, "refuse the resends of evals", "refuse all resends", "cap it at 40 in flight")

	a.Retries.Source = metrics.ProxyRetries
	wantTitles(t, a, "turn off Envoy's retries", "cap it at 40 in flight")
}

func TestTheNextStepFollowsOneThatWasNotEnough(t *testing.T) {
	a := badCaller("evals", everySwitch...)
	a.Node.Switches = append(a.Node.Switches, metrics.Switch{Target: admin, Kind: metrics.CallerResends, At: admin, Caller: "evals", Value: 1})
	a.Callers[0].ExecutionsPerCall, a.Retries.Source, a.Progress = 1, 0, Trying
	wantTitles(t, a)
	a.Progress = NotEnough
	wantTitles(t, a, "refuse the calls of evals", "cap it at 40 in flight")
}

func TestACapInForceIsNotAdvisedAgain(t *testing.T) {
	a := badCaller("evals")
	a.Node.Switches[0].Value, a.Node.Switches[0].Setting, a.Node.Switches[0].Was, a.Node.Switches[0].Since = 44, 44, 300, time.Unix(1, 0)
	if wantTitles(t, a); a.Cap() != "" || a.CapAction() != "" {
		t.Error(a.Cap(), a.CapAction())
	}
	a.Progress = NotEnough
	if wantTitles(t, a, "cap it at 22 in flight"); !strings.HasSuffix(a.Actions()[0].Undo, "max_requests=44'") || !strings.HasSuffix(a.Applied()[0].Undo, "=300'") {
		t.Errorf("an undo does not bring back what was there: %v, %v", a.Actions(), a.Applied())
	}
}

func TestWithNoSwitchForTheCallerTheCapSaysWhomItHurts(t *testing.T) {
	a := badCaller("evals")
	if wantTitles(t, a, "cap it at 40 in flight"); !strings.Contains(a.Actions()[0].Hurts, "chat") || !strings.Contains(a.Unstoppable(), "stormtop doctor") {
		t.Error(a.Actions(), a.Unstoppable())
	}
}

func TestACommandIsOfferedOnlyWhereItCanWork(t *testing.T) {
	a := badCaller("gateway", everySwitch...)
	a.Callers[0].Counts, a.Callers[0].Uncounted = false, true
	wantTitles(t, a, "refuse the calls of gateway", "cap it at 40 in flight")

	for port, offered := range map[string]bool{"9901": true, "15090": false, "19001": false} {
		a.Node.Routes[0].Target, a.Node.Switches = "http://10.1.0.5:"+port+"/stats/prometheus", nil
		if got := a.Actions(); (got != nil) != offered {
			t.Errorf("port %s: %v", port, got)
		}
	}
}

func TestOnlyPlainTextGetsIntoACommand(t *testing.T) {
	for _, name := range []string{
		"-", "a'b", `a"b`, "a;b", "$HOME", "a`b", "a&b", "a|b", `a\`, "a\nb", "a\n", "a  b", "a ", "~a", "#1", "a{1,2}", "a[1]", "a%20", "é", "default", strings.Repeat("a", 128),
	} {
		a := badCaller(name, everySwitch...)
		if wantTitles(t, a, "refuse all resends", "cap it at 40 in flight"); !strings.Contains(a.Unstoppable(), "safe in a command") {
			t.Errorf("%q: %s", name, a.Unstoppable())
		}
	}
	for _, spoil := range []func(*metrics.Switch){
		func(s *metrics.Switch) { s.At += "'" }, func(s *metrics.Switch) { s.At = "-x" }, func(s *metrics.Switch) { s.Key = "a b" },
	} {
		a := badCaller("evals")
		spoil(&a.Node.Switches[0])
		wantTitles(t, a)
	}
}
