package recipes

import (
	"cmp"
	"math"

	"stormtop/metrics"
)

// slots is the pool's batch when full, in engine requests.
func (v view) slots() float64 {
	if s := &v.Signals; v.Limit == metrics.KVLimit || v.Limit == metrics.PrefillLimit || !metrics.Known(s[metrics.Slots]) {
		return s[metrics.BatchSize]
	}
	return v.Signals[metrics.Slots]
}

// safeCapacity is the calls a second that advice counts on.
func (v view) safeCapacity() float64 {
	if s := &v.Signals; metrics.Known(s[metrics.Capacity]) {
		return s[metrics.Capacity]
	}
	return v.Signals[metrics.CapacityLow]
}

// safeQueue is the queue, in engine requests, at which callers still get their
// answers: half of the tipping queue, since longer answers need the other half.
// With no timeout known it is one batch, a wait of one service time.
func (v view) safeQueue() float64 {
	n := v.Signals[metrics.SamplesPerCall]
	if tipping := tippingQueue(v.safeCapacity()*n, v.slots(), v.Signals[metrics.CallerTimeout]); metrics.Known(tipping) {
		return math.Max(1, math.Floor(tipping/2))
	}
	return v.slots()
}

// inFlightCap is the concurrent calls that keep the batch full and the queue safe.
func (v view) inFlightCap() float64 {
	return math.Ceil((v.slots() + v.safeQueue()) / v.Signals[metrics.SamplesPerCall])
}

func (v view) engineCount() float64 {
	return max(1, float64(len(v.enginesWhere(func(e *metrics.Engine) bool { return metrics.Known(e.Signals[metrics.BatchSize]) }))))
}

func (v view) capAction() string { return sentence("cap it at %s in flight", whole(v.inFlightCap())) }

// capRemedy limits concurrency at the proxy. Unlike a share or a rate, that
// follows capacity by itself, and a limiter need not tell a retry from a call.
func (v view) capRemedy() string {
	settings, limit := v.proxySettings(), v.inFlightCap()
	setting := limit
	if settings.capIsPerEngine {
		setting = math.Ceil(limit / v.engineCount())
	}
	text := sentence("Cap calls in flight at %s in front of the engine, and refuse the rest at once. The cap can stay.", whole(limit))
	return when(text != "", join(text,
		sentence("In %s, set %s (a reload).", v.Proxy, v.fill(settings.cap, setting)),
		sentence(liveChange, v.fill(settings.capLive, setting))))
}

const liveChange = "With an admin runtime layer, POST %s to the admin port for the same effect at once."

// admitRemedy is for a rate limiter: admitting half of capacity clears the
// excess queue at the other half.
func (v view) admitRemedy() string {
	s := &v.Signals
	admit := v.safeCapacity() / 2
	clearing := max(0, s[metrics.TotalQueueDepth]-v.safeQueue()) / s[metrics.SamplesPerCall] / admit
	if horizon := 3 * s[metrics.CallerTimeout]; horizon > clearing {
		clearing = horizon // retries that are already due must be refused too
	}
	return sentence("Or, with a rate limiter, admit at most %s attempts a second for about %s.", number(admit, ""), seconds(clearing))
}

func (v view) queueCapRemedy() string {
	settings, limit := v.engineSettings(), v.safeQueue()
	if settings.capsInFlight {
		limit += v.slots()
	}
	return sentence("Cap the engine's own queue, so that waits stay short: %s. That needs a restart, which also empties the queue.",
		v.fill(settings.queueCap, math.Ceil(limit/v.engineCount())))
}

func (v view) deadlineRemedy() string {
	wait := v.safeQueue() / (v.safeCapacity() * v.Signals[metrics.SamplesPerCall])
	return sentence("Give queued requests a deadline: %s (needs a restart).", v.fill(v.engineSettings().deadline, math.Ceil(wait)))
}

func (v view) stopRetriesRemedy() string {
	if v.Retries.Source != metrics.ProxyRetries {
		return join(
			"Have clients stop retrying timeouts (max_retries=0 in the OpenAI SDKs), or answer refusals with x-should-retry: false.",
			when(v.Proxy == "", "If a proxy stands in front, the retries may be its own: watch it too."),
			"Retry in one layer only, and keep inner timeouts shorter than outer ones.")
	}
	settings := v.proxySettings()
	return join(
		"Turn off "+v.Proxy+"'s retries.",
		sentence("Set %s (a reload).", v.fill(settings.stopRetries, 0)),
		sentence(liveChange, settings.stopRetriesLive),
		sentence("Bring them back only with a budget, which is %s.", v.fill(settings.budget, 0)))
}

// cancelRemedy is for work that outlives its caller.
func (v view) cancelRemedy() string {
	return join(
		"Close each attempt before retrying, so that the engine drops it.",
		sentence("Pass the close through %s with %s.", v.Proxy, v.proxySettings().passCancel),
		when(family(v.Product) == "SGLang", "SGLANG_REQUEST_STATE_WAIT_TIMEOUT=1 makes SGLang notice a close sooner."),
		"stormtop probe shows where a close is lost.")
}

func (v view) replicasRemedy(demand float64) string {
	// At 85% of capacity the queue still empties often.
	needed := math.Ceil(demand / 0.85 / (v.safeCapacity() / v.engineCount()))
	return when(needed > v.engineCount(),
		sentence("Add capacity: %s needs %s replicas like this, not %s.", rate(demand), whole(needed), whole(v.engineCount())))
}

// limitRemedy eases the resource that binds.
func (v view) limitRemedy() string {
	settings, s := v.engineSettings(), &v.Signals
	switch v.Limit {
	case metrics.SlotsLimit:
		return when(s[metrics.KVShare] < 0.5, sentence("All %s slots are taken while KV is %s used: a higher %s would serve more, with slower tokens (needs a restart).",
			whole(s[metrics.Slots]), percent(s[metrics.KVShare]), settings.slots))
	case metrics.KVLimit:
		return sentence("Make room in the KV cache with %s (needs a restart), or limit max_tokens.", settings.kv)
	case metrics.PrefillLimit:
		return sentence("Slots and KV are free, so prefill is the limit: raise %s (needs a restart), or shorten prompts.", settings.prefill)
	case metrics.FrontendLimit:
		return join("Give the API server more CPU or more processes.", sentence("The setting is %s (needs a restart).", settings.frontend))
	case metrics.BlockedLimit:
		return "Requests are blocked, not short of capacity: check the KV connector, LoRA loading and grammar compilation."
	}
	return ""
}

// retryRemedies are in the order that stops a storm soonest.
func (v view) retryRemedies() []string {
	leaks := !v.Queue.Abandoned
	remedies := list(v.capRemedy(), v.admitRemedy(), v.stopRetriesRemedy())
	if v.Retries.Source == metrics.ProxyRetries {
		remedies = list(v.stopRetriesRemedy(), v.capRemedy(), v.admitRemedy())
	}
	if leaks {
		remedies = append(list(v.cancelRemedy(), v.deadlineRemedy()), remedies...)
	}
	return append(remedies, list(v.queueCapRemedy(), when(!leaks, v.deadlineRemedy()),
		sentence("It has worked once fewer than %s wait and the verdict is recovering or healthy. Then let traffic back.", whole(v.safeQueue())))...)
}

func (v view) retryAction() string {
	either := "or"
	if v.Retries.Exceeds { // without retries it would still be overloaded
		either = "and"
	}
	switch {
	case v.Retries.Source == metrics.ProxyRetries:
		return "turn off " + v.Proxy + "'s retries" + sentence(", %s %s", either, v.capAction())
	case v.Queue.Abandoned:
		stop := cmp.Or(when(v.Proxy == "", "stop retries at their source"), "stop clients' retries")
		return cmp.Or(sentence("%s, %s %s", v.capAction(), either, stop), stop)
	}
	return cmp.Or(sentence("%s; close attempts before retrying", v.capAction()), "close attempts before retrying")
}
