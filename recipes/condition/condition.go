// Package condition is the fourth stage. It follows the signs in a pool's facts
// through time, and comes to one state, one cause, and the findings that are views of those.
package condition

import (
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
)

// A State is how a pool is. Greater is worse.
type State uint8

// The states.
const (
	Unseen State = iota // too little is known to call it well
	Calm
	Recovering // a backlog is draining, or has just gone
	Congested  // it holds ever more requests, or too many, but is not seen to fail callers
	Failing    // many calls get no answer, whatever the cause
	Stalled    // an engine is
	Down       // an engine or the proxy is
)

// A Condition is what a pool is going through.
type Condition struct {
	State  State
	Coping State          // with its load, whether or not some engines are stalled or down
	Cause  metrics.Factor // of the trouble, if one stands out
	Has    [metrics.Symptoms]bool

	Overloaded bool // the load is why it is not coping
	Storm      bool // and retries multiply that
	Loop       bool // the retries sustain themselves
	Aftermath  bool // it is behind, or was so lately that the window still shows it
	HeldUp     bool // by the other side of its pair
}

// Behind reports whether the pool is failing to keep up.
func (c *Condition) Behind() bool {
	return c.Has[metrics.Backlog] || c.Has[metrics.Crowded] || c.Has[metrics.Evicting]
}

// SustainsItself reports whether the pool stays behind only for what delay adds: retries, or evictions.
func (c *Condition) SustainsItself() bool {
	return c.Loop || c.Has[metrics.Evicting] && c.Has[metrics.Recurring]
}

// Troubled reports whether this round would teach the wrong things about calm.
func (c *Condition) Troubled() bool { return c.Aftermath || c.Has[metrics.TimingOut] }

// A View is one pool, its condition, and the node around it.
type View struct {
	*metrics.Pool
	Condition
	Node *metrics.Node
}

// A Course follows one pool through time. The zero value is ready.
type Course struct {
	symptoms                                           [metrics.Symptoms]Latch
	emptying, failing, overloaded, storm, loop, heldUp Latch

	behindAt time.Time
	cause    metrics.Factor
	found    []Finding
	SeenWell bool // so whatever is found now began while we were looking
}

// Notice moves the symptoms on. Each pool of a pair must have done so before either is judged.
func (c *Course) Notice(pool *metrics.Pool, node *metrics.Node) *View {
	v := &View{Pool: pool, Node: node}
	for s, sign := range pool.Signs {
		v.Has[s] = c.symptoms[s].Follow(v, sign.Unless(pool.Window == 0 && sign < stats.Proven))
	}
	// A level that stays this flat has not grown, whatever a longer span holds.
	v.Has[metrics.Growing] = v.Has[metrics.Growing] && !v.Has[metrics.Pinned]
	if v.Behind() {
		c.behindAt = node.Time
	}
	v.Aftermath = node.Time.Sub(c.behindAt) <= v.Judged+v.Hold()
	return v
}

// Judge completes a view, and returns the pool's findings. other is the other side of its pair, or nil.
func (c *Course) Judge(v, other *View) []Finding {
	v.HeldUp = other != nil && c.heldUp.Follow(v, v.waitsFor(other))
	c.cope(v)
	switch v.State = v.Coping; {
	case v.DeadProxy() != nil || v.Any(IsDown):
		v.State = Down
	case v.stalled():
		v.State = Stalled
	}

	found := Carry(v, v.findings(), c.found, c.SeenWell)
	if v.State == Calm && !slices.ContainsFunc(found, Finding.Leads) && v.QuietVerdict() == Unknown {
		v.State = Unseen
	}
	c.found, c.SeenWell = found, c.SeenWell || len(found) == 0 && v.Window >= v.Hold() && !v.Aftermath && !v.Silent()

	// The cause holds still until a rival outweighs it beyond its error. A loop's is what feeds back.
	switch rival, now := v.Load.Heaviest(v.Loop || v.Has[metrics.Evicting]), v.Load[c.cause]; {
	case v.State <= Calm && len(found) == 0:
		c.cause = 0
	case rival == 0 || v.Coping == Failing && !v.Overloaded && !v.Has[metrics.Refusing] && v.State < Stalled || v.Aftermath && !v.Behind() && v.State < Stalled:
	case v.Loop || v.Has[metrics.Evicting] || !now.Raised() && (!v.Storm || !c.cause.FeedsBack()) || v.Load[rival].Weight > now.Weight*max(v.Load[rival].Noise, now.Noise):
		c.cause = rival
	}
	v.Cause = c.cause
	return found
}

// cope says how the pool copes with its load. What an engine shows while it is stalled or unseen says nothing of that.
func (c *Course) cope(v *View) {
	has, blind := &v.Has, v.Window == 0 || v.AllStalled() || v.Wedged() || v.HeldUp
	follow := func(l *Latch, proven bool) bool { return l.Follow(v, stats.SignOf(proven, false).Unless(blind)) }

	// A falling queue is a recovery only if less is offered than is served. It stays one when the queue has gone.
	falls, gone := has[metrics.Draining] && v.Signs[metrics.Overrun] == stats.RuledOut, v.Aftermath && v.Signs[metrics.Overrun] < stats.Proven && (v.Queue.Standing == 0 || v.Signs[metrics.Backlog] < stats.Plausible)
	emptying := c.emptying.Follow(v, stats.SignOf(falls, true).Unless(!falls && !gone))
	storm := has[metrics.Retrying] && v.Behind() && !emptying
	v.Storm = follow(&c.storm, storm)
	v.Loop = follow(&c.loop, storm && has[metrics.Fits] && has[metrics.Starved])

	stale := has[metrics.Failing] && v.Aftermath && (!v.Behind() || emptying && gone) && !has[metrics.Refusing] // failures that only the window still holds
	failing := follow(&c.failing, storm || has[metrics.Failing] && v.Signs[metrics.Failing] >= stats.Plausible && !stale || has[metrics.Crowded] && !emptying)
	// A batch that shrinks for a moment is no recovery while calls come about as fast as they can be served.
	draining := has[metrics.Draining] && (falls || v.Signals[metrics.TotalQueueDepth] >= v.Signals[metrics.BatchSize] || v.Signs[metrics.Backlog] < stats.Plausible)
	wanders := !draining && !has[metrics.Pinned] && v.Queue.Settled
	deep := has[metrics.Backlog] && (has[metrics.Growing] || wanders) || has[metrics.Evicting] || v.Limit == metrics.FrontendLimit
	switch v.Coping = Calm; {
	case blind:
	case failing:
		v.Coping = Failing
	case deep && !stale:
		v.Coping = Congested
	case stale, v.Behind() && (emptying || draining) && !v.Silent() && (c.SeenWell || v.Window >= ShortestWatch/2): // a first few scrapes may dip
		v.Coping = Recovering
	}
	byLoad := v.Coping == Congested || v.Storm || v.Behind()
	v.Overloaded = c.overloaded.Follow(v, stats.SignOf(byLoad, true).Unless(v.Coping < Congested || !byLoad && has[metrics.Refusing]))
}

// waitsFor is the sign that the other side of a pair holds this one up. The two never both are.
func (v *View) waitsFor(other *View) stats.Sign {
	waits := v.Limit == metrics.OtherSideLimit
	explained := other.Behind() || other.Signals[metrics.QueueDepth] >= v.Signals[metrics.QueueDepth]/2
	explained = explained && (!v.Has[metrics.Failing] || other.Has[metrics.Failing]) // or nobody would say so
	explained = explained || other.Any(IsDown) || other.Silent()
	return stats.SignOf(waits && (v.Aftermath || v.Silent()) && explained, false).Unless(!waits && (v.Limit != "" || v.Silent()) || other.Limit == metrics.OtherSideLimit)
}
