package remedy

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// An Action is a remedy as a command to paste.
type Action struct{ Title, Command, Effect, Hurts, Undo string }

// Actions are the commands that are not in force yet, least harmful first.
func (a Advisor) Actions() (all []Action) {
	if a.Progress == Trying {
		return nil
	}
	if a.Has[metrics.Evicting] && !a.Storm {
		return a.reorder()
	}
	all = append(a.OwnRetries(), a.AgainstCulprit()...)
	c := a.Blame()
	uncounted := c != nil && !c.Counts && a.countsShow() || len(a.Callers) > 0 && a.Callers[0].Uncounted
	byCallers := a.Retries.Source != 0 && a.Retries.Source != metrics.ProxyRetries || a.Progress != NotEnough && c != nil && c.Resends()
	if byCallers && !uncounted && !a.isOn(metrics.AllResends, "") {
		all = append(all, a.action(metrics.AllResends, new(metrics.Caller))...)
	}
	return append(all, a.capAction()...)
}

// countsShow reports whether the SDKs' retry count is known to be logged.
func (a Advisor) countsShow() bool {
	return slices.ContainsFunc(a.Callers, func(c metrics.Caller) bool { return c.Counts })
}

// AgainstCulprit are the commands that touch only the caller who is to blame.
func (a Advisor) AgainstCulprit() (all []Action) {
	c := a.Blame()
	if c == nil || a.isOn(metrics.CallerCalls, c.Name) {
		return nil
	} else if c.Unnamed {
		return a.limitAddress(c)
	}
	if c.Counts && (c.Resends() || a.Retries.Source != 0) && !a.isOn(metrics.CallerResends, c.Name) && !a.isOn(metrics.AllResends, "") {
		all = a.action(metrics.CallerResends, c)
	}
	if len(a.bystanders(c)) > 0 { // or else it would refuse everyone
		all = slices.Concat(all, a.slow(c), a.action(metrics.CallerCalls, c), a.againstKey(c))
	}
	return all
}

// OwnRetries turns the proxy's retries off, if they are on.
func (a Advisor) OwnRetries() []Action {
	if a.Retries.Source != metrics.ProxyRetries || a.isOn(metrics.OwnRetriesOff, "") {
		return nil
	}
	return a.action(metrics.OwnRetriesOff, new(metrics.Caller))
}

// Blame is the culprit, or nil. It stays the same once its resends are refused, though it then repeats nothing.
func (a Advisor) Blame() *metrics.Caller {
	if at := slices.IndexFunc(a.Callers, func(c metrics.Caller) bool { return c.Name == a.Blamed }); at >= 0 && a.Blamed != "" && a.Retries.Source != metrics.ProxyRetries {
		return &a.Callers[at]
	}
	return nil
}

// StillBlamed reports whether the culprit goes on sending more than its share, beside other callers.
func (a Advisor) StillBlamed() bool {
	c := a.Blame()
	return c != nil && len(a.bystanders(c)) > 0 && (c.Resends() || c.Rise > tuning.Noticeable || c.Share > tuning.Most)
}

// bystanders are the callers besides the culprit, who may be nil.
func (a Advisor) bystanders(culprit *metrics.Caller) (names []string) {
	for i := range a.Callers {
		if c := &a.Callers[i]; c != culprit && c.Attempts > tuning.Noticeable*a.Capacity() {
			names = append(names, a.Who(c.Name))
		}
	}
	return names
}

func (a Advisor) action(kind metrics.SwitchKind, caller *metrics.Caller) []Action {
	// A list that has the caller already, with a value of someone's choosing, is left alone.
	if slices.ContainsFunc(a.levers(), func(l lever) bool {
		return l.Kind == kind && l.Caller != "" && strings.EqualFold(l.Caller, caller.Name)
	}) {
		return nil
	}
	levers := a.offered(kind)
	for i := range levers {
		levers[i].Caller = caller.Name
	}
	return a.pull(levers, caller)
}

// slow lets through as many of a heavy caller's calls as the others leave room for, in tenths:
//
//	(Busy / load - the others' share) / its share
func (a Advisor) slow(c *metrics.Caller) []Action {
	load := stats.Most(1, a.Attempts()/a.Capacity())
	passed := 10 * math.Floor(10*(tuning.Busy/load-(1-c.Share))/c.Share)
	levers := a.offered(metrics.CallerCalls)
	for i := range levers {
		if levers[i].Caller, levers[i].passed = c.Name, passed; a.Proxy != "Envoy" && path.Base(levers[i].Key) != "share.map" {
			return nil
		}
	}
	if c.Resends() || !(passed > 0) {
		return nil
	}
	return a.pull(levers, c)
}

// capAction shares the cap among the proxy's replicas, or its working servers. An idle one gets as much, in case it wakes.
func (a Advisor) capAction() []Action { return a.pull(a.capLevers(), nil) }

func (a Advisor) capLevers() []lever {
	levers, limit := a.offered(metrics.InFlightCap), a.advisedCap()
	each := math.Ceil(limit / float64(len(atWork(levers))))
	if !metrics.Known(each) {
		return nil
	}
	for i := range levers {
		levers[i].Value = stats.Least(each, levers[i].Value) // a cap never loosens one
	}
	return levers
}

// reorder is a cap with the newest call first. A cap alone does nothing for a collapse, since each session is evicted while it waits.
func (a Advisor) reorder() []Action {
	order := a.offered(metrics.NewestFirst)
	if len(order) == 0 {
		return nil
	}
	return a.pull(append(slices.DeleteFunc(order, lever.on), a.capLevers()...), nil)
}

// FirstTitle is empty if there is no action.
func FirstTitle(actions []Action) string {
	if len(actions) == 0 {
		return ""
	}
	return actions[0].Title
}

// pull makes one action of some levers that go together, or none if any has no command.
func (a Advisor) pull(levers []lever, caller *metrics.Caller) []Action {
	if len(levers) == 0 {
		return nil
	}
	var dos, lifts, undos []string
	for _, l := range levers {
		do, undo := l.commands()
		if do == "" {
			return nil
		}
		dos, lifts, undos = append(dos, do), append(lifts, l.lift()), append(undos, undo)
	}
	limit := 0.0
	for _, l := range atWork(levers) {
		if l.Kind == metrics.InFlightCap {
			limit += l.Value
		}
	}
	action := a.describe(levers[0], caller, limit)
	action.Command = strings.Join(slices.Compact(dos), " && ")
	action.Undo = strings.Join(slices.Compact(say.List(append(lifts, undos...)...)), " && ")
	if !a.wasRead(levers[0]) {
		action.Effect += " It needs Envoy's admin layer, which could not be checked."
	}
	return []Action{action}
}

func (a Advisor) describe(l lever, caller *metrics.Caller, limit float64) (action Action) {
	action.Title = title(l, limit)
	fits := say.If(a.Retries.Exceeds, "Even without retries, calls are too many.")
	switch l.Kind {
	case metrics.OwnRetriesOff:
		action.Effect = say.Join("Each call runs once, on every route.", fits)
		action.Hurts = "Calls that a retry would have saved."
	case metrics.CallerResends:
		action.Effect = say.Join("Its resends get 429, which ends the call.",
			say.If(caller.Repeats() > 0, say.Sentence("That takes ~%s off the engine.", say.Rate(caller.Repeats()))), fits)
		action.Hurts = "Only " + l.Caller + ": a call that times out fails at once."
	case metrics.CallerCalls:
		action.Effect, action.Hurts = "Its calls get 429.", "Only "+l.Caller+", whose calls all fail."
		action.Effect = say.Join(action.Effect, say.If(l.product == "nginx", "If the location has a limit_conn for it, only those beyond that do."))
		if l.passed > 0 {
			action.Effect, action.Hurts = "The rest get 429, which leaves room for the other callers.", "Only "+l.Caller+", which is slowed."
		}
	case metrics.AllResends:
		action.Effect = say.Join("Attempts with the OpenAI or Anthropic SDK's retry count get 429, which ends the call.",
			say.If(!a.countsShow(), "Whether these callers send it cannot be seen."), fits)
		action.Hurts = "Any caller whose first try fails."
	case metrics.NewestFirst:
		action.Effect = "A session that has just been answered gets in again while it is still cached."
		action.Hurts = "The oldest calls, which wait in the proxy for minutes, until other sessions end. Its timeout queue must allow that."
	case metrics.InFlightCap:
		action.Effect = "Calls beyond the cap get 503 at once, so that the rest finish in time."
		if l.product == "HAProxy" {
			action.Effect = "Calls beyond the cap wait in HAProxy, and get 503 only after its timeout queue."
		}
		action.Hurts = a.capHurts()
	}
	return action
}

func (a Advisor) capHurts() string {
	return cmp.Or(say.If(a.Blame() != nil, say.Sentence("Every caller alike, even %s.", say.Names(a.bystanders(a.Blame())))), "Every caller alike.")
}

func title(l lever, limit float64) string {
	l.Caller = say.Name(l.Caller)
	switch l.Kind {
	case metrics.OwnRetriesOff:
		return "turn off " + l.product + "'s retries"
	case metrics.CallerResends:
		return "refuse the resends of " + l.Caller
	case metrics.CallerCalls:
		if l.passed > 0 {
			return "slow " + l.Caller + " to " + say.Whole(l.passed) + "% of its calls"
		} else if l.on() { // whether some or all is not read
			return "hold back the calls of " + l.Caller
		}
		return "refuse the calls of " + l.Caller
	case metrics.AllResends:
		return "refuse all resends"
	case metrics.NewestFirst:
		return cmp.Or(say.If(limit > 0, "cap it at "+say.Whole(limit)+" in flight, newest first"), "serve the newest call first")
	}
	return "cap it at " + say.Whole(limit) + " in flight"
}

// Applied are the remedies in force, as the actions that made them. Only the
// title is sure to be there, since someone else may have listed an unsafe name.
func (a Advisor) Applied() []Action { return a.applied(a.inForce()) }

// Wider are the remedies in force that touch everyone, beside one that touches only a caller.
func (a Advisor) Wider() []Action {
	if on := a.inForce(); slices.ContainsFunc(on, lever.perCaller) {
		return a.applied(slices.DeleteFunc(on, lever.perCaller))
	}
	return nil
}

func (a Advisor) applied(on []lever) (all []Action) {
	if at := slices.IndexFunc(on, func(l lever) bool { return l.Kind == metrics.NewestFirst }); at > 0 {
		on[0], on[at] = on[at], on[0]
	}
	for len(on) > 0 {
		first := on[0]
		other := func(l lever) bool { // a cap must not outlast the order that it came with
			return (l.Kind != first.Kind || l.Caller != first.Caller) && (first.Kind != metrics.NewestFirst || l.Kind != metrics.InFlightCap)
		}
		same := slices.DeleteFunc(slices.Clone(on), other)
		on = slices.DeleteFunc(on, func(l lever) bool { return !other(l) })
		pulled := a.pull(same, new(metrics.Caller))
		if pulled == nil {
			pulled = []Action{{Title: title(first, first.Value)}}
		}
		all = append(all, pulled...)
	}
	return all
}

// Unstoppable says why the culprit cannot be stopped alone, if it cannot.
func (a Advisor) Unstoppable() string {
	c := a.Blame()
	if c == nil || len(a.bystanders(c)) == 0 || len(a.AgainstCulprit()) > 0 || c.Refused > c.Attempts/2 || a.isOn(metrics.CallerCalls, c.Name) {
		return ""
	}
	why := cmp.Or(a.Proxy, "the proxy") + " shows no switch for one caller; stormtop doctor prints the lines to add"
	switch {
	case a.Node.Peers[c.Name].Own:
		why = "a limit on its address would also shut out this watch"
	case c.Unnamed || !safeName(c.Name):
		why = "it has no name that is safe in a command"
	case a.Proxy == "LiteLLM":
		why = "that needs a key of its own, with an alias"
	}
	return "Ask the owner of " + a.Who(c.Name) + " to send less. It cannot be stopped alone from here: " + why + "."
}

// Titles name the remedies in force. With no switch to show one, refusals have.
func (a Advisor) Titles() (titles []string) {
	for _, applied := range a.Applied() {
		titles = append(titles, applied.Title)
	}
	if titles == nil {
		return []string{"a new limit in " + cmp.Or(a.Proxy, "the proxy")}
	}
	return titles
}
