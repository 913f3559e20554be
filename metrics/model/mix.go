package model

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics/internal/ledger"
)

// A Mix is what a first try asks of an engine, on average.
//
// Trouble hides it: while callers leave, the survivors are short, and a resent
// prompt is cheap. So it is remembered from calm, and the present replaces it
// only where the two plainly differ. A censored present can show that requests
// have grown, but never that they have shrunk.
type Mix struct {
	Answer  stats.Estimate // tokens, when not cut short
	Prompt  stats.Estimate // tokens to compute
	Context stats.Estimate // share of the KV cache that a request holds
}

// spreads are the relative standard deviations of lengths.
type spreads struct{ Answer, Prompt float64 }

var noMix = Mix{stats.Absent(), stats.Absent(), stats.Absent()}

// update brings the mix up to date. In trouble callers may resend, and if they time out it is censored.
func (m *Mix) update(b *ledger.Books, spread spreads) {
	window, repeated := b.Last(b.Scale.Window), b.Troubled()
	censored := repeated && window.Any(ledger.Abandoned) > tuning.Strays
	since := b.Now() - b.CalmSince // an earlier trouble is no part of the present
	seen := b.Last(min(3*b.Scale.Settling, since))
	usual := mixOf(&b.Calm, spread, 0)
	if !b.Learnt() {
		usual = lifetimeMix(b, &seen, spread)
	}
	if !censored || !b.Learnt() {
		*m = usual
	}
	// The long span is the sharper, and the short one notices a change sooner.
	for _, span := range [...]ledger.Row{seen, b.Last(min(b.Scale.Half(), since))} {
		present := mixOf(&span, spread, b.Level(ledger.Running))
		if censored {
			present.Answer.Value = max(present.Answer.Low, span.Mean(ledger.OutputSize))
		} else {
			follow(&m.Context, present.Context, repeated) // a resend shares its first try's blocks
		}
		follow(&m.Answer, present.Answer, censored)
		// A cache that comes back undoes what its loss added, and no more.
		if missed := 1 - span.Per(ledger.CachedTokens, ledger.PromptTokens); !censored && m.Prompt.Exceeds(present.Prompt) && tuning.Delayed*missed < 1-seen.Per(ledger.CachedTokens, ledger.PromptTokens) {
			m.Prompt = usual.Prompt
		}
		follow(&m.Prompt, present.Prompt, repeated)
	}
}

func follow(kept *stats.Estimate, present stats.Estimate, onlyUp bool) {
	if present.Exceeds(*kept) || !onlyUp && (kept.Exceeds(present) || !kept.Known()) {
		*kept = present
	}
}

// mixOf reads a mix from a span. The finishers' mean leaves out the answers that
// were cut or still run, which are the long ones, and tokens per finish charges
// those to the finishers, so the truth lies between the two. Answers in progress
// at the span's edges, of which there are up to running, blur both.
func mixOf(span *ledger.Row, spread spreads, running float64) Mix {
	m, finishes := noMix, span.Count(ledger.Finishes)
	if finishes >= tuning.Few/2 {
		longest := span.Per(ledger.OutputTokens, ledger.Finishes)
		shortest := stats.Or(span.Mean(ledger.OutputSize), longest)
		m.Answer = stats.Estimate{Value: math.Sqrt(shortest * longest), Low: min(shortest, longest), High: max(shortest, longest)}.
			Widen(math.Hypot(spread.Answer/math.Sqrt(finishes), spread.Answer*running/(2*tuning.Z*span.Ended())))
	}
	if started := span.Started(); started >= tuning.Few/2 {
		m.Prompt = stats.Around(span.PromptCost(), spread.Prompt/math.Sqrt(started))
		m.Context = stats.Around(span.Per(ledger.Context, ledger.OutputTokens), spread.Prompt/math.Sqrt(started))
	}
	return m
}

// lifetimeMix is for a late start, when the engines' totals already hold the incident.
func lifetimeMix(b *ledger.Books, seen *ledger.Row, spread spreads) Mix {
	life := &b.Lifetime
	m := mixOf(life, spread, 0)
	m.Context = stats.Around(seen.Per(ledger.Context, ledger.OutputTokens), tuning.ModelError)
	if computed := life.Mean(ledger.ComputedSize); !b.Mixed && computed > m.Prompt.Value {
		m.Prompt = m.Prompt.Scale(computed / m.Prompt.Value) // fewer of the finishers are resends
	}
	// The traffic of a lifetime need not be today's.
	m.Answer = m.Answer.Widen(tuning.StepNoise)
	return m
}
