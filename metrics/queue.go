package metrics

import (
	"math"
	"time"
)

// Queue is the state of a pool's queue, the proxy's part included, judged against sampling error.
type Queue struct {
	Standing  time.Duration // since it was last empty
	Backlog   bool          // deeper than chance makes it on a node that keeps up
	Trend     Trend
	Abandoned bool // more callers leave than usual while it stands
	Aftermath bool // it is congested, or was so lately that the window still shows it
}

// Congested reports whether the pool is failing to keep up.
func (q Queue) Congested() bool { return q.Backlog || q.Abandoned }

// A Trend is where a standing queue is going.
type Trend uint8

// The trends.
const (
	Unsettled Trend = iota // too little seen
	Wandering              // no more change than chance
	Growing
	Draining
	Pinned // far steadier than independent callers allow: a closed loop, or a cap upstream
)

// DeepQueue is the depth at which the queue of a batch of the given size is a
// backlog. By Little's law a queue one batch deep doubles latency, so less is
// never a backlog. Beyond that it must be improbable on a node that keeps up:
// at 90% load, chance reaches 30 under 1% of the time, whatever the batch. A
// small batch cannot wait for that, so three batches are enough, down to the
// 10 that is as rare at 75% load.
func DeepQueue(batch float64) float64 { return max(batch, clamp(3*batch, 10, 30)) }

// A queueJudge holds the hysteresis behind Queue.
type queueJudge struct {
	Queue
	since       float64 // when it was first seen standing
	congestedAt float64
}

func newQueueJudge() queueJudge { return queueJudge{since: Unknown(), congestedAt: math.Inf(-1)} }

func (q *queueJudge) judge(l *ledger, sc scale, usualAbandonShare float64) {
	now, depth, batch := l.now(), l.level(queued), l.level(Running)
	if depth > 0 {
		q.since = firstKnown(q.since, now)
	} else {
		q.since = Unknown()
	}
	standing := firstKnown(now-q.since, 0)
	q.Standing, q.Trend = duration(standing), q.trend(l, sc)

	switch deep := DeepQueue(batch); {
	case !q.Backlog:
		// Depth and duration trade off: a small batch need not wait for a queue three batches deep.
		q.Backlog = depth >= 2*deep ||
			depth >= deep && standing >= min(sc.service, now-l.start()) ||
			depth >= max(2*batch, 10) && standing >= sc.window
	case q.Trend == Draining:
		q.Backlog = depth >= deep/8
	default:
		q.Backlog = depth >= deep/2
	}

	// A tenth of callers leaving is an outage for them; half of that keeps the state.
	share := 0.1
	if q.Abandoned {
		share /= 2
	}
	recent := l.last(sc.part(0.5))
	waited := recent.rate(waitingArea) >= max(1, batch/10) || q.Backlog
	q.Abandoned = depth > 0 && waited && abandonsMoreThan(recent, usualAbandonShare, share)

	if q.Congested() {
		q.congestedAt = now
	}
	q.Aftermath = now-q.congestedAt <= 1.25*sc.window
}

// abandonsMoreThan reports whether the share of departures that were abandoned
// exceeds the usual one by the margin, and by more than chance.
func abandonsMoreThan(s span, usual, margin float64) bool {
	left := s.count(abandoned)
	// Without HTTP series, a preempted request looks like one that left.
	if !Known(s.count(Responses)) {
		left -= firstKnown(s.count(Preemptions), 0)
	}
	departed := s.count(abandoned) + s.count(Finishes)
	expected := firstKnown(usual, 0) * departed
	return left-expected >= max(margin*departed, 3*countError(expected))
}

// trend compares the queue's change with a random walk. Each arrival adds 1 to
// its variance and each departure about a half, since a full batch finishes
// requests more evenly than chance.
func (q *queueJudge) trend(l *ledger, sc scale) Trend {
	const enoughToJudge = 25 // requests
	settled, falling := false, false
	for _, share := range [...]float64{0.5, 0.75, 1, 2} {
		s := l.last(sc.part(share))
		change, came := s.change(queued), s.count(offered)
		noise := countError(firstKnown(came+max(0, came-change)/2, l.level(Running)*s.seconds/sc.service))
		enough := came >= enoughToJudge || s.seconds >= sc.window*0.99
		settled, falling = settled || enough, falling || change < -noise

		switch {
		case change >= 2.5*noise && !falling:
			return Growing
		case change <= -2.5*noise, change < 0 && q.Trend == Draining && share == 1:
			return Draining
		case enough && came > 0 && l.spread(s.seconds, queued, Running) <= countError(came)/2:
			return Pinned
		}
	}
	switch latest := l.last(sc.interval); {
	case q.Trend == Pinned && latest.change(queued) < 0 && latest.count(offered) < -latest.change(queued):
		return Draining // a batch job is ending
	case settled:
		return Wandering
	}
	return Unsettled
}
