package facts

import (
	"maps"
	"math"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/congestion"
	"stormtop/metrics/internal/retry"
	"stormtop/metrics/model"
)

// A pool is the estimators that read one pool's books.
type pool struct {
	*books.Pool
	partner *pool // the other side of its pair
	engines map[*books.Server]*engine
	live    []*engine // the usable ones

	sharedSlots float64          // the highest ceiling of any one engine
	byCaller    []metrics.Caller // from the log, if it can be believed
	logSeesAll  bool

	mix      model.Mix
	capacity stats.Estimate // calls a second
	profiler profiler
	course
}

type engine struct {
	*books.Server
	model model.Engine
}

// A course is what a pool has been going through. A break in the record ends it.
type course struct {
	queue       congestion.Queue
	callers     congestion.Callers
	retries     retry.Evidence
	loop        retry.Loop
	resent      float64 // share of starts, by the prefix cache
	congestedAt float64
	slowAt      float64 // when an engine was last slow
}

func newCourse() course { return course{congestedAt: math.Inf(-1), slowAt: math.Inf(-1)} }

func (p *pool) step() metrics.Pool {
	if p.Broke {
		p.course = newCourse()
	}
	out := metrics.Pool{Name: p.Name, Side: p.Side, Proxy: p.Front.Product(), Signals: metrics.NoSignals(), Engines: make([]metrics.Engine, len(p.Servers))}
	if p.Other != nil {
		out.OtherSide = p.Other.Name
	}
	maps.DeleteFunc(p.engines, func(s *books.Server, _ *engine) bool { return s.Pool != p.Pool || s.Gone })
	p.live = p.live[:0]
	for i, s := range p.Servers {
		e := p.engines[s]
		if e == nil || s.Reported && s.New {
			e = &engine{s, model.NewEngine(&s.Lifetime)}
			p.engines[s] = e
		}
		if s.Reported {
			p.learnLengths(&s.Previous, &s.Latest)
			e.model.Observe(&s.Entry, &s.Before, isFull(&s.Previous) && isFull(&s.Latest), traitsOf(&s.Latest, p.Hints), s.Scale, s.Ledger.Now())
		}
		if s.Usable() {
			p.live = append(p.live, e)
		}
		out.Engines[i], out.Product = e.describe(p.Books.Scale), s.Source.Product
	}
	if p.byCaller, p.logSeesAll = nil, false; p.Logged() {
		p.byCaller, p.logSeesAll = describeCallers(p.Log, p.Books.Scale.Shown)
	}
	if p.Entered {
		p.assess()
	}
	p.describe(&out, p.Stalled)
	p.Crowded, p.Aftermath, p.CallLife = p.callers.Crowded, p.aftermath(), p.callLife()
	return out
}

// prefiller is the pool whose prefix cache can show a resend. To the decode side, every prompt is cached.
func (p *pool) prefiller() *pool {
	if p.Side == metrics.DecodeSide && p.Other != nil && len(p.Other.Usable) > 0 {
		return p.partner
	}
	return p
}

// sum adds up something about the usable servers.
func (p *pool) sum(of func(*engine) float64) (total float64) {
	for _, s := range p.live {
		total += of(s)
	}
	return total
}

// most is the largest known value of something about the usable servers.
func (p *pool) most(of func(*engine) float64) float64 {
	largest := metrics.Unknown()
	for _, s := range p.live {
		largest = stats.Most(largest, of(s))
	}
	return largest
}
