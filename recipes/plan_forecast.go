package recipes

import (
	"cmp"
	"fmt"
	"math"

	"stormtop/internal/forecast"
	"stormtop/internal/say"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// simulate fills in what only a simulation can tell.
func (p *Plan) simulate(profile *forecast.Profile, asked Goal) {
	pool := forecast.NewPool(profile, forecast.Change{Pause: p.WhatIf.Pause})
	// The simulation reads more from the same steps than a verdict dares to, and an answer has one capacity.
	p.Capacity = stats.Or(pool.Capacity().Value, p.Capacity)
	p.Low, p.High, p.Headroom = min(p.Low, p.Capacity), max(p.High, p.Capacity), 1-p.Calls/p.Capacity
	// A rate that is called safe must be so at the low end of every range. Where
	// all requests are let in, few wait even when the engine is all but full.
	if safe := min(p.Low, tuning.Busy*pool.Capacity().Low, pool.HighestRate(forecast.Target{Wait: p.MaxWait.Seconds()}).Low); safe > 0 {
		p.RateForWait = safe
		if p.Rate > 0 {
			p.Replicas = math.Ceil(p.Rate / safe * float64(p.Engines))
		}
	}
	callers := forecast.Callers{Timeout: p.Timeout, Attempts: p.Attempts, KeepReading: p.WhatIf.KeepReading}
	if profile.Sessions.Fit > 0 {
		callers = forecast.Patient
		p.Needs = append(p.Needs, say.Join("These calls extend earlier ones, as agents' do. With more sessions open than fit, each is evicted before its next turn.",
			say.If(cmp.Or(p.Rate, p.Calls) > p.ColdCapacity, "Calls come faster than they could then be served, so that collapse would last."),
			say.If(p.WhatIf.Pause == 0, "No page shows how long a session pauses between turns, so it supposes about "+say.Seconds(pool.Pause())+": give --pause.")))
	} else if p.Attempts > 0 && metrics.Known(p.Timeout) && p.Headroom > 0 && p.Calls > 0 {
		if p.LongestStall = math.Inf(1); p.Calls > p.HealingRate {
			p.LongestStall = pool.Quick().LongestStall(p.Calls, callers).Value
		}
	}

	assumed := pool.Assume(callers)
	switch question := p.WhatIf; {
	case p.Rate == 0 && !question.Asks():
		if !p.Surveyed {
			return
		}
		p.Survey = pool.Survey(p.Calls, assumed)
	case !(cmp.Or(p.Rate, p.Calls) > 0):
		p.Needs = append(p.Needs, "Today's calls are not known: give the rate to plan for, as in --rate 12.")
		return
	case question.Prompt > 0 && !(profile.Prompt.Value > 0):
		p.Needs = append(p.Needs, "It cannot tell what other prompts would do, since the input counts no prompt tokens.")
		return
	default:
		if question.Surge.Seconds == 0 && !metrics.Known(p.Timeout) {
			assumed, callers = forecast.Patient, forecast.Patient
		}
		question.Wait = asked.MaxWait.Seconds()
		p.Answer = forecast.Ask(profile, question, p.Calls, cmp.Or(p.Rate, p.Calls), assumed)
	}
	p.Needs = append(p.Needs, p.caveats(profile, callers, assumed)...)
}

// caveats say where a forecast rests on a guess, and what would replace it.
func (p *Plan) caveats(profile *forecast.Profile, known, assumed forecast.Callers) []string {
	far := func(times float64) bool { return times > tuning.Vague || times > 0 && times < 1.0/tuning.Vague }
	q, answers := p.WhatIf, profile.AnswerShape.Count()
	const prefill, fewForATail = 2, 5 * tuning.Few
	return say.List(
		say.If(known.Timeout != assumed.Timeout, "The callers' timeout is not known, so it supposes "+say.Seconds(assumed.Timeout)+": give --client-timeout."),
		say.If(known.Attempts != assumed.Attempts, fmt.Sprintf("It supposes that a call makes %d attempts, as the SDKs do: give --client-attempts.", assumed.Attempts)),
		say.If(assumed == forecast.Patient && profile.Sessions.Fit == 0, "It supposes that callers never give up: give --client-timeout and --client-attempts to see how many calls fail."),
		say.If(p.Answer != nil && p.Answer.Outcome == forecast.Untold, "That is too many attempts to simulate: try a shorter timeout, or a smaller surge."),
		say.If(far(q.Prompt) || far(q.Answer), "Those lengths are far from any that were seen, so the truth may lie outside the ranges. Record traffic like them."),
		say.If(q.Prompt > 0 && !far(q.Prompt) && math.Sqrt(profile.Covariance[prefill][prefill]) > profile.Prices[prefill]/tuning.Z,
			"The traffic was too even to tell what a prompt costs, so the ranges are wide. Record for longer, or while the load changes."),
		say.If(float64(q.Slots) > tuning.Vague*profile.LargestBatch && p.Answer != nil && p.Answer.Rate > tuning.Vague*p.Calls,
			say.Sentence("The largest batch seen was %s, and that load is far beyond it. A recording of a busy hour would narrow the ranges.", say.Whole(profile.LargestBatch))),
		say.If(answers == 0, "The input has no histogram of answer lengths, so their spread is a guess, and the p95s with it."),
		say.If(answers > 0 && answers < fewForATail, "Only "+say.Whole(answers)+" answers were seen, so the longest are a guess. Record for longer."),
	)
}

// attemptsOf is the tries that a call makes, or zero if that is not known.
func attemptsOf(pool *metrics.Pool, hints metrics.Hints) int {
	// A log shows the most that a call has made, which is the limit once calls run out of them.
	if len(pool.Callers) > 0 && pool.Callers[0].Tries > 1 {
		return cmp.Or(hints.ClientAttempts, int(pool.Callers[0].Tries))
	}
	return hints.ClientAttempts
}

// callersDiffer reports whether the timeout is that of a caller who makes under half of the calls.
func callersDiffer(pool *metrics.Pool, hints metrics.Hints) bool {
	return hints.ClientTimeout == 0 && len(pool.Callers) > 1 && 2*pool.Callers[0].Calls < pool.Signals[metrics.CallRate]
}

// timeoutOf is the callers', in seconds. On a calm day only a log or the user can tell it.
func timeoutOf(pool *metrics.Pool) float64 {
	if len(pool.Callers) > 0 && pool.Callers[0].Timeout > 0 {
		return stats.Or(pool.Signals[metrics.CallerTimeout], pool.Callers[0].Timeout)
	}
	return pool.Signals[metrics.CallerTimeout]
}

// usualCalls is steadier than one window's, but trouble leaves it behind.
func usualCalls(pool words.View) float64 {
	if pool.Aftermath {
		return pool.Signals[metrics.CallRate]
	}
	return stats.Or(pool.Load[metrics.MoreCalls].Calm, pool.Signals[metrics.CallRate])
}
