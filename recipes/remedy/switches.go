package remedy

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// routes lead to the pool, one on each replica of its proxy.
func (a Advisor) routes() (all []*metrics.RouteState) {
	for i := range a.Node.Routes {
		if route := &a.Node.Routes[i]; route.Pool == a.Name && route.Product == a.Proxy {
			all = append(all, route)
		}
	}
	return all
}

// levers are the switches of the proxies in front of the pool.
func (a Advisor) levers() (all []lever) {
	for _, route := range a.routes() {
		for _, s := range a.switchesOf(route) {
			seen := func(l lever) bool { return l.Target == s.Target && l.Kind == s.Kind && l.Caller == s.Caller }
			// A ? in a route's name is a sign that the proxy's page has lost, and its switches have not.
			if same, _ := path.Match(route.Name, s.Route); same || s.Route == route.Name || s.Route == "" && !slices.ContainsFunc(all, seen) {
				all = append(all, lever{Switch: s, product: route.Product})
			}
		}
	}
	return all
}

// statisticsPort matches the listeners of Istio and Envoy Gateway, which pass on the admin port's statistics and nothing else.
var statisticsPort = regexp.MustCompile(`:(15090|15020|19001)$`)

// switchesOf takes an Envoy whose switches are not on record to have those that need only an admin layer.
func (a Advisor) switchesOf(route *metrics.RouteState) (all []metrics.Switch) {
	for _, s := range a.Node.Switches {
		if s.Target == route.Target {
			all = append(all, s)
		}
	}
	if all != nil || route.Product != "Envoy" {
		return all
	}
	admin, _, _ := strings.Cut(route.Target, "#")
	if admin = strings.TrimSuffix(admin, "/stats/prometheus"); strings.Count(admin, "/") > 2 || statisticsPort.MatchString(admin) {
		return nil
	}
	assumed := metrics.Switch{Target: route.Target, Kind: metrics.OwnRetriesOff, At: admin, Value: metrics.Unknown(), Setting: metrics.Unknown()}
	capped := assumed
	capped.Kind, capped.Route = metrics.InFlightCap, route.Name
	return []metrics.Switch{assumed, capped}
}

// wasRead reports whether a switch was seen, and not assumed.
func (a Advisor) wasRead(l lever) bool {
	return slices.ContainsFunc(a.Node.Switches, func(s metrics.Switch) bool { return s.Target == l.Target })
}

// on reports whether the switch is set as a remedy would set it. A cap that was
// there from the start cannot be told from the configuration.
func (l lever) on() bool {
	if l.Kind == metrics.InFlightCap {
		return !l.Since.IsZero() && l.Value > 0 && l.Value < unlimited
	}
	return l.Value > 0
}

// inForce are the switches that were turned on while we watched or, if none was, those that were found on.
func (a Advisor) inForce() []lever {
	if len(a.Node.Switches) == 0 {
		return nil
	}
	on := slices.DeleteFunc(a.levers(), func(l lever) bool { return !l.on() })
	if found := func(l lever) bool { return l.Since.IsZero() }; slices.ContainsFunc(on, func(l lever) bool { return !found(l) }) {
		return slices.DeleteFunc(on, found)
	}
	return on
}

// InForce lists the switches that hold traffic back as a remedy.
func (a Advisor) InForce() (all []metrics.Switch) {
	for _, l := range a.inForce() {
		all = append(all, l.Switch)
	}
	return all
}

func (a Advisor) isOn(kind metrics.SwitchKind, caller string) bool {
	return slices.ContainsFunc(a.levers(), func(l lever) bool { return l.Kind == kind && l.Caller == caller && l.on() })
}

// offered are the switches of a kind, on every replica of the proxy. An undo would bring back what they are now.
func (a Advisor) offered(kind metrics.SwitchKind) []lever {
	all := slices.DeleteFunc(a.levers(), func(l lever) bool { return l.Kind != kind || l.Caller != "" })
	for i := range all {
		all[i].Was = all[i].Setting
	}
	return all
}

// atWork leaves out the servers that take no calls now.
func atWork(levers []lever) []lever {
	return slices.DeleteFunc(slices.Clone(levers), func(l lever) bool { return l.Idle })
}

// capInForce is the calls that the proxy lets in at once. One that refuses
// calls, and does not tell its limit, is at its limit.
func (a Advisor) capInForce() float64 {
	var told, open float64
	caps := atWork(a.offered(metrics.InFlightCap))
	for _, l := range caps {
		told += l.Value
	}
	if len(caps) > 0 && a.wasRead(caps[0]) {
		return told
	}
	if !a.Has[metrics.Refusing] || !(a.ProxyRefusals > 0) || len(a.inForce()) > 0 {
		return metrics.Unknown()
	}
	for _, route := range a.routes() {
		open += route.InFlight
	}
	return open
}

// HasRoom reports whether the pool holds no more than a cap would allow it, though none holds it there.
func (a Advisor) HasRoom() bool {
	calls := (a.Signals[metrics.BatchSize] + a.Signals[metrics.TotalQueueDepth]) / a.Signals[metrics.SamplesPerCall]
	return calls <= a.inFlightCap() && !(calls > tuning.Release*a.capInForce())
}

// advisedCap is unknown if a cap about as tight is in force, unless that has proved too loose.
func (a Advisor) advisedCap() float64 {
	advised, inForce := a.inFlightCap(), a.capInForce()
	if a.Progress == NotEnough && inForce <= advised*tuning.Mismatch {
		advised = stats.Most(math.Ceil(inForce/2), math.Ceil(a.GoodBatch/a.Signals[metrics.SamplesPerCall]))
	}
	if a.Progress == Trying || inForce <= advised*tuning.Mismatch {
		return metrics.Unknown()
	}
	return advised
}

// ProxyErrors is the calls a second that the proxy fails, other than by a timeout or a refusal.
func (a Advisor) ProxyErrors() (rate float64) {
	for _, r := range a.routes() {
		rate += r.Failures - stats.Or(r.Timeouts, 0) - stats.Or(r.Refusals, 0)
	}
	return rate
}
