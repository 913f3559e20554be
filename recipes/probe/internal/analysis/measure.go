package analysis

import (
	"stormtop/metrics"
	"stormtop/recipes/probe/internal/record"
)

// A measure is one number about a task. It is unknown where it does not apply.
type measure struct {
	key string
	of  func(attempts []record.Attempt) float64
}

// Keys of the measures, in JSON.
const (
	afterAbandonment   = "tokens_after_abandonment"
	afterClose         = "tokens_after_close"
	orphanTokens       = "orphan_tokens"
	hiddenTokens       = "hidden_tokens"
	closeToStop        = "close_to_stop_s"
	completed          = "completed_share"
	attemptsPerTask    = "attempts_per_task"
	requestsPerAttempt = "engine_requests_per_attempt"
)

var measures = []measure{
	{afterAbandonment, sumOf(func(a record.Attempt) float64 { return tokensAfter(a, a.Abandoned) })},
	{afterClose, sumOf(func(a record.Attempt) float64 { return tokensAfter(a, a.Closed) })},
	{orphanTokens, sumOf(orphans)},
	{hiddenTokens, meanOf(hidden)},
	{closeToStop, meanOf(timeToStop)},
	{completed, sumOf(func(a record.Attempt) float64 {
		if a.Won() {
			return 1
		}
		return 0
	})},
	{attemptsPerTask, sumOf(func(record.Attempt) float64 { return 1 })},
	{requestsPerAttempt, meanOf(func(a record.Attempt) float64 { return float64(a.Work.Requests) })},
}

func tokensAfter(a record.Attempt, moment record.Seconds) float64 {
	if moment == 0 {
		return metrics.Unknown()
	}
	return float64(a.Work.Total() - a.Work.TokensAt(moment))
}

// orphans counts the tokens that no client wanted: those after abandonment,
// all those of a failed attempt, and those of a gateway's repeats of a
// successful one, which are the total less the answer's own usage.
func orphans(a record.Attempt) float64 {
	switch {
	case a.Abandoned != 0:
		return tokensAfter(a, a.Abandoned)
	case !a.Won():
		return float64(a.Work.Total())
	case a.Work.Requests == 1:
		return 0
	case a.UsageTokens == 0:
		return metrics.Unknown()
	}
	return float64(max(a.Work.Total()-a.UsageTokens, 0))
}

// hidden counts the tokens generated before the one in the first visible chunk,
// or before the client left if it saw only reasoning. A gateway's buffering adds to it.
func hidden(a record.Attempt) float64 {
	switch {
	case a.Work.Requests != 1:
	case a.FirstVisible != 0:
		return float64(max(a.Work.TokensAt(a.FirstVisible)-1, 0))
	case a.Abandoned != 0 && a.Reasoning.Chunks > 0:
		return float64(a.Work.TokensAt(a.Abandoned))
	}
	return metrics.Unknown()
}

// timeToStop is the seconds from the close to the request's end, if it was still running then.
func timeToStop(a record.Attempt) float64 {
	if a.Closed == 0 || a.Work.Ended == 0 || a.Work.Finished > 0 && a.Work.Ended < a.Closed {
		return metrics.Unknown()
	}
	return float64(max(a.Work.Ended-a.Closed, 0))
}

func sumOf(value func(record.Attempt) float64) func([]record.Attempt) float64 {
	return func(attempts []record.Attempt) float64 {
		if total := totalOf(attempts, value); total.count > 0 {
			return total.sum
		}
		return metrics.Unknown()
	}
}

func meanOf(value func(record.Attempt) float64) func([]record.Attempt) float64 {
	return func(attempts []record.Attempt) float64 { return totalOf(attempts, value).mean() }
}

func totalOf(attempts []record.Attempt, value func(record.Attempt) float64) (t total) {
	for _, attempt := range attempts {
		t.add(value(attempt))
	}
	return t
}
