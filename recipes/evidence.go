package recipes

import (
	"fmt"
	"slices"
	"strings"

	"stormtop/metrics"
)

// flowEvidence is the ledger in a few lines.
func (v view) flowEvidence() []string {
	s := &v.Signals
	observed := "extrapolated from step times"
	if v.Saturated {
		observed = "measured while full"
	}
	return list(
		join(
			sentence("Over the last %s, requests arrived at %s and finished at %s.", period(v.Window), rate(s[metrics.ArrivalRate]), rate(s[metrics.FinishRate])),
			when(s[metrics.AbandonRate] > 0, sentence("%s were abandoned.", rate(s[metrics.AbandonRate])))),
		join(
			sentence("%s running, %s waiting.", whole(s[metrics.BatchSize]), whole(s[metrics.QueueDepth])),
			when(s[metrics.ProxyQueueDepth] > 0, sentence("%s more wait in %s.", whole(s[metrics.ProxyQueueDepth]), v.Proxy)),
			when(s[metrics.QueueDepth] > 0, sentence("The wait is ~%s by Little's law.", seconds(s[metrics.QueueWait])))),
		sentence("Capacity is ~%s (%s to %s), %s.", rate(s[metrics.Capacity]), number(s[metrics.CapacityLow], ""), number(s[metrics.CapacityHigh], ""), observed),
		when(v.Queue.Congested(), sentence("Callers give up after %s.", v.timeout())),
		when(s[metrics.WastedShare] >= 0.01, sentence("~%s of generated tokens reach nobody.", percent(s[metrics.WastedShare]))),
	)
}

func (v view) timeout() figure {
	if v.node.Hints.ClientTimeout > 0 {
		return period(v.node.Hints.ClientTimeout)
	}
	return sentence("~%s", seconds(v.Signals[metrics.CallerTimeout]))
}

// retryEvidence says how the retries were seen.
func (v view) retryEvidence() string {
	s, r := &v.Signals, v.Retries
	switch {
	case r.Counted:
		return sentence("%s counts %s calls a second, and each runs %s times at the engine.", v.Proxy, number(s[metrics.CallRate], ""), number(r.Ratio, ""))
	case r.Source == metrics.ProxyRetries:
		return sentence("%s makes %s attempts a call, over more engines than these.", v.Proxy, number(r.Ratio, ""))
	case r.Source == metrics.HintedRetries:
		return sentence("Attempts outlast the %s timeout, so with --client-attempts %s each call runs ~%s times.",
			v.timeout(), whole(float64(v.node.Hints.ClientAttempts)), number(r.Ratio, ""))
	}
	return sentence("~%s of the requests that start resend a prompt that is already wholly cached, so each call runs ~%s times.",
		percent(s[metrics.ResentShare]), number(r.Ratio, ""))
}

func (v view) retryConfidence() Confidence {
	if v.Retries.Counted {
		return Confirmed
	}
	return Likely
}

// attempts is the calls a second that are offered to the pool, retries included.
func (v view) attempts() float64 {
	s := &v.Signals
	arrivals := s[metrics.ArrivalRate] / s[metrics.SamplesPerCall]
	if withRetries := s[metrics.CallRate] * v.Retries.Ratio; s[metrics.ProxyQueueDepth] > 0 && withRetries > arrivals {
		return withRetries
	}
	return arrivals
}

func (v view) failing() string {
	if share := v.Signals[metrics.FailedShare]; share >= 0.02 {
		return sentence("%s of calls fail.", percent(share))
	}
	return ""
}

func (v view) gpus() (own []metrics.GPUState) {
	for _, gpu := range v.node.GPUs {
		if slices.Contains(gpu.Pools, v.Name) {
			own = append(own, gpu)
		}
	}
	return own
}

// gpuEvidence gives power and clocks, since utilisation reads 100% even in a hang.
func (v view) gpuEvidence() (lines []string) {
	for _, gpu := range v.gpus() {
		facts := list(
			sentence("%s of %s MHz", whole(gpu.SMClock), whole(gpu.MaxSMClock)),
			when(!metrics.Known(gpu.MaxSMClock), sentence("%s MHz", whole(gpu.SMClock))),
			sentence("%s W", whole(gpu.Power))+when(metrics.Known(gpu.Power), sentence(" of %s", whole(gpu.PowerLimit))),
			sentence("%s C", whole(gpu.Temperature)),
			sentence("%s utilisation", percent(gpu.Utilisation)),
			sentence("%s SM activity", percent(gpu.SMActivity)),
			sentence("held back by %s", strings.Join(gpu.Throttles, " and ")))
		if len(facts) > 0 {
			lines = append(lines, fmt.Sprintf("GPU %s: %s.", gpu.Index, strings.Join(facts, ", ")))
		}
	}
	return lines
}

// enginesWhere picks the pool's engines that meet a condition.
func (v view) enginesWhere(condition func(*metrics.Engine) bool) (engines []*metrics.Engine) {
	for i := range v.Engines {
		if condition(&v.Engines[i]) {
			engines = append(engines, &v.Engines[i])
		}
	}
	return engines
}

func namesOf(engines []*metrics.Engine) string {
	names := make([]string, len(engines))
	for i, e := range engines {
		names[i] = e.Name
	}
	return named(names)
}
