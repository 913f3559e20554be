package words

import (
	"fmt"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
)

// flowEvidence is the ledger in a few lines.
func (v View) flowEvidence() []string {
	s := &v.Signals
	observed := "from the model of its steps"
	if v.Saturated {
		observed = "measured while full"
	}
	return say.List(
		say.Join(
			say.Sentence("Over the last %s, attempts came at %s and finished at %s.", say.Period(v.Window), say.Rate(s[metrics.ArrivalRate]), say.Rate(s[metrics.FinishRate])),
			say.If(s[metrics.AbandonRate] > 0, say.Sentence("Callers gave up on %s.", say.Rate(s[metrics.AbandonRate])))),
		say.Join(
			say.Sentence("%s running, %s waiting.", say.Whole(s[metrics.BatchSize]), say.Whole(s[metrics.QueueDepth])),
			say.If(s[metrics.ProxyQueueDepth] > 0, say.Sentence("%s more wait in %s.", say.Whole(s[metrics.ProxyQueueDepth]), v.Proxy)),
			say.If(s[metrics.QueueDepth] > 0, say.Sentence("The wait is ~%s by Little's law.", say.Seconds(s[metrics.QueueWait])))),
		say.Sentence("Capacity is ~%s (%s to %s), %s.", say.Rate(s[metrics.Capacity]), say.Number(s[metrics.CapacityLow], ""), say.Number(s[metrics.CapacityHigh], ""), observed),
		say.If(v.Behind(), say.Sentence("Callers give up after %s.", v.timeout())),
		say.Join(
			say.If(s[metrics.WastedShare] >= 0.01, say.Sentence("~%s of generated tokens reach nobody.", say.Percent(s[metrics.WastedShare]))),
			say.If(s[metrics.WastedWorkShare] >= 0.01, say.Sentence("~%s of the engine's time is wasted.", say.Percent(s[metrics.WastedWorkShare])))),
		say.If(v.collapsed(), say.Sentence("It admits %s prompt tokens a second, and %s reach a first token.", say.Whole(s[metrics.AdmittedTokenRate]), say.Whole(s[metrics.PromptTokenRate]))),
	)
}

// collapsed reports whether most of what is admitted dies in prefill.
func (v View) collapsed() bool {
	return v.Has[metrics.Crowded] && v.Signals[metrics.PromptTokenRate] < v.Signals[metrics.AdmittedTokenRate]/2
}

func (v View) timeout() say.Figure {
	if v.Node.Hints.ClientTimeout > 0 {
		return say.Period(v.Node.Hints.ClientTimeout)
	}
	return say.Sentence("~%s", say.Seconds(v.Signals[metrics.CallerTimeout]))
}

// retryEvidence says how the retries were seen.
func (v View) retryEvidence() string {
	s, r := &v.Signals, v.Retries
	switch {
	case r.Counted:
		return say.Sentence("%s counts %s calls a second, and each runs %s times at the engine.", v.Proxy, say.Number(s[metrics.CallRate], ""), say.Number(r.Ratio, ""))
	case r.Source == metrics.ProxyRetries:
		return say.Sentence("%s makes %s attempts a call, over more engines than these.", v.Proxy, say.Number(r.Ratio, ""))
	case r.Source == metrics.LoggedRetries:
		how := "by their size and timing"
		if v.RetryConfidence() == condition.Confirmed {
			how = "by the SDK's own count"
		}
		return say.Sentence("Callers' resends are seen %s: each call runs ~%s times.", how, say.Number(r.Ratio, ""))
	case r.Source == metrics.HintedRetries:
		return say.Sentence("Attempts outlast the %s timeout, so with --client-attempts %s each call runs ~%s times.",
			v.timeout(), say.Whole(float64(v.Node.Hints.ClientAttempts)), say.Number(r.Ratio, ""))
	}
	return say.Sentence("~%s of the requests that start resend a prompt that is already wholly cached, so each call runs ~%s times.",
		say.Percent(s[metrics.ResentShare]), say.Number(r.Ratio, ""))
}

// culprit names the caller who is to blame, if one is.
func (v View) culprit() string {
	c := v.Blame()
	if c == nil {
		return ""
	}
	all := 0.0
	for i := range v.Callers {
		all += v.Callers[i].Attempts
	}
	if !c.Resends() && (v.Retries.Source != metrics.LoggedRetries || !metrics.Known(c.Repeats())) {
		return say.If(v.StillBlamed(), say.Sentence("%s takes ~%s of the GPU with %s of the calls.", v.Who(c.Name), say.Percent(c.Share), say.Percent(c.Attempts/all)))
	}
	habits := say.List(say.If(c.Tries > 1, "up to "+say.Whole(c.Tries)+" a call"), say.Sentence("%s timeout", say.Seconds(c.Timeout)))
	return say.Sentence("%s makes %s of the attempts", v.Who(c.Name), say.Percent(c.Attempts/all)) + say.Sentence(": %s", strings.Join(habits, ", ")) + "."
}

func (v View) failing() string {
	if share := v.Signals[metrics.FailedShare]; share >= 0.02 {
		if !metrics.Known(v.Signals[metrics.CallRate]) { // they may be retries
			return say.Sentence("%s of attempts fail.", say.Percent(share))
		}
		return say.Sentence("%s of calls fail.", say.Percent(share))
	}
	return say.If(v.Storm && v.Retries.Source > metrics.ProxyRetries && !metrics.Known(v.Signals[metrics.FailedShare]), "Callers time out and resend.")
}

// gpuEvidence gives power and clocks, since utilisation reads 100% even in a hang.
func (v View) gpuEvidence() (lines []string) {
	for _, gpu := range v.GPUs() {
		facts := say.List(
			say.Sentence("%s of %s MHz", say.Whole(gpu.SMClock), say.Whole(gpu.MaxSMClock)),
			say.If(!metrics.Known(gpu.MaxSMClock), say.Sentence("%s MHz", say.Whole(gpu.SMClock))),
			say.Sentence("%s W", say.Whole(gpu.Power))+say.If(metrics.Known(gpu.Power), say.Sentence(" of %s", say.Whole(gpu.PowerLimit))),
			say.Sentence("%s C", say.Whole(gpu.Temperature)),
			say.Sentence("%s utilisation", say.Percent(gpu.Utilisation)),
			say.Sentence("%s SM activity", say.Percent(gpu.SMActivity)),
			say.Sentence("held back by %s", strings.Join(gpu.Throttles, " and ")))
		if len(facts) > 0 {
			lines = append(lines, fmt.Sprintf("GPU %s: %s.", gpu.Index, strings.Join(facts, ", ")))
		}
	}
	if len(lines) > 1 {
		lines = append(lines, "Some of these GPUs may be a neighbour's: nvidia-smi lists each one's processes.")
	}
	return lines
}

func namesOf(engines []*metrics.Engine) string {
	names := make([]string, len(engines))
	for i, e := range engines {
		names[i] = e.Name
	}
	return say.Names(names)
}
