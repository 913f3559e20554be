package words

import (
	"maps"
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// A trial follows a remedy from the moment that it is seen in force. The zero value is ready.
type trial struct {
	attempt
	change time.Time // the latest of a switch that has been looked at

	// The last round in which calls had long been failing and none was refused.
	failingSince, unrefusedAt time.Time
	unrefusedHeld             float64

	wellAt   map[string]time.Time // when each caller was last doing well, before the first remedy
	refusals float64              // a second, in the previous round
}

type attempt struct {
	began    time.Time // zero if no remedy is followed
	inferred bool      // from refusals, since no switch shows it
	held     float64   // requests, when it began

	works, safe, hurts             stats.Latch
	crowdedAt, workedAt, safeSince time.Time
	hurt                           string
}

// step returns the ID of the finding that says how the remedy is going, and the caller whom it hurts.
func (t *trial) step(v View, seenWell bool) (stage, hurt string) {
	on := v.advise().InForce()
	t.notice(v, on, seenWell)
	if t.began.IsZero() {
		t.noteWhoIsWell(v)
	}
	if t.began.IsZero() || v.Window == 0 {
		return "", ""
	}
	now, clock := v.Node.Time, stats.Clock{Now: v.Node.Elapsed.Seconds(), Hold: v.hold().Seconds()}
	if victim := t.victim(v, on); victim != "" {
		t.hurt = victim
		t.hurts.Set(clock, true, false)
	} else if !t.hurts.Set(clock, false, false) {
		t.hurt = ""
	}
	relieved := v.relieved(on)
	settling := now.Sub(t.began) < v.settling()
	if !t.works.Set(clock, t.drained(v) || relieved, settling && v.held() < t.held) {
		t.workedAt = now
	}
	// A whole window shows the load without the storm in it.
	if !t.safe.Set(clock, relieved && now.Sub(t.workedAt) >= v.Judged && v.copesWithout(on), false) {
		t.safeSince = now
	}
	switch {
	case t.inferred && now.Sub(t.safeSince) > v.Judged: // its undo would not show
		t.attempt = attempt{}
		return "", ""
	case t.safe.On && relieved:
		return idSafe, t.hurt
	case t.works.On:
		return idWorking, t.hurt
	case settling || v.Queue.Backlog && v.Queue.Trend == metrics.Draining:
		return idApplied, t.hurt
	}
	return idNotEnough, t.hurt
}

// notice begins and ends a trial. A switch that is set on a calm day is configuration, and no remedy.
func (t *trial) notice(v View, on []metrics.Switch, seenWell bool) {
	var change time.Time
	for _, s := range on {
		if s.Since.After(change) {
			change = s.Since
		}
	}
	troubled, following := v.state >= Congested || v.Queue.Congested() || v.Queue.Trend == metrics.Growing, !t.began.IsZero()
	// A cap lets some calls in. A circuit breaker that has opened lets in none, and is an outage.
	shutOut := v.held() == 0 && v.ProxyRefusals > v.Signals[metrics.ArrivalRate]
	switch refusalsBegan := t.refusalsBegan(v); {
	case change.After(t.change) && (troubled || following), len(on) > 0 && troubled && !following && !seenWell:
		t.begin(v, false)
	case len(on) == 0 && !following && refusalsBegan && !shutOut:
		t.begin(v, true)
	case len(on) == 0 && (!t.inferred || shutOut):
		t.attempt = attempt{}
	}
	if change.After(t.change) {
		t.change = change
	}
}

func (t *trial) begin(v View, inferred bool) {
	now := v.Node.Time
	t.attempt = attempt{began: now, inferred: inferred, held: v.held(), crowdedAt: now, workedAt: now, safeSince: now}
}

// drained is the early sign of relief. Rates still hold the storm for a window, but
// gauges show at once that most of the requests have gone while the engine serves the rest.
func (t *trial) drained(v View) bool {
	now := v.Node.Time
	if !(v.held() <= tuning.Release*t.held) || !v.advise().HasRoom() || !v.serving() {
		t.crowdedAt = now
	}
	return now.Sub(t.crowdedAt) > v.hold()/2 && now.Sub(t.began) < 2*v.settling()
}

func (v View) held() float64 {
	return v.Signals[metrics.BatchSize] + v.Signals[metrics.TotalQueueDepth]
}

func (v View) serving() bool {
	return v.Signals[metrics.FinishRate] > 0 && !v.allStalled() && !v.wedged() && !v.silent() && len(v.enginesWhere(v.isDown)) == 0
}

// refusalsBegan tells a new limit from an old one that the load has reached:
// under a new one, the requests in the system fall while it goes on refusing.
func (t *trial) refusalsBegan(v View) bool {
	now, held := v.Node.Time, v.held()
	// In their first window, the rate of refusals rises only in a round that has some.
	rising := v.ProxyRefusals > t.refusals
	t.refusals = v.ProxyRefusals
	switch {
	case v.Conditions.Refusing && v.ProxyRefusals > 0:
		return now.Sub(t.unrefusedAt) < v.Window && rising && stats.Count(t.unrefusedHeld).Low > held
	case v.state < Failing:
		t.failingSince = now
	case now.Sub(t.failingSince) > v.hold():
		t.unrefusedAt, t.unrefusedHeld = now, held
	}
	return false
}

// noteWhoIsWell remembers half a window, since a remedy hurts for some seconds before it is seen.
func (t *trial) noteWhoIsWell(v View) {
	maps.DeleteFunc(t.wellAt, func(_ string, at time.Time) bool { return v.Node.Time.Sub(at) > v.Judged/2 })
	for _, c := range v.Callers {
		if t.wellAt == nil {
			t.wellAt = map[string]time.Time{}
		}
		if c.FailedShare < tuning.Noticeable {
			t.wellAt[c.Name] = v.Node.Time
		}
	}
}

// victim is a caller who was doing well, and now fails under a remedy that touches everyone.
func (t *trial) victim(v View, on []metrics.Switch) string {
	if !t.inferred && !slices.ContainsFunc(on, func(s metrics.Switch) bool { return s.Caller == "" }) {
		return ""
	}
	for _, c := range v.Callers {
		calls := c.Calls * v.Window.Seconds()
		if !t.wellAt[c.Name].IsZero() && !targets(on, c.Name) && c.Refused > 0 && stats.Share(c.FailedShare*calls, calls).Low > tuning.Noticeable {
			return c.Name
		}
	}
	return ""
}

func targets(on []metrics.Switch, caller string) bool {
	return slices.ContainsFunc(on, func(s metrics.Switch) bool { return s.Caller == caller })
}

// settling is how long a remedy needs to show: one timeout for the attempts in
// flight to leave and one for new ones to end, or else a window; and then a hold.
func (v View) settling() time.Duration {
	return max(v.Judged, time.Duration(2*stats.Or(v.Signals[metrics.CallerTimeout], 0)*float64(time.Second))) + v.hold()
}

// relieved reports whether the storm is over and whoever is let in gets an
// answer in time. A caller whose own timeout is too short fails regardless.
func (v View) relieved(on []metrics.Switch) bool {
	if v.state >= Storm || !v.serving() || v.Conditions.Late {
		return false
	}
	if v.Queue.Backlog && (v.Queue.Abandoned || !(v.Signals[metrics.TotalQueueDepth] <= tuning.Mismatch*v.advise().SafeQueue())) {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(v.Callers), func(c metrics.Caller) bool { return targets(on, c.Name) || !(c.Calls > 0) })
	othersFine := len(others) > 0 && len(others) < len(v.Callers) && !slices.ContainsFunc(others, func(c metrics.Caller) bool { return !(c.FailedShare < tuning.Failing) })
	return !v.Queue.Abandoned || othersFine
}

// copesWithout reports whether the switches hold back next to nothing, so that nothing would come back.
func (v View) copesWithout(on []metrics.Switch) bool {
	if v.state > Recovering || v.Queue.Congested() || v.Queue.Trend == metrics.Growing || v.Conditions.TimingOut || v.Conditions.Refusing {
		return false
	}
	refused, logged := 0.0, false
	for _, c := range v.Callers {
		refused, logged = refused+stats.Or(c.Refused, 0), logged || !c.Unnamed
	}
	// Only a log shows the calls that are refused ahead of the route.
	unseen := !logged && slices.ContainsFunc(on, func(s metrics.Switch) bool { return s.Kind == metrics.CallerCalls })
	return !unseen && refused <= tuning.Noticeable*v.Signals[metrics.ArrivalRate]
}
