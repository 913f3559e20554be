package words

import (
	"cmp"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// A Brief is an open incident in a few words. Any part may be empty.
type Brief struct{ Cause, Culprit, Remedy string }

// Brief is empty unless an incident is open or a remedy is followed.
func (v View) Brief() (b Brief) {
	if at := slices.IndexFunc(v.Found, condition.Finding.FollowsRemedy); at >= 0 {
		b.Remedy = recipes[v.Found[at].ID].explain(v).Summary
	}
	if v.Incident.Open() {
		b.Cause, b.Culprit = v.againstCalm(), v.blame()
	}
	return b
}

// IncidentCause is that of the open incident, and zero without one.
func (v View) IncidentCause() metrics.Factor {
	if !v.Incident.Open() {
		return 0
	}
	return cmp.Or(v.Incident.Cause, v.Cause)
}

// Calm is a factor as it was before the trouble.
func (v View) Calm(f metrics.Factor) float64 {
	if f == metrics.FewerHits && v.IncidentCause() == metrics.MoreEvictions {
		return stats.Most(v.KeptHits, v.Load[f].Calm)
	}
	if v.Incident.Open() { // the baseline may since have learnt the trouble's first moments
		for _, trigger := range v.Incident.Triggers {
			if trigger.Factor == f {
				return trigger.Before
			}
		}
	}
	return v.Load[f].Calm
}

// againstCalm gives the cause, and then whatever else has raised the load.
func (v View) againstCalm() string {
	cause := v.IncidentCause()
	if cause == 0 {
		return ""
	}
	terms := []string{v.term(cause)}
	for f := metrics.MoreCalls; f < metrics.FewerRefusals; f++ {
		// That calls are as in calm is what tells a loop from a surge.
		if term := v.term(f); (v.Load[f].Raised() || f == metrics.MoreCalls && cause.FeedsBack()) && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	if cause == metrics.MoreCalls && !metrics.Known(v.Load[cause].Calm) {
		return "more calls than fit; no calm was seen, so what changed is not known"
	}
	return causes[cause] + say.Sentence(": %s", strings.Join(say.List(terms...), "; "))
}

func (v View) term(f metrics.Factor) string {
	t := metrics.Term{Now: v.Load[f].Now, Calm: v.Calm(f)}
	switch f {
	case metrics.MoreEvictions, metrics.FewerHits:
		f, t.Now, t.Calm = metrics.FewerHits, v.Signals[metrics.CacheHitShare], v.Calm(metrics.FewerHits)
	case metrics.MoreTries:
		t.Now, t.Calm = v.Signals[metrics.ExecutionsPerCall], 1
	case metrics.MoreCalls:
		if !metrics.Known(v.Signals[metrics.CallRate]) {
			f = metrics.MoreAttempts
		}
	}
	shown := factors[f]
	return say.Sentence("%s %s", shown.label, shown.write(t.Now)+say.If(metrics.Known(t.Now), say.Sentence(" (calm %s)", shown.write(t.Calm))))
}

func (v View) blame() string {
	who := v.Incident.Culprit
	switch at := slices.IndexFunc(v.Callers, func(c metrics.Caller) bool { return c.Name == who }); {
	case at >= 0:
		c := &v.Callers[at]
		return v.Who(who) + say.Sentence(": %s", strings.Join(say.List(
			say.Sentence("~%s of the GPU", say.Percent(c.Share)), say.Sentence("attempts %s", say.Rate(c.LetIn())),
			say.If(c.Resends(), say.Sentence("attempts/call %s", say.Number(c.ExecutionsPerCall, "")))), ", "))
	case who != "":
		return v.Who(who)
	case !slices.Contains([]metrics.Factor{metrics.MoreCalls, metrics.MoreTries, metrics.LongerPrompts, metrics.LongerAnswers}, v.IncidentCause()):
		return ""
	case v.Retries.Source == metrics.ProxyRetries:
		return v.Proxy + ", which makes the retries"
	case len(v.Callers) == 0 || v.Log == "sockets:" && v.Proxy != "": // whose peer is the proxy
		return "not known without the proxy's access log (--log FILE)"
	case len(v.Callers) == 1:
		return "only one caller is seen: " + v.Who(v.Callers[0].Name)
	case !metrics.Known(v.Callers[0].Share):
		return "not known: nothing here shows what each caller costs"
	}
	return "no one caller stands out"
}
