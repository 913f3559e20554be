package recipes

import (
	"cmp"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

// A Check is one thing that an incident would need, and whether the node has it.
type Check struct {
	Missing bool
	Text    string // may quote outside text
	Lines   string // of configuration that would supply it
}

// Checkup says what the node could see in an incident, and what it could stop.
func (s *Snapshot) Checkup() (see, stop []Check) {
	for _, source := range s.Sources {
		if source.Problem.Kind != "" {
			see = append(see, Check{Missing: true, Text: source.Target + " cannot be read: " + source.Problem.Detail + "."})
		} else {
			see = append(see, Check{Text: say.Join("Reads", source.Product, "at", source.Target+".")})
		}
	}
	if len(s.Pools) == 0 {
		see = append(see, Check{Missing: true, Text: "No engine is watched. Give the address of its metrics."})
	}
	for i := range s.Pools {
		see = append(see, s.checkCallers(&s.Pools[i]))
		if pool := s.View(&s.Pools[i]); pool.Unprepared() {
			see, stop = append(see, s.checkTimeout()), append(stop, checkUnprepared(pool.Advisor)...)
		}
		for _, applied := range s.View(&s.Pools[i]).Applied() {
			stop = append(stop, Check{Text: "In force now: " + applied.Title + ".", Lines: say.Sentence("# To undo it\n%s", applied.Undo)})
		}
	}
	for _, source := range s.Sources {
		if source.Product != "LiteLLM" && slices.ContainsFunc(s.Routes, func(r metrics.RouteState) bool { return r.Target == source.Target }) {
			stop = append(stop, s.checkSwitches(source)...)
		}
	}
	return see, stop
}

func (s *Snapshot) checkCallers(pool *metrics.Pool) Check {
	lines, who := remedy.LinesOf(pool.Proxy).Log, "Who calls "+pool.Name
	switch {
	case pool.Proxy == "" && len(s.Routes) > 0:
		return Check{Missing: true, Text: "No route is known to lead to " + pool.Name + ". Say which does with --route."}
	case pool.Proxy == "LiteLLM" && slices.ContainsFunc(pool.Callers, func(c metrics.Caller) bool { return c.Key != "" }):
		return Check{Text: who + ", by the aliases of their keys."}
	case pool.Proxy == "LiteLLM":
		return Check{Missing: true, Text: who + ": no key with an alias made a call, so none can be blocked alone. Give each caller its own, and run this while there is traffic."}
	case len(pool.Callers) == 0:
		return Check{true, who + ": no access log shows a call. Give the proxy's with --log, and run this while there is traffic.", lines}
	case !slices.ContainsFunc(pool.Callers, func(c metrics.Caller) bool { return !c.Unnamed }):
		return Check{true, who + ": no caller has a name, so none can be stopped alone. Give --log an access log that has the user agent.", lines}
	case !slices.ContainsFunc(pool.Callers, func(c metrics.Caller) bool { return c.Counts }):
		return Check{true, who + " shows, but not the SDKs' retry count. Resends are then found late, and no command can refuse them.", lines}
	}
	return Check{Text: who + ", and which attempts are resends."}
}

func (s *Snapshot) checkTimeout() Check {
	if s.Hints.ClientTimeout == 0 {
		return Check{Missing: true, Text: "How long callers wait. Without that, an answer that comes too late cannot be told from a success. Give --client-timeout and --client-attempts, or put them in the --config file."}
	}
	return Check{Text: "Answers that come after the callers' " + say.Period(s.Hints.ClientTimeout) + " timeout."}
}

// checkUnprepared asks for what must be set before an incident where there are no switches. No page shows whether it is.
func checkUnprepared(pool remedy.Advisor) []Check {
	_, lines := pool.ConfigLines()
	limit := "A limit on " + pool.Name + "'s queue is set at the start, and no page shows whether it has one. Without it, callers wait until they time out."
	hangUp := "Whether a caller's hang-up reaches " + pool.Name + " cannot be seen. stormtop probe tests that."
	if pool.Proxy == "" {
		limit += " If a proxy stands in front, add the address of its statistics."
	} else {
		hangUp += " By default LiteLLM keeps such a call running, and counts it as a 200."
	}
	return []Check{{Missing: true, Text: hangUp}, {true, limit, cmp.Or(lines, "# stormtop capacity gives the number, once there is traffic")}}
}

// abilities are the switches in words, with the products that lack each.
var abilities = []struct {
	kind         metrics.SwitchKind
	words, notIn string
}{
	{metrics.CallerResends, "refuse one caller's resends", ""},
	{metrics.CallerCalls, "refuse one caller", ""},
	{metrics.AllResends, "refuse all resends", ""},
	{metrics.OwnRetriesOff, "turn off its own retries", "nginx"},
	{metrics.InFlightCap, "cap everyone", "nginx"},
	{metrics.NewestFirst, "serve the newest call first", "nginx Envoy"},
}

func (s *Snapshot) checkSwitches(proxy metrics.Source) (checks []Check) {
	name, lines := proxy.Product+" at "+proxy.Target, remedy.LinesOf(proxy.Product).Switches
	if lines == "" {
		return []Check{{Missing: true, Text: name + " has no switch that stormtop knows. Every remedy there is a change of its configuration."}}
	}
	own := slices.DeleteFunc(slices.Clone(s.Switches), func(one metrics.Switch) bool { return one.Target != proxy.Target })
	if len(own) == 0 || own[0].Kind == metrics.Unread {
		why := "they are read only from the proxy itself"
		if len(own) > 0 {
			why = cmp.Or(own[0].At, why)
		}
		return []Check{{true, "The switches of " + name + " cannot be read: " + why + ".", lines}}
	}
	var can, cannot []string
	for _, ability := range abilities {
		if slices.ContainsFunc(own, func(one metrics.Switch) bool { return one.Kind == ability.kind }) {
			can = append(can, ability.words)
		} else if !strings.Contains(ability.notIn, proxy.Product) {
			cannot = append(cannot, ability.words)
		}
	}
	if can != nil {
		checks = append(checks, Check{Text: name + " can " + strings.Join(can, ", ") + "."})
	}
	if cannot != nil {
		checks = append(checks, Check{true, name + " cannot " + strings.Join(cannot, ", ") + ". Add those of these lines that it lacks; they refuse nothing until a command is run. With --caller, put its header in place of the user agent.", lines})
	}
	return checks
}
