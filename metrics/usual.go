package metrics

import "math"

// Usual is how a pool behaved while it was calm. It is unknown after a late start.
type Usual struct {
	Calls        float64 // a second
	AnswerLength float64 // tokens
	PromptLength float64 // tokens
}

// A baseline sums the ledger over calm periods, and is frozen during trouble.
type baseline struct {
	calm    row
	seconds float64

	// The requests that started as the trouble began. They show the new mix of
	// prompts, yet they arrived before any caller could have timed out.
	onset      row
	troubledAt float64
}

const (
	// The baseline fades over this many requests, to follow the day's traffic.
	baselineMemory = 1000
	// Fewer requests than this say nothing about a mean.
	fewRequests = 20
)

func newBaseline() baseline { return baseline{onset: unknownRow(), troubledAt: Unknown()} }

func (b *baseline) observe(l *ledger, change *row, seconds float64, q Queue, sc scale) {
	if q.Aftermath {
		b.troubledAt = firstKnown(b.troubledAt, l.now())
		if b.learnt() && l.now()-b.troubledAt <= sc.service {
			b.onset = l.last(max(2*sc.service, sc.interval)).changes()
		}
		return
	}
	b.troubledAt, b.onset = Unknown(), unknownRow()
	keep := math.Exp(-max(0, firstKnown(change[Starts], change[Finishes], 0)) / baselineMemory)
	b.seconds = b.seconds*keep + seconds
	for column, increase := range change {
		b.calm[column] = b.calm[column]*keep + firstKnown(increase, 0)
	}
}

func (b *baseline) learnt() bool { return b.calm[Finishes] >= fewRequests }

func (b *baseline) abandonShare() float64 {
	return ratio(max(0, b.calm[abandoned]), b.calm[abandoned]+b.calm[Finishes])
}

func (b *baseline) usual(n float64) Usual {
	if !b.learnt() {
		return Usual{Unknown(), Unknown(), Unknown()}
	}
	return Usual{
		Calls:        ratio(b.calm[arrived], n*b.seconds),
		AnswerLength: answerLength(&b.calm),
		PromptLength: ratio(b.calm[PromptTokens], b.calm[Starts]),
	}
}

// answerLength is the mean output of a complete answer, where few are cut
// short. Those few tend to be the longest, so their tokens are charged to the rest.
func answerLength(r *row) float64 {
	if r[abandoned] > 0.01*r[Finishes] {
		return most(r.mean(OutputSize), ratio(r[OutputTokens], r[Finishes]))
	}
	return firstKnown(r.mean(OutputSize), ratio(r[OutputTokens], r[Finishes]))
}

// serviceTime is the mean seconds in the batch, or failing that Little's law on the batch.
func serviceTime(r *row) float64 {
	if seconds := r.mean(RequestTime) - r.mean(QueueTime); seconds > 0 {
		return seconds
	}
	if seconds := ratio(r[runningArea], r[Finishes]); seconds > 0 {
		return seconds
	}
	return Unknown()
}
