package facts

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// load sets each factor of the formula against calm. A factor counts once it has moved
// the load by the headroom that nodes are run with, and by more than its sampling error.
func (p *pool) load(out *metrics.Pool) (l metrics.Load) {
	b, s, m, unknown := &p.Books, &out.Signals, p.model, metrics.Unknown()
	calm := ledger.Blank()
	if b.Learnt() {
		calm = b.Calm
	}
	term := func(now, calm, weight, samples float64) metrics.Term {
		return metrics.Term{Now: now, Calm: calm, Weight: weight, Noise: 1 + stats.Most(tuning.Slow, tuning.Z*math.Sqrt(2/samples))}
	}
	for f := range l {
		l[f] = term(unknown, unknown, unknown, unknown)
	}

	working, engines := 0.0, stats.Most(float64(len(p.Servers)), math.Round(calm.Rate(ledger.EngineArea)))
	speed := 0.0 // of the working engines, in engines
	for _, e := range m.Usable {
		if !e.Silence.Stalled() {
			working, speed = working+1, speed+1/e.Pace()
		}
	}
	const least = 1e-3 // engines, so that a weight stays a number
	l[metrics.FewerEngines] = metrics.Term{Now: working, Calm: engines, Weight: engines / max(working, least), Noise: 1}
	if out.Window == 0 {
		return l
	}
	l[metrics.SlowerSteps] = term(s[metrics.Slowdown], 1, working/speed, unknown)
	if p.shows(metrics.Slow) { // however few of the engines it is
		l[metrics.SlowerSteps].Noise = 1
	}

	// After a late start, calls were at most what the pool can serve.
	refused, usual := stats.Or(s[metrics.RefusalRate], 0), calm.Rate(ledger.Arrived)/b.Samples
	shown := b.Last(b.Scale.Shown)
	offered := shown.Rate(ledger.Offered)/b.Samples + refused
	calls := stats.Or(s[metrics.CallRate], offered)
	l[metrics.MoreCalls] = term(calls, usual, calls/stats.Or(usual, tuning.Busy*s[metrics.Capacity]), stats.Least(calls*out.Window.Seconds(), calm[ledger.Arrived]))
	l[metrics.FewerRefusals] = term(refused, 0, 1-refused/offered, unknown)
	if out.Retries.Source != 0 {
		l[metrics.MoreTries] = metrics.Term{Now: out.Retries.Ratio, Calm: 1, Weight: out.Retries.Ratio, Noise: 1}
	}

	// The mix has followed the present only where that plainly differs, and the model prices the difference.
	answer := stats.Or(calm.Mean(ledger.OutputSize), calm.Per(ledger.OutputTokens, ledger.Finishes))
	prompt, computed := calm.Per(ledger.PromptTokens, ledger.Starts), calm.PromptCost()
	promptNow := stats.Ratio(s[metrics.PromptTokenRate], s[metrics.StartRate])
	evicted := 1.0 // the times by which eviction raises the tokens to compute
	if c := &p.cache; c.hasEvicted {
		evicted, l[metrics.MoreEvictions] = max(1, c.missed/c.kept), term(s[metrics.EvictedShare], 0, c.weight, unknown)
	}
	dearer := m.Mix.Prompt.Value / computed / evicted
	longer := stats.Clamp(promptNow/prompt, min(1, dearer), max(1, dearer))
	shorterAnswers, shorterPrompts, moreHits := m.Mix, m.Mix, m.Mix
	shorterAnswers.Answer = stats.Exactly(answer)
	shorterPrompts.Prompt, shorterPrompts.Context = m.Mix.Prompt.Scale(1/longer), m.Mix.Context.Scale(1/longer)
	moreHits.Prompt = m.Mix.Prompt.Scale(stats.Most(longer/dearer, min(1, computed/prompt/(1-s[metrics.CacheHitShare]))))
	l[metrics.LongerAnswers] = term(m.Mix.Answer.Value, answer, m.Dearer(shorterAnswers), unknown)
	if stats.Known(longer) {
		l[metrics.LongerPrompts] = term(promptNow, prompt, m.Dearer(shorterPrompts), unknown)
		l[metrics.FewerHits] = term(s[metrics.CacheHitShare], 1-computed/prompt, m.Dearer(moreHits), unknown)
	}
	return l
}
