package words

import (
	"cmp"
	"fmt"
	"time"

	"stormtop/internal/say"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// TooSoon says why the pool has not been watched for long enough to call it well, if so.
func (v View) TooSoon() string {
	seen, needed := v.Watched()
	return say.If(seen < needed, fmt.Sprintf("%s of data is too little; it takes at least %s.", seen.Round(time.Second), say.Period(needed)))
}

// ExplainQuiet words QuietVerdict.
func (v View) ExplainQuiet() Explanation { return v.withActions(v.QuietVerdict(), v.explainQuiet()) }

func (v View) explainQuiet() Explanation {
	s := &v.Signals
	switch v.QuietVerdict() {
	case condition.Idle:
		return Explanation{Title: "Idle", Summary: fmt.Sprintf("No request in the last %s.", say.Period(v.Window))}
	case condition.Unknown:
		return v.explainUnknown()
	}
	queue := "none waiting"
	if s[metrics.TotalQueueDepth] > 0 {
		queue = say.Whole(s[metrics.TotalQueueDepth]) + " in a short queue"
	}
	return Explanation{
		Title: "Healthy",
		Summary: say.Join(v.recovery(),
			cmp.Or(
				say.If(s[metrics.CapacityHigh] > tuning.Vague*s[metrics.CapacityLow],
					say.Sentence("Calls come at %s, and capacity is between %s and %s.", say.Rate(s[metrics.CallRate]), say.Number(s[metrics.CapacityLow], ""), say.Rate(s[metrics.CapacityHigh]))),
				say.Sentence("Calls come at %s, %s of a capacity of ~%s.", say.Rate(s[metrics.CallRate]), say.Percent(s[metrics.CallRate]/s[metrics.Capacity]), say.Rate(s[metrics.Capacity])),
				say.Sentence("Calls come at %s.", say.Rate(s[metrics.CallRate])),
				say.Sentence("The %s side gets %s, and can serve ~%s.", string(v.Side), say.Rate(v.Attempts()), say.Rate(s[metrics.Capacity]))),
			say.Sentence("%s running, %s.", say.Whole(s[metrics.BatchSize]), queue),
			say.If(s[metrics.CallRate] > s[metrics.CapacityHigh], "If that lasts, it is overload.")),
		Evidence: v.flowEvidence(),
	}
}

func (v View) explainUnknown() Explanation {
	e := Explanation{Title: "Unknown", Summary: cmp.Or(say.If(v.Losing(), v.failing()+" Measuring whether that lasts."), say.Sentence("Measuring: %s", v.TooSoon()), "Measuring: rates need a second scrape.")}
	for _, engine := range v.Engines {
		switch source := v.Source(engine.Target); {
		case engine.Alternating:
			e.Summary = engine.Name + " answers for several replicas in turn, so its counters cannot be compared."
			e.Action = "point stormtop at each pod, or use --prometheus"
			e.Remedies = []string{"This is a load-balanced address, such as a Kubernetes Service. Give each pod's own address, or use --prometheus."}
			return e
		case source.Problem.Told():
			e.Summary = fmt.Sprintf("%s does not serve: %s.", engine.Name, source.Problem.Detail)
		case source.Stale && source.Problem.Kind != "":
			e.Summary = fmt.Sprintf("The metrics of %s cannot be read: %s. It may still be serving.", engine.Name, source.Problem.Detail)
		case source.Stale:
			e.Summary = fmt.Sprintf("%s is slow to answer: its last page is %s old.", engine.Name, say.Period(v.Node.Time.Sub(source.LastGood)))
		case engine.Silence.Stalled():
			e.Summary = engine.Name + " shows requests and makes no tokens, but its GPUs are idle: its gauges are probably stale."
		case engine.Silence.For > 0:
			e.Summary = fmt.Sprintf("No token from %s for %s with requests in flight: a long prefill, or the start of a stall.", engine.Name, say.Period(engine.Silence.For))
		}
	}
	if v.Window > 0 && !v.Silent() && !metrics.Known(v.Signals[metrics.BatchSize]+v.Signals[metrics.QueueDepth]) {
		e.Summary = "Nothing here counts the requests that run or wait."
	} else if v.Unproven() && !v.Silent() && v.TooSoon() == "" {
		e.Summary = say.Join("Requests run, and none has finished yet.", say.Sentence("A token takes %s.", say.Seconds(v.Signals[metrics.StepTime])))
	}
	if v.Behind() && !v.Silent() {
		e.Summary = say.Sentence("%s requests run and %s wait. Measuring whether that grows.", say.Whole(v.Signals[metrics.BatchSize]), say.Whole(v.Signals[metrics.TotalQueueDepth]))
	}
	return e
}
