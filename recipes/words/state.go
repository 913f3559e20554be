package words

import (
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// A State is how a pool is coping with its load. Greater is worse.
type State uint8

// The states.
const (
	Calm       State = iota
	Recovering       // a backlog is draining, or has just gone
	Congested        // it holds ever more requests, or too many, but callers still get their answers
	Failing          // many do not, whatever the cause
	Storm            // retries multiply the load on a congested pool
	Loop             // and they alone keep it congested
)

// indicated is the state that the pool's conditions show now.
func (v View) indicated() State {
	q, r := v.Queue, v.Retries
	storm := r.Source != 0 && q.Congested() && !r.Draining
	// A queue that we saw build needs no more watching.
	deep := q.Backlog && (q.Trend == metrics.Growing || q.Trend == metrics.Wandering || q.Trend == metrics.Unsettled && metrics.Known(v.Usual.Calls))
	switch {
	case storm && r.Fits && r.Failing:
		return Loop
	case storm:
		return Storm
	case v.Conditions.Failing && q.Aftermath && !q.Congested() && !v.Conditions.Refusing:
		return Recovering // the failures are those that the window still holds
	case v.Conditions.Failing, q.Abandoned && !r.Draining:
		return Failing
	case deep, v.Limit == metrics.FrontendLimit:
		return Congested
	case q.Congested() && q.Trend == metrics.Draining && !v.paused():
		return Recovering
	}
	return Calm
}

// paused reports whether every engine has done nothing for so long that whatever leaves is not being served.
func (v View) paused() bool {
	return len(v.enginesWhere(func(e *metrics.Engine) bool { return e.Silence.For > tuning.LongestPause*time.Second })) == len(v.Engines)
}

// A Course follows one pool through time. The zero value is ready.
type Course struct {
	state    State
	shownAt  time.Time // when the state was last indicated
	findings []active  // in the table's order
	remedy   trial
	heldUp   stats.Latch
	seenWell bool // so whatever is found now began while we were looking
}

type active struct {
	Finding // zero if it is not
	latch   stats.Latch
}

// move follows the conditions, which have their own hysteresis, but leaves a
// critical state only after a hold. What an engine shows while it is stalled or
// unseen says nothing about its load.
func (c *Course) move(v View) State {
	switch now, to := v.Node.Time, v.indicated(); {
	case v.Window == 0 || v.allStalled() || v.wedged() || v.heldUp:
		c.state = Calm
	case to >= c.state || c.state < Failing || now.Sub(c.shownAt) > v.hold():
		c.state, c.shownAt = to, now
	}
	return c.state
}

// Step takes in a round, and returns the pool's findings.
func (c *Course) Step(pool *metrics.Pool, node *metrics.Node) (findings []Finding) {
	if c.findings == nil {
		c.findings = make([]active, len(table))
	}
	v := View{Pool: pool, Node: node}
	clock := stats.Clock{Now: node.Elapsed.Seconds(), Hold: v.hold().Seconds()}
	v.heldUp = c.followOtherSide(v, clock)
	v.state = c.move(v)
	v.stage, v.Hurt = c.remedy.step(v, c.seenWell)
	for i, r := range table {
		f := &c.findings[i]
		v.active = f.ID != ""
		if v.heldUp && !r.isItsOwn {
			*f = active{}
			continue
		}
		result := r.test(v)
		holds := result.severity != 0
		if r.lingers && v.Window > 0 {
			holds = f.latch.Set(clock, holds, false)
		}
		switch {
		case result.severity != 0:
			if !v.active {
				f.Finding = Finding{ID: r.ID, Pool: pool.Name, Since: node.Time, Earlier: !c.seenWell}
			}
			f.Severity, f.Confidence = result.severity, result.confidence
			if r == &remedyHurting {
				f.Caller = v.Hurt
			}
		case !holds:
			*f = active{}
		}
		if f.ID != "" {
			findings, v.Found, v.worst = append(findings, f.Finding), append(v.Found, f.ID), max(v.worst, f.Severity)
		}
	}
	c.seenWell = c.seenWell || (len(findings) == 0 || len(findings) == 1 && v.has(Fragile)) && v.Window >= v.hold() && !v.Queue.Aftermath && !v.silent()
	return findings
}
