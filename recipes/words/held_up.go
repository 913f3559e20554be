package words

import (
	"slices"

	"stormtop/internal/say"
	"stormtop/internal/stats"
	"stormtop/metrics"
)

var heldUp = recipe{
	Entry: Entry{
		ID: "held-up", Title: "Held up by the other side", Severity: "info",
		Fires: "One side of a prefill/decode pair has a backlog, or does no work, only because it waits for the other side, which is full, stalled or down. " +
			"That side has the finding, and this one gets none about its load.",
		Needs:    "The pages of both sides.",
		FooledBy: "A failing link between the sides while the other is also full.",
		Do:       "Follow the other side's finding. More engines on this side would not help.",
	},
	needs:    []need{beyondThePage("the pages of both sides of a prefill/decode pair")},
	isItsOwn: true,
	test:     func(v View) result { return found(v.heldUp, Info, Likely) },
	explain: func(v View) Explanation {
		return Explanation{
			Summary:  say.Join("The "+string(v.Side)+" side only waits for the "+v.otherSide()+" side.", say.Sentence("It holds %s requests for it.", say.Whole(v.Signals[metrics.QueueDepth]))),
			Action:   "look at the " + v.otherSide() + " side",
			Evidence: v.flowEvidence(),
		}
	},
}

func (v View) otherSide() string {
	if v.Side == metrics.PrefillSide {
		return string(metrics.DecodeSide)
	}
	return string(metrics.PrefillSide)
}

// followOtherSide reports whether the pool is held up. The two sides never both are.
func (c *Course) followOtherSide(v View, clock stats.Clock) bool {
	at := slices.IndexFunc(v.Node.Pools, func(p metrics.Pool) bool { return v.OtherSide != "" && p.Name == v.OtherSide })
	if at < 0 {
		return false
	}
	other := View{Pool: &v.Node.Pools[at], Node: v.Node}
	waits := v.Limit == metrics.OtherSideLimit
	if !waits && (v.Limit != "" || v.silent()) || other.Limit == metrics.OtherSideLimit {
		c.heldUp = stats.Latch{}
		return false
	}
	return c.heldUp.Set(clock, waits && (v.Queue.Aftermath || v.silent()) && v.explainedBy(other), false)
}

// explainedBy reports whether the other side shows why this one waits.
func (v View) explainedBy(other View) bool {
	switch {
	case len(other.enginesWhere(other.isDown)) > 0 || other.silent():
		return true
	case v.Conditions.Failing && !other.Conditions.Failing: // or nobody would say so
		return false
	}
	return other.Queue.Congested() || other.Signals[metrics.QueueDepth] >= v.Signals[metrics.QueueDepth]/2
}

// onSide says which side of a pair a finding is about, and which to scale.
func (v View) onSide(id string, e Explanation) Explanation {
	side, other := string(v.Side), v.otherSide()
	aboutLoad := slices.Contains([]string{metastableLoop.ID, retryStorm.ID, overload.ID, kvPressure.ID, tipping.ID, saturated.ID}, id)
	switch {
	case side == "" || id == heldUp.ID || FollowsRemedy(id):
	case v.Limit == metrics.OtherSideLimit && (aboutLoad || id == stalled.ID):
		e.Summary = say.Join("The "+side+" side waits for the "+other+" side, or for the link to it.", e.Summary)
		e.Action = "check the " + other + " side and the KV transfers"
		e.Remedies = say.List(
			say.If(v.OtherSide == "", "Watch the "+other+" engines too: if they are full, they are the side to scale."),
			"Look for failed or slow KV transfers in the logs of both sides. More "+side+" engines would not help.", v.advise().Cap())
	case aboutLoad && v.Limit != metrics.FrontendLimit && v.Limit != metrics.ProxyLimit && !v.has(imbalance.ID):
		e.Summary = say.Join("The "+side+" side is the limit.", e.Summary)
		e.Remedies = append(e.Remedies, "If you scale, add "+side+" engines. More "+other+" engines would not help this.")
	default:
		e.Summary = say.Join(e.Summary, "This is the "+side+" side.")
	}
	return e
}
