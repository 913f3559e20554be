package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/remedy"
)

// The findings that say how a remedy is going.
const (
	Applied   = "remedy-applied"
	Working   = "remedy-working"
	NotEnough = "remedy-not-enough"
	Hurting   = "remedy-hurting"
	Safe      = "safe-to-undo"
)

// A trial follows a remedy from the moment that it is seen in force. The zero value is ready.
type trial struct {
	attempt
	change   time.Time // the latest of a switch that has been looked at
	found    []condition.Finding
	progress remedy.Progress
	inForce  []string // in words

	// The last round in which calls had long been failing and none was held back.
	failingSince, unlimitedAt time.Time
	unlimitedHeld             float64

	wellAt   map[string]time.Time // when each caller was last doing well, before the first remedy
	heldBack float64              // by the proxy, in the previous round
}

type attempt struct {
	began    time.Time // zero if no remedy is followed
	inferred bool      // from refusals or a queue, since no switch shows it
	collapse bool      // it is against one
	held     float64   // requests, when it began

	works, safe, hurts             condition.Latch
	crowdedAt, workedAt, safeSince time.Time
	hurt                           string
}

// step returns the findings that say how the remedy is going, and whom it hurts.
func (t *trial) step(v remedy.Advisor, seenWell bool) (found []condition.Finding) {
	on := v.InForce()
	stage := t.stage(v, on, seenWell)
	// A switch that was found on may have had its time long ago.
	switch t.progress, t.inForce = 0, nil; {
	case stage == "":
		t.found = nil
		return nil
	case stage == NotEnough:
		t.progress = remedy.NotEnough
	case stage != Applied || !slices.ContainsFunc(on, func(s metrics.Switch) bool { return s.Since.IsZero() }):
		t.progress = remedy.Trying
	}
	t.inForce = v.Titles()
	found = []condition.Finding{{ID: stage, Confidence: condition.Confirmed}}
	if len(on) == 0 {
		found[0].Confidence = condition.Likely
	}
	if t.hurts.On {
		found = append(found, condition.Finding{ID: Hurting, Confidence: condition.Likely, Caller: t.hurt})
	}
	t.found = condition.Carry(v.View, found, t.found, seenWell)
	return t.found
}

func (t *trial) stage(v remedy.Advisor, on []metrics.Switch, seenWell bool) string {
	t.notice(v, on, seenWell)
	if t.began.IsZero() {
		t.noteWhoIsWell(v)
	}
	if t.began.IsZero() || v.Window == 0 {
		return ""
	}
	now, victim := v.Node.Time, t.victim(v, on)
	t.hurt = cmp.Or(victim, t.hurt)
	t.hurts.Follow(v.View, stats.SignOf(victim != "", false))
	relieved := relieved(v)
	if t.collapse { // its backlog goes only as sessions end
		relieved = !v.Has[metrics.Evicting] && serving(v)
	}
	settling := now.Sub(t.began) < v.Settling()
	if !t.works.Follow(v.View, stats.SignOf(t.drained(v) || relieved, settling && v.Held() < t.held)) || v.Signals[metrics.ProxyQueueDepth] > tuning.Strays {
		t.workedAt = now
	}
	// A whole window shows the load without the storm in it, and with no queue that an undo would let in at once.
	if !t.safe.Follow(v.View, stats.SignOf(relieved && now.Sub(t.workedAt) >= v.Judged && copesWithout(v, on), false)) {
		t.safeSince = now
	}
	switch {
	case t.inferred && now.Sub(t.safeSince) > v.Judged: // its undo would not show
		t.attempt = attempt{}
		return ""
	case t.safe.On && relieved:
		return Safe
	case t.works.On:
		return Working
	case settling || v.Has[metrics.Backlog] && v.Has[metrics.Draining]:
		return Applied
	}
	return NotEnough
}

// notice begins and ends a trial. A switch that is set on a calm day is configuration, and no remedy.
func (t *trial) notice(v remedy.Advisor, on []metrics.Switch, seenWell bool) {
	var change time.Time
	for _, s := range on {
		if s.Since.After(change) {
			change = s.Since
		}
	}
	troubled, following := v.Coping >= condition.Congested || v.Behind() || v.Has[metrics.Growing], !t.began.IsZero()
	// A cap lets some calls in. A circuit breaker that has opened lets in none, and is an outage.
	shutOut := v.Held() == 0 && v.ProxyRefusals > v.Signals[metrics.ArrivalRate]
	switch limitBegan := t.limitBegan(v); {
	case change.After(t.change) && (troubled || following), len(on) > 0 && troubled && !following && !seenWell:
		t.begin(v, false)
	case len(on) == 0 && !following && limitBegan && !shutOut:
		t.begin(v, true)
	case len(on) == 0 && (!t.inferred || shutOut):
		t.attempt = attempt{}
	}
	if change.After(t.change) {
		t.change = change
	}
}

func (t *trial) begin(v remedy.Advisor, inferred bool) {
	now := v.Node.Time
	t.attempt = attempt{began: now, inferred: inferred, collapse: v.Has[metrics.Evicting], held: v.Held(), crowdedAt: now, workedAt: now, safeSince: now}
}

// drained is the early sign of relief. Rates still hold the storm for a window, but
// gauges show at once that most of the requests have gone while the engine serves the rest.
func (t *trial) drained(v remedy.Advisor) bool {
	now := v.Node.Time
	if !(v.Held() <= tuning.Release*t.held) || !v.HasRoom() || !serving(v) {
		t.crowdedAt = now
	}
	return now.Sub(t.crowdedAt) > v.Hold()/2 && now.Sub(t.began) < 2*v.Settling()
}

func serving(v remedy.Advisor) bool {
	return v.Signals[metrics.FinishRate] > 0 && v.State < condition.Stalled && !v.Silent()
}

// limitBegan tells a new limit from an old one that the load has reached: under
// a new one, the requests at the engines fall while the proxy goes on refusing or queueing.
func (t *trial) limitBegan(v remedy.Advisor) bool {
	s, now := &v.Signals, v.Node.Time
	held, heldBack := s[metrics.BatchSize]+s[metrics.QueueDepth], v.ProxyRefusals+stats.Or(s[metrics.ProxyQueueDepth], 0)
	// In their first window, the rate of refusals rises only in a round that has some.
	rising := heldBack > t.heldBack
	t.heldBack = heldBack
	switch {
	case v.Has[metrics.Refusing] && v.ProxyRefusals > 0 || s[metrics.ProxyQueueDepth] > tuning.Strays:
		return now.Sub(t.unlimitedAt) < v.Window && rising && stats.Count(t.unlimitedHeld).Low > held
	case v.Coping < condition.Failing && !v.Has[metrics.Evicting]:
		t.failingSince = now
	case now.Sub(t.failingSince) > v.Hold():
		t.unlimitedAt, t.unlimitedHeld = now, held
	}
	return false
}

// noteWhoIsWell remembers half a window, since a remedy hurts for some seconds before it is seen.
func (t *trial) noteWhoIsWell(v remedy.Advisor) {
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
func (t *trial) victim(v remedy.Advisor, on []metrics.Switch) string {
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

// relieved reports whether the storm is over and whoever is let in gets an
// answer in time.
func relieved(v remedy.Advisor) bool {
	if v.Storm || !serving(v) || v.Has[metrics.Late] {
		return false
	}
	if v.Has[metrics.Backlog] && (v.Has[metrics.Crowded] || !(v.Signals[metrics.TotalQueueDepth] <= tuning.Mismatch*v.SafeQueue())) {
		return false
	}
	return !v.Has[metrics.Crowded]
}

// copesWithout reports whether the switches hold back next to nothing, so that nothing would come back.
func copesWithout(v remedy.Advisor, on []metrics.Switch) bool {
	if v.Coping > condition.Recovering || v.Behind() || v.Has[metrics.Growing] || v.Has[metrics.TimingOut] || v.Has[metrics.Refusing] {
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
