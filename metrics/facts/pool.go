package facts

import (
	"math"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/model"
)

// A pool works out the facts of one pool's books.
type pool struct {
	*books.Pool
	model   *model.Pool
	partner *pool // the other side of its pair

	byCaller   []metrics.Caller // from the log, if it can be believed
	named      []metrics.Caller // the same, unless a gateway has better names
	namedBy    *books.Log       // the first to show a culprit in this trouble
	logSeesAll bool
	usualShare map[string]map[string]float64 // of the engines' time, by log and caller
	totals     totals
	course
}

// A course is what a pool has been going through. A break in the record ends it.
type course struct {
	signs   metrics.Signs // as of the latest entry
	queue   queue
	endings endings
	retries retries
	cache   cache

	byEngine, byLog errorCount
	errorShare      float64 // if they show many calls to fail

	congestedAt, slowAt float64 // when that was last so
}

func newCourse() course { return course{congestedAt: math.Inf(-1), slowAt: math.Inf(-1)} }

// shows reports whether this round has a symptom. In trouble a plausible sign is enough.
func (p *pool) shows(s metrics.Symptom) bool {
	return p.signs[s] == stats.Proven || p.signs[s] == stats.Plausible && p.Books.Troubled()
}

func (p *pool) congested() bool {
	return p.shows(metrics.Backlog) || p.shows(metrics.Crowded) || p.shows(metrics.Evicting)
}

func (p *pool) step(now time.Time) metrics.Pool {
	if p.Broke {
		p.course = newCourse()
	}
	if p.byCaller, p.logSeesAll = nil, false; p.Believes(p.Log) {
		p.byCaller, p.logSeesAll = p.describeCallers(p.Log)
	}
	p.named = p.nameCallers()
	if p.Entered() {
		p.assess()
	}
	out := p.describe()
	out.Load, out.Gaps = p.load(&out), p.gaps()
	if out.Totals = p.count(&out, now); p.Front.Dead() { // callers still call, unseen
		out.Signals[metrics.CallRate] = metrics.Unknown()
	}
	return out
}

// assess runs the estimators on the latest entry. Each builds on those before it.
func (p *pool) assess() {
	now := p.Books.Now()
	p.measureQueue()
	p.judgeEndings()
	p.watchCache()
	p.countErrors()
	if p.congested() {
		p.congestedAt = now
	}
	if (p.congested() || p.Silent()) && !p.awaitsOtherSide() {
		p.LimitedAt = now
	}
	p.signs[metrics.Slow] = stats.Sign(p.model.Most(func(e *model.Engine) float64 { return float64(e.Slow()) }))
	if p.signs[metrics.Slow] == stats.Proven {
		p.slowAt = now
	}
	p.weighWitnesses()
	p.weighStorm()
}

// describe gives all but the load, the gaps and the totals, which follow from the rest.
func (p *pool) describe() metrics.Pool {
	b := &p.Books
	out := metrics.Pool{
		Name: p.Name, Side: p.Side, Proxy: p.Front.Product(), Judged: stats.Duration(b.Scale.Window),
		Signals: metrics.NoSignals(), GoodBatch: metrics.Unknown(), Retries: metrics.Retries{Ratio: metrics.Unknown(), Demand: metrics.Unknown()},
		Engines: make([]metrics.Engine, len(p.Servers)), Callers: p.named, Mismatch: p.Front.Mismatch,
	}
	if p.Other != nil {
		out.OtherSide = p.Other.Name
	}
	if p.Log != nil {
		out.Log, out.UnusedLogs = p.Log.Target, p.OtherLogs
	}
	for i, e := range p.model.Engines {
		out.Engines[i], out.Product = describeEngine(e, b.Scale), e.Source.Product
	}
	for d := range out.Quantiles {
		out.Quantiles[d] = p.Histograms[d].Quantiles()
	}
	s := &out.Signals
	if len(p.Usable) == 0 || b.Len() == 0 {
		p.describeProxyAlone(s)
		return out
	}

	shown := b.Last(b.Scale.Shown)
	out.Window, out.Signs = stats.Duration(shown[ledger.Seconds]).Round(time.Millisecond), p.signs
	out.NoFinishYet = b.Lifetime[ledger.Finishes] == 0
	setFlows(s, &shown, &b.Lifetime, b.Samples, p.Quirks)
	p.sumEngines(&out)
	s[metrics.QueueGrowth] = stats.Ratio(shown[ledger.Queued], shown[ledger.Seconds])
	s[metrics.FirstTokenP95], s[metrics.ServiceTime], s[metrics.CallerTimeout] = out.Quantiles[metrics.FirstTokenTime].P95, b.ServiceTime(), p.timeout()
	s[metrics.ProxyQueueDepth] = p.WaitingInProxy(s[metrics.QueueDepth] + s[metrics.BatchSize])
	p.describeCapacity(&out)
	p.describeCache(&out)
	p.describeCalls(&out, &shown)
	if p.errorShare > 0 {
		s[metrics.FailedShare], out.Errors = stats.Most(s[metrics.FailedShare], p.errorShare), true
	}
	p.describeWaste(s, &shown)
	if p.Stalled {
		p.carryForward(&out)
	}
	p.describePair(&out)
	s[metrics.TotalQueueDepth] = s[metrics.QueueDepth] + b.Samples*stats.Or(s[metrics.ProxyQueueDepth], 0)
	dropInfinite(s)
	out.Limit = p.limit(&out)
	p.describeQueue(&out)
	return out
}

func (p *pool) gaps() (gaps metrics.Gaps) {
	note := func(gap metrics.Gaps, applies bool) {
		if applies {
			gaps |= gap
		}
	}
	life := &p.Books.Lifetime
	note(metrics.NoCacheHits, !p.prefiller().cachesPrompts())
	note(metrics.NoHangUps, !stats.Known(life[ledger.Responses]) && !p.Books.Mixed)
	note(metrics.OnlyOneToken, p.Side == "" && life.Mean(ledger.OutputSize) == 1)
	note(metrics.OnlyFrontEnd, p.Servers[0].Latest.StandsIn)
	note(metrics.NoRoute, len(p.Front.Routes) == 0 && p.FacesCallers())
	note(metrics.LogStale, p.Log != nil && p.Stopped(p.Log))
	note(metrics.LogForeign, p.Log != nil && gaps&metrics.LogStale == 0 && p.byCaller == nil && !p.Believes(p.Log))
	note(metrics.LogPartial, p.byCaller != nil && !p.logSeesAll)
	return gaps
}
