// Package remedy words what to do about a pool, with numbers that cannot harm
// it. Advice whose number is unknown is empty.
package remedy

import (
	"cmp"
	"math"

	"stormtop/internal/say"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// CapAction is Cap in a few words.
func (a Advisor) CapAction() string {
	return say.Sentence("cap it at %s in flight", say.Whole(a.advisedCap()))
}

// Cap limits concurrency at the proxy. Unlike a share or a rate, that
// follows capacity by itself, and a limiter need not tell a retry from a call.
func (a Advisor) Cap() string {
	settings, limit := a.proxySettings(), a.advisedCap()
	shares := max(1, float64(len(a.routes())))
	where := say.If(shares > 1, " in each of the "+say.Whole(shares)+" proxies") + " " + settings.howApplied()
	if settings.capIsPerEngine {
		shares *= a.EngineCount()
	}
	switch set := say.Join(say.Sentence("set %s%s.", a.fill(settings.cap, math.Ceil(limit/shares)), where), settings.capCaveat); {
	case !metrics.Known(limit):
		return ""
	case a.capAction() != nil:
		return say.Sentence("To keep a cap for good, %s", set)
	default:
		return say.Join(
			say.Sentence("Cap calls in flight at %s in front of the engine, and refuse the rest at once. The cap can stay.", say.Whole(limit)),
			say.Sentence("In %s, %s", a.Proxy, set),
			say.If(len(a.Callers) > 1, "Hurts: "+a.capHurts()))
	}
}

// admitRemedy is for a rate limiter: admitting half of capacity clears the
// excess queue at the other half.
func (a Advisor) admitRemedy() string {
	if !metrics.Known(a.advisedCap()) || a.capAction() != nil {
		return ""
	}
	s := &a.Signals
	admit := a.Capacity() / 2
	clearing := max(0, s[metrics.TotalQueueDepth]-a.SafeQueue()) / s[metrics.SamplesPerCall] / admit
	if horizon := 3 * s[metrics.CallerTimeout]; horizon > clearing {
		clearing = horizon // retries that are already due must be refused too
	}
	return say.Sentence("Or, with a rate limiter, admit at most %s attempts a second for about %s.", say.Number(admit, ""), say.Seconds(clearing))
}

// QueueCap bounds the engine's own queue.
func (a Advisor) QueueCap() string {
	return say.Sentence("Cap the engine's own queue, so that waits stay short: %s. That needs a restart, which also empties the queue.", a.queueCapFlag())
}

func (a Advisor) queueCapFlag() string {
	settings, limit := a.engineSettings(), a.SafeQueue()
	if settings.capsInFlight {
		limit = a.inFlightCap() * a.Signals[metrics.SamplesPerCall]
	}
	return a.fill(settings.queueCap, math.Ceil(limit/a.appliers(settings.capPerRank)))
}

// appliers counts those who each apply a setting alone: the engines, or their data-parallel ranks.
func (a Advisor) appliers(perRank bool) float64 {
	count := a.EngineCount()
	for i := range a.Engines {
		if perRank {
			count += float64(max(0, len(a.Engines[i].Ranks)-1))
		}
	}
	return count
}

// Deadline drops the requests that have waited too long to be answered in time.
func (a Advisor) Deadline() string {
	wait := a.SafeQueue() / (a.Capacity() * a.Signals[metrics.SamplesPerCall])
	return say.Sentence("Give queued requests a deadline: %s (needs a restart).", a.fill(a.engineSettings().deadline, math.Ceil(wait)))
}

// StopRetries turns retries off where they are made.
func (a Advisor) StopRetries() string {
	if a.Retries.Source != metrics.ProxyRetries {
		return say.Join(
			"Have clients stop retrying timeouts (max_retries=0 in the OpenAI SDKs), or answer refusals with x-should-retry: false.",
			say.If(a.Proxy == "", "If a proxy stands in front, the retries may be its own: watch it too."),
			"Retry in one layer only, and keep inner timeouts shorter than outer ones.")
	}
	settings := a.proxySettings()
	return say.Join(
		"Turn off "+a.Proxy+"'s retries"+say.If(len(a.offered(metrics.OwnRetriesOff)) > 0, " for good")+".",
		say.Sentence("Set %s %s.", a.fill(settings.stopRetries, 0), settings.howApplied()),
		say.Sentence("Bring them back only with a budget, which is %s.", a.fill(settings.budget, 10)))
}

// Cancel is for work that outlives its caller.
func (a Advisor) Cancel() string {
	return say.Join(
		"Close each attempt before retrying, so that the engine drops it.",
		say.Sentence("Pass the close through %s with %s.", a.Proxy, a.proxySettings().passCancel),
		say.If(Family(a.Product) == "SGLang", "SGLANG_REQUEST_STATE_WAIT_TIMEOUT=1 makes SGLang notice a close sooner."),
		"stormtop probe shows where a close is lost.")
}

// NeedsCapacity reports whether the load is known to be calls. More replicas are no cure for retries.
func (a Advisor) NeedsCapacity() bool {
	return a.Retries.Exceeds || a.Retries.Source == 0 && a.Retries.Visible
}

// Replicas sizes the pool for some calls a second.
func (a Advisor) Replicas(demand float64) string {
	needed := math.Ceil(demand / tuning.Busy / (a.Capacity() / a.EngineCount()))
	return say.If(a.NeedsCapacity() && needed > a.EngineCount(),
		say.Sentence("Add capacity: %s needs %s %s like this, not %s.", say.Rate(demand), say.Whole(needed), cmp.Or(say.Sentence("%s engines", string(a.Side)), "replicas"), say.Whole(a.EngineCount())))
}

// StopPreemptions holds the batch just under what the KV cache fits.
func (a Advisor) StopPreemptions() string {
	settings := a.engineSettings()
	return say.Sentence("Stop the preemptions with %s %s, which is what fits (needs a restart).", settings.slots, say.Whole(a.GoodBatch/a.appliers(settings.slotsPerRank)))
}

// EaseLimit eases the resource that binds.
func (a Advisor) EaseLimit() string {
	settings, s := a.engineSettings(), &a.Signals
	switch a.Limit {
	case metrics.SlotsLimit:
		return say.If(s[metrics.KVShare] < 0.5, say.Sentence("All %s slots are taken while KV is %s used: a higher %s would serve more, with slower tokens (needs a restart).",
			say.Whole(s[metrics.Slots]), say.Percent(s[metrics.KVShare]), settings.slots))
	case metrics.KVLimit:
		return say.Sentence("Make room in the KV cache with %s (needs a restart), or limit max_tokens.", settings.kv)
	case metrics.PrefillLimit:
		return say.Sentence("Slots and KV are free, so prefill is the limit: raise %s (needs a restart), or shorten prompts.", settings.prefill)
	case metrics.FrontendLimit:
		return say.Join("Give the API server more CPU or more processes.", say.Sentence("The setting is %s (needs a restart).", settings.frontend))
	case metrics.BlockedLimit:
		return "Requests are blocked, not short of capacity: check the KV connector, LoRA loading and grammar compilation."
	}
	return ""
}

// ForStorm lists remedies in the order that stops a storm soonest.
func (a Advisor) ForStorm() []string {
	leaks := !a.Has[metrics.TimingOut]
	remedies := say.List(a.Cap(), a.admitRemedy(), a.StopRetries())
	if a.Retries.Source == metrics.ProxyRetries {
		remedies = say.List(a.StopRetries(), a.Cap(), a.admitRemedy())
	}
	if leaks {
		remedies = append(say.List(a.Cancel(), a.Deadline()), remedies...)
	}
	return append(remedies, say.List(a.QueueCap(), say.If(!leaks, a.Deadline()), a.AbortAll(),
		say.If(len(a.levers()) == 0, say.Sentence("It has worked once fewer than %s wait and the verdict is recovering or healthy. Then let traffic back.", say.Whole(a.SafeQueue()))))...)
}

// StormAction is ForStorm in a few words.
func (a Advisor) StormAction() string {
	either := "or"
	if a.Retries.Exceeds { // without retries it would still be overloaded
		either = "and"
	}
	switch {
	case a.Retries.Source == metrics.ProxyRetries:
		return "turn off " + a.Proxy + "'s retries" + say.Sentence(", %s %s", either, a.CapAction())
	case a.Has[metrics.TimingOut]:
		stop := cmp.Or(say.If(a.Proxy == "", "stop retries at their source"), "stop clients' retries")
		return cmp.Or(say.Sentence("%s, %s %s", a.CapAction(), either, stop), stop)
	}
	return cmp.Or(say.Sentence("%s; close attempts before retrying", a.CapAction()), "close attempts before retrying")
}

// ForCollapse lists what ends a cache collapse, besides the proxy's command.
func (a Advisor) ForCollapse() []string {
	settings, fit, limit := a.engineSettings(), a.Signals[metrics.SessionsThatFit], say.Whole(a.inFlightCap())
	return say.List(
		say.If(len(a.offered(metrics.NewestFirst)) == 0, cmp.Or(
			say.If(a.Proxy == "HAProxy", say.Sentence("Serve the newest call first, %s at a time: give the servers that maxconn in all, add the set-priority-class line that stormtop doctor prints, and reload. The oldest calls then wait for minutes.", limit)),
			say.Sentence("Put an HAProxy in front that serves the newest call first, %s at a time. A cap that keeps the order of arrival does nothing.", limit))),
		say.Sentence("Start no new sessions, or pause some, until fewer than %s are open. Refusing their calls also ends it, but an agent whose call fails may lose its whole session.", say.Whole(math.Floor(tuning.Busy*fit))),
		say.Join(say.Sentence("Make room in the KV cache with %s (needs a restart).", settings.kv), say.Sentence("%s keeps idle prefixes in host memory.", settings.offload)),
		"Add replicas, and send each session to the same one every time.")
}
