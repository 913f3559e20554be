package incident

import (
	"cmp"
	"math"
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// A Change is a step in one factor of the load.
type Change struct {
	Factor        metrics.Factor
	From, To      time.Time
	Before, After float64
	Weight        float64 // the times by which it moved the load
	Reverted      bool    // at To; otherwise it lasted at least that long
}

// causes reads an incident's triggers and relief from the terms of the load.
type causes struct {
	opened time.Time
	last   mark
	calm   metrics.Load // before the trigger could be learnt as the usual
	factor [len(metrics.Load{})]struct {
		surplus, most         float64 // a trigger's level above halfway, summed over time
		level, weight, rounds float64 // sums, while the pool was behind
		end                   metrics.Term
	}
	behindAt      time.Time
	looped, blurs bool
}

func (c *causes) follow(in *Incident, v *condition.View) {
	now := v.Node.Time
	if !in.Earlier {
		in.Triggers = c.triggers(in, v)
	}
	c.last = mark{time: now, totals: v.Totals}

	// A loop outlives its trigger, so what ends it is a change from the loop's own load.
	fresh := v.SustainsItself() && !c.looped || v.Behind() && c.behindAt.IsZero()
	if c.looped = c.looped || v.SustainsItself(); v.Behind() {
		c.behindAt, c.blurs = now, !metrics.Known(v.Signals[metrics.CallRate])
	}
	for f, term := range v.Load {
		sums := &c.factor[f]
		if fresh {
			sums.level, sums.weight, sums.rounds = 0, 0, 0
		}
		if metrics.Known(term.Weight) && (v.Coping >= condition.Congested && v.Behind() || c.behindAt.IsZero()) {
			sums.level, sums.weight, sums.rounds = sums.level+term.Now, sums.weight+term.Weight, sums.rounds+1
		}
	}
	c.watchEnd(v)
}

// watchEnd keeps the load as it was while the backlog went. Later, whatever cleared it may have been undone.
func (c *causes) watchEnd(v *condition.View) {
	if c.behindAt.IsZero() || v.Node.Time.Sub(c.behindAt) <= v.Judged/2 {
		for f, term := range v.Load {
			c.factor[f].end = term
		}
	}
}

// triggers are the factors that rose as the incident opened. Each lasts until its surplus over the
// halfway level has peaked, which dates the end of a step however noisy its readings are.
func (c *causes) triggers(in *Incident, v *condition.View) []Change {
	all, now := slices.Clone(in.Triggers), v.Node.Time
	seconds, age := now.Sub(c.last.time).Seconds(), now.Sub(in.Start).Seconds()
	for f := metrics.MoreCalls; f < metrics.FewerRefusals; f++ {
		term, sums := v.Load[f], &c.factor[f]
		term.Calm = stats.Or(c.calm[f].Calm, term.Calm)
		level, seen, opening := term.Now, now, now.Sub(c.opened) <= v.Judged && !f.FeedsBack()
		if f == metrics.MoreCalls {
			// Counts show a short surge that a window would flatten, for as long as no retries are among them.
			came := (v.Totals.Offered - in.Opening.Offered) / age
			term = metrics.Term{Now: came, Calm: term.Calm, Weight: came / term.Calm, Noise: 1 + max(tuning.Slow, tuning.Z*math.Sqrt(2/(term.Calm*age)))}
			opening = now.Equal(c.opened) || triggerOf(all, f) >= 0 && in.Tipped.IsZero() && now.Sub(c.opened) <= v.Judged/2
			if level = (v.Totals.Offered - c.last.totals.Offered) / seconds; v.Retries.Source > metrics.ProxyRetries {
				level, seen = v.Load[f].Now, now.Add(-v.Window/2)
			}
		}
		at := triggerOf(all, f)
		if at < 0 && opening && term.Raised() {
			at, all = len(all), append(all, Change{Factor: f, From: in.Start, To: now, Before: term.Calm, After: term.Now, Weight: term.Weight})
		}
		if at < 0 || !metrics.Known(level) {
			continue
		}
		t := &all[at]
		if f == metrics.MoreCalls && opening && (v.Has[metrics.Refusing] || v.Has[metrics.TimingOut] && !v.Retries.Counted) {
			t.Factor = metrics.MoreAttempts
		}
		if sums.surplus += (level - (t.Before+t.After)/2) * (t.After - t.Before) * seconds; sums.surplus >= sums.most {
			if sums.most, t.To = sums.surplus, seen; opening && (f == metrics.MoreCalls || term.Weight > t.Weight) {
				t.After, t.Weight = term.Now, term.Weight
			}
		}
		t.Reverted = seen.Sub(t.To) > v.Judged/2 && (t.Reverted || !v.Load[f].Raised())
	}
	slices.SortStableFunc(all, heavier)
	return all
}

func triggerOf(all []Change, f metrics.Factor) int {
	return slices.IndexFunc(all, func(t Change) bool {
		return t.Factor == f || t.Factor == metrics.MoreAttempts && f == metrics.MoreCalls
	})
}

func heavier(a, b Change) int { return cmp.Compare(b.Weight, a.Weight) }

// end gives an incident its relief: the factors that had fallen by then. Those that feed back fall whatever ends it.
func (c *causes) end(in *Incident, v *condition.View) {
	c.watchEnd(v)
	in.Triggers = slices.Clone(in.Triggers)
	for f := metrics.MoreCalls; f < metrics.MoreAttempts; f++ {
		sums := &c.factor[f]
		change := Change{Factor: f, From: in.Start, To: in.End, Before: sums.level / sums.rounds, After: sums.end.Now, Weight: sums.weight / sums.rounds / sums.end.Weight}
		if f == metrics.MoreCalls && c.blurs {
			change.Factor = metrics.MoreAttempts
		}
		if at := triggerOf(in.Triggers, f); at >= 0 {
			t := &in.Triggers[at]
			if t.Reverted = t.Reverted || !v.Load[f].Raised(); !c.looped {
				change.Factor, change.From, change.Before, change.Weight = t.Factor, t.To, t.After, t.Weight/sums.end.Weight
			}
		}
		if change.Weight > max(sums.end.Noise, 1+tuning.Noticeable) && !f.FeedsBack() {
			in.Relief = append(in.Relief, change)
		}
	}
	slices.SortStableFunc(in.Relief, heavier)
}

// TriggerPassed is when the last of the triggers reverted. It is zero unless all have.
func (in *Incident) TriggerPassed() (at time.Time) {
	for _, t := range in.Triggers {
		if !t.Reverted {
			return time.Time{}
		}
		if t.To.After(at) {
			at = t.To
		}
	}
	return at
}
