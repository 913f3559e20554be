package words

import (
	"slices"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/remedy"
)

func (v View) advise() remedy.Advisor {
	a := remedy.Advisor{Pool: v.Pool, Node: v.Node}
	// A switch that was found on may have had its time long ago.
	foundOn := func(s metrics.Switch) bool { return s.Since.IsZero() }
	switch {
	case v.has(idNotEnough):
		a.Progress = remedy.NotEnough
	case v.has(idWorking, idSafe), v.has(idApplied) && !slices.ContainsFunc(a.InForce(), foundOn):
		a.Progress = remedy.Trying
	}
	return a
}

// withActions adds the commands to a verdict about load. While a remedy is
// being tried, what to do next is that remedy's to say.
func (v View) withActions(id string, e Explanation) Explanation {
	advise := v.advise()
	switch id {
	case overload.ID:
		if v.Limit == metrics.FrontendLimit || v.has(imbalance.ID) {
			return e
		}
		fallthrough
	case metastableLoop.ID, retryStorm.ID, tipping.ID:
		e.Actions, e.Remedies = advise.Actions(), append(say.List(advise.Unstoppable()), e.Remedies...)
		// The usual words already name a cap and the proxy's retries, and say whether both are needed.
		if len(e.Actions) > 0 && e.Actions[0].Title != advise.CapAction() && advise.OwnRetries() == nil {
			e.Action = e.Actions[0].Title
		}
	case duplicateExecution.ID:
		e.Actions = advise.OwnRetries()
	case shedding.ID, callsFailing.ID, gatewayQueue.ID, recovering.ID, saturated.ID, abandonedWork.ID, Healthy, Idle, Unknown:
	default:
		return e
	}
	if at := slices.IndexFunc(v.Found, FollowsRemedy); at >= 0 {
		if progress := table[Rank(v.Found[at])].explain(v); v.Found[at] != idApplied || advise.Progress == remedy.Trying {
			e.Action, e.Actions = progress.Action, progress.Actions
		}
	}
	return e
}
