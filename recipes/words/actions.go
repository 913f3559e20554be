package words

import (
	"slices"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
	"stormtop/recipes/remedy"
)

// withActions adds the commands to a verdict about load. While a remedy is
// being tried, what to do next is that remedy's to say.
func (v View) withActions(id string, e Explanation) Explanation {
	switch id {
	case overload.ID:
		if v.Limit == metrics.FrontendLimit || v.has(imbalance.ID) {
			return e
		}
		fallthrough
	case metastableLoop.ID, retryStorm.ID, tipping.ID:
		e.Actions, e.Remedies = v.Actions(), append(say.List(v.Unstoppable()), e.Remedies...)
		// The usual words already name a cap and the proxy's retries, and say whether both are needed.
		if len(e.Actions) > 0 && e.Actions[0].Title != v.CapAction() && v.OwnRetries() == nil {
			e.Action = e.Actions[0].Title
		}
	case duplicateExecution.ID:
		e.Actions = v.OwnRetries()
	case shedding.ID, callsFailing.ID, gatewayQueue.ID, recovering.ID, saturated.ID, abandonedWork.ID, condition.Healthy, condition.Idle, condition.Unknown:
	default:
		return e
	}
	if at := slices.IndexFunc(v.Found, condition.Finding.FollowsRemedy); at >= 0 {
		if progress := recipes[v.Found[at].ID].explain(v); v.Found[at].ID != incident.Applied || v.Progress == remedy.Trying {
			e.Action, e.Actions = progress.Action, progress.Actions
		}
	}
	return e
}
