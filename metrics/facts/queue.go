package facts

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

// A queue is the requests that a pool holds beyond those it has use for. Under a batch limit
// they wait. Without one they join the batch and slow every step, which delays callers just as much.
type queue struct {
	excess   float64 // waiting, and running beyond the knee
	since    float64 // when there was last none
	standing float64 // seconds
	settled  bool

	// A batch job brings its whole backlog at once, where an overload builds one.
	stepAt, step float64 // when that was, and the excess that it left; zero if this backlog came by none
	lowest       float64 // the fewest held since
}

func (p *pool) held(at float64) float64 {
	return p.Books.At(ledger.Queued, at) + p.Books.At(ledger.Running, at)
}

// usual reports whether the pool holds no more than it does when calm.
func (p *pool) usual() bool { return p.held(p.Books.Now()) <= p.Books.Calm.Held() }

func (p *pool) measureQueue() {
	b, q, now := &p.Books, &p.queue, p.Books.Now()
	batch, stood := stats.Least(b.Level(ledger.Running), p.model.Sum((*model.Engine).Knee)), q.excess > 0
	q.excess = b.Level(ledger.Queued) + stats.Or(b.Level(ledger.Running)-batch, 0)
	if !stood || !(q.excess > 0) {
		q.since, q.step = now, 0
	}
	// Between a log's lines a surge looks the same, but only a job's backlog never rises again.
	moment, held := 2*b.Scale.Interval, p.held(now)
	coarse := moment > b.Scale.Half()
	q.lowest = min(q.lowest, held)
	if (!coarse || !stats.Known(p.Entry[ledger.Starts]) && moment < 3*tuning.ShortestWindow) && held-p.held(now-moment) >= max(tuning.DeepQueue(batch), held/2) {
		q.stepAt, q.step, q.lowest = now, q.excess, held
	} else if q.excess > 2*q.step || coarse && held-q.lowest > math.Sqrt(held) {
		q.step = 0
	}
	q.standing = now - q.since

	// A burst that is gone within a service time is no backlog.
	rise := p.held(now) - p.held(now-b.Scale.Service)
	p.signs[metrics.Backlog] = stats.Estimate{Value: q.excess, Low: q.excess - max(0, rise)/2, High: q.excess}.Above(tuning.DeepQueue(batch))
	p.signs[metrics.Backlog] = max(p.signs[metrics.Backlog], p.outrun())
	p.signs[metrics.Hopeless] = stats.Exactly(q.excess / b.Samples).Over(p.model.Capacity).Above(stats.Most(p.timeout(), max(tuning.LongWait, b.Scale.Settling)))
	attempts := p.attempts()
	p.signs[metrics.Overrun] = stats.SignOf(attempts.Exceeds(p.model.Capacity), false).Unless(p.model.Capacity.Exceeds(attempts))
	p.findTrend()
}

// outrun is the sign of a backlog of work. With long answers and room in the batch, that builds for minutes before
// the batch is too large. A rise in calls that fits would level off, and this one has twice running not done so.
func (p *pool) outrun() stats.Sign {
	b, now := &p.Books, p.Books.Now()
	half := stats.Clamp(stats.Or(now-b.When(ledger.Offered, b.Level(ledger.Offered)-tuning.Window/2), b.Scale.Half()), b.Scale.Service, max(b.Scale.Service, b.Scale.Half()))
	span := b.Last(2 * half)
	attempts, capacity := stats.Count(span.Count(ledger.Offered)/b.Samples).Scale(1/span[ledger.Seconds]), p.model.Capacity
	grew := func(end float64) bool {
		came := b.Change(ledger.Offered, end-half, end)
		return stats.Count(came).Exceeds(stats.Count(max(0, came-p.held(end)+p.held(end-half))))
	}
	deep := b.Learnt() && capacity.Known() && p.held(now)-b.Calm.Held() >= tuning.DeepQueue(b.Calm.Held())
	// While the batch grows, the longest answers have not ended, so capacity reads high. A third rise makes up for that.
	tooMany := attempts.Low > capacity.Value || b.Troubled() && attempts.Value > capacity.Value || attempts.Value > tuning.Busy*capacity.Value && grew(now-2*half)
	return stats.SignOf(deep && tooMany && p.queue.step == 0 && grew(now) && grew(now-half), deep && !capacity.Exceeds(attempts))
}

// findTrend compares what came with what left, over the shortest span that shows a difference.
func (p *pool) findTrend() {
	var grows, falls, falling, flat, flattish, lookedEnough bool
	b, q, sc := &p.Books, &p.queue, p.Books.Scale
	q.settled = false
	for _, seconds := range [...]float64{min(max(sc.Service, 3*sc.Interval), sc.Window), sc.Half(), sc.Window, 2 * sc.Window} {
		if !b.Troubled() && !(q.excess > 0) || grows || falls || flat {
			break
		}
		if q.step > 0 {
			seconds = min(seconds, b.Now()-q.stepAt)
		}
		span := b.Last(seconds)
		change := span[ledger.Queued] + span[ledger.Running]
		came := stats.Or(span.Count(ledger.Offered), span.Rate(ledger.RunningArea)*span[ledger.Seconds]/sc.Service+max(0, change))
		in, out := stats.Count(came), stats.Count(max(0, came-change))
		if seconds <= sc.Half() {
			// Where requests are not counted, a deep queue may fall because its callers leave.
			falling = change < 0 && (stats.Known(span[ledger.Offered]) || q.excess < tuning.DeepQueue(b.Level(ledger.Running)))
		}
		// Independent callers move the level by about the square root of their number. One that was growing may pause by chance.
		paused := seconds < sc.Half() && q.excess <= 0 && q.step == 0 && p.shows(metrics.Backlog) && p.signs[metrics.Growing] == stats.Proven
		if !lookedEnough && !paused && (came >= tuning.Few && seconds >= 3*sc.Interval || span[ledger.Seconds] >= 0.99*sc.Window) {
			looks := span[ledger.Seconds] / sc.Interval / (tuning.Few / 2) // and a few looks can miss that
			swing := b.Swing(seconds) / math.Sqrt(span[ledger.Offered]) / min(1, looks)
			if !stats.Known(span[ledger.Offered]) && seconds >= sc.Window { // they are then at least a few, and one that was growing must stop for long
				swing = b.Swing(2*seconds) / math.Sqrt(tuning.Few+q.excess) / min(1, 2*looks)
			}
			q.settled, lookedEnough = true, looks > 0.95
			flat, flattish = swing <= 1.0/tuning.Z, flattish || swing <= 1/(tuning.Z*tuning.Release)
		}
		if seconds >= sc.Half() {
			grows, falls = in.Exceeds(out) && !falling && !flat, out.Exceeds(in) && falling
			// Callers who leave at their timeout make a queue waver, where a burst that only falls is being served.
			if !stats.Known(span[ledger.Offered]) && (q.step > 0 || q.since <= b.Start()) && span[ledger.Seconds] > 1.9*sc.Window && -change > math.Sqrt(q.excess) && b.Swing(seconds) <= -change {
				falls, falling = true, true
			}
		}
	}
	if q.step > 0 { // the job is still calling, as a single burst would not be, and other traffic blurs its ceiling
		since := b.Between(q.stepAt, b.Now())
		calling := !stats.Known(since[ledger.Offered]) || stats.Count(since.Count(ledger.Offered)).Exceeds(stats.Exactly(stats.Or(b.Calm.Rate(ledger.Arrived), 0)*since[ledger.Seconds]))
		q.settled = since[ledger.Seconds] >= sc.Window || since[ledger.Seconds] >= sc.Half() && calling
		grows, flat = false, flat || calling && q.settled && !falls
		q.settled = q.settled && (!falls || stats.Known(since[ledger.Offered]))
	} else if b.Learnt() { // a queue that we saw build needs no more watching
		q.settled = true
	}
	p.signs[metrics.Growing] = stats.SignOf(grows, false).Unless(!grows)
	p.signs[metrics.Draining] = stats.SignOf(falls, falling).Unless(grows || flat)
	p.signs[metrics.Pinned] = stats.SignOf(flat, flattish).Unless(grows && !flattish)
}

// describeQueue says where the queue is, what it waits for, and how soon it will be too long.
func (p *pool) describeQueue(out *metrics.Pool) {
	s, q, sc := &out.Signals, &out.Queue, p.Books.Scale
	depth, batch := s[metrics.TotalQueueDepth], s[metrics.BatchSize]
	*q = metrics.Queue{Standing: stats.Duration(p.queue.standing), Settled: p.queue.settled, Growth: s[metrics.QueueGrowth], Usual: p.usual()}
	if standing := p.queue.standing + sc.Interval; standing < out.Window.Seconds() {
		q.Growth = depth / standing
	}
	// First come, first served: Q* = μ × (T − S), where μ is capacity, T the timeout, and S = batch / μ the time in a full batch.
	q.Tipping = max(0, s[metrics.Capacity]*s[metrics.SamplesPerCall]*s[metrics.CallerTimeout]-out.GoodBatch)
	left := stats.Ratio(q.Tipping-depth, q.Growth)
	soon := left > 0 && left <= 3*sc.Window
	out.Signs[metrics.Tipping] = stats.SignOf(p.shows(metrics.Growing) && p.shows(metrics.Overrun), true).Unless(!soon)

	stood := p.shows(metrics.Backlog) || p.queue.standing >= sc.Half()
	out.Signs[metrics.KVShort] = stats.SignOf(out.Limit == metrics.KVLimit && stood, out.Limit == metrics.KVLimit)
	if inProxy := s[metrics.ProxyQueueDepth] * s[metrics.SamplesPerCall]; p.shows(metrics.Backlog) && inProxy > s[metrics.QueueDepth]/2 {
		out.Signs[metrics.ProxyQueue] = stats.Exactly(inProxy).Above(batch)
	}
	busy, free := out.Extremes()
	room := free.Waiting == 0 && (free.Running < busy.Running || free.KVUsage < busy.KVUsage/2)
	deep := stats.Exactly(busy.Waiting + 0.5).Above(tuning.DeepQueue(busy.Running))
	out.Signs[metrics.Uneven] = min(deep, stats.SignOf(room, free.Waiting < busy.Waiting*tuning.Release))
	// A whole request and a tenth of the batch, since the two gauges lag differently.
	if out.Window >= out.Judged/2 {
		out.Signs[metrics.Orphaned] = stats.Exactly(s[metrics.Orphans]).Above(max(0.9, batch/10))
	}
}
