package metrics

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/metrics/internal/congestion"
	"stormtop/metrics/internal/ledger"
	"stormtop/metrics/internal/retry"
	"stormtop/metrics/internal/work"
)

// A pool is the state behind a Pool: its servers' books summed, and the
// estimators that need memory.
type pool struct {
	name      string
	servers   []*server
	usable    []*server // in this round
	front     front
	log       *accessLog // nil if there is none
	otherLogs []string   // which are not used
	hints     Hints
	books     ledger.Books
	pairing

	quirks      Quirks
	proxyQueue  float64      // in engine requests
	sharedSlots float64      // the highest ceiling of any one engine
	histograms  histogramSet // merged, over the shown window

	byCaller   []Caller // from the log, if it can be believed
	logSeesAll bool

	mix      work.Mix
	capacity stats.Estimate // calls a second
	profiler profiler
	course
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

// poolLines keeps every scrape of a usual horizon.
const poolLines = 400

func newPool(name string, interval float64) *pool {
	unpaired := pairing{limitedAt: math.Inf(-1)}
	return &pool{name: name, pairing: unpaired, front: newFront(), books: ledger.NewBooks(interval), mix: work.NewMix(), capacity: stats.Absent(), course: newCourse()}
}

// step enters what the servers reported in this round, and describes the pool.
func (p *pool) step(interval float64, hints Hints) Pool {
	p.hints, p.usable = hints, p.usable[:0]
	for _, s := range p.servers {
		if s.usable() {
			p.usable = append(p.usable, s)
		}
	}
	entered := p.enter(interval)
	p.mergeHistograms()

	out := Pool{Name: p.name, Side: p.side, Proxy: p.front.product(), Signals: NoSignals(), Engines: make([]Engine, len(p.servers))}
	if p.other != nil {
		out.OtherSide = p.other.name
	}
	unansweredSince, stalled := p.unansweredHere(), true
	for i, s := range p.servers {
		out.Engines[i], out.Product = s.describe(p.books.Scale, unansweredSince), s.source.Product
		stalled = stalled && (!s.usable() || out.Engines[i].Silence.Stalled())
	}
	if p.byCaller, p.logSeesAll = nil, false; p.logged() {
		p.byCaller, p.logSeesAll = p.log.describe(p.books.Scale.Shown)
	}
	if entered {
		if !stalled {
			p.checkCoverage()
		}
		p.assess()
	}
	p.describe(&out, stalled)
	return out
}

// enter adds the round to the pool's books, and reports whether it brought anything new.
func (p *pool) enter(interval float64) bool {
	b := &p.books
	entry, now, continues := p.sumServers()
	gap := now - b.Now()
	if b.Scale.Breaks(gap) || Known(now) && !continues {
		b.Clear()
		p.course = newCourse()
	}
	if !Known(now) || gap <= 0 {
		return false
	}
	for _, s := range p.servers {
		s.leftOut = !s.usable()
	}

	recent := b.Last(2 * b.Scale.Window)
	b.Samples, b.Mixed = ledger.SamplesPerCall(&recent, &b.Lifetime), p.quirks&AbortsInHistograms != 0
	proxyQueue := b.Samples * stats.Or(p.front.waiting((entry[ledger.Waiting]+entry[ledger.Running])/b.Samples+p.heldByOtherSide(), p.callers.Crowded), 0)
	if b.Len() == 0 {
		b.FirstSeen, p.proxyQueue, gap = b.Lifetime, proxyQueue, 0
	}
	entry[ledger.Seconds], entry[ledger.Queued] = gap, entry[ledger.Waiting]+proxyQueue
	entry[ledger.Offered] = entry[ledger.Arrived] + proxyQueue - p.proxyQueue
	entry[ledger.Served] = b.Total(ledger.Offered) + entry[ledger.Offered] - entry[ledger.Queued] - b.Total(ledger.Served)
	p.proxyQueue = proxyQueue

	b.Scale = ledger.NewScale(interval, b.ServiceTime(), recent.Rate(ledger.Arrived), p.callLife())
	b.Add(now, &entry, b.Scale.Horizon, poolLines)
	return true
}

// sumServers adds up the servers' entries and totals. now is when the latest
// reported, and continues is whether any one's ledger reaches back before this round.
func (p *pool) sumServers() (entry ledger.Row, now float64, continues bool) {
	p.books.Lifetime, p.quirks, now = ledger.Row{}, 0, Unknown()
	for _, s := range p.usable {
		p.quirks, continues = p.quirks|s.latest.Quirks, continues || s.ledger.Len() > 1
		for c, value := range s.entry {
			p.books.Lifetime[c] += s.lifetime[c]
			// What a server did while the pool went on without it would be a spike.
			if s.reported && !s.leftOut || ledger.Column(c).IsLevel() || !Known(value) {
				entry[c] += value
			}
		}
		if s.reported {
			now = stats.Most(now, s.ledger.Now())
		}
	}
	for _, s := range p.servers {
		s.reported = false
	}
	return entry, now, continues
}

func (p *pool) mergeHistograms() {
	for d := range p.histograms {
		merged := &p.histograms[d]
		*merged = Histogram{Counts: merged.Counts[:0]}
		for _, s := range p.usable {
			s.recent.mergeInto(merged, Distribution(d))
		}
	}
}

// sum adds up something about the usable servers.
func (p *pool) sum(of func(*server) float64) (total float64) {
	for _, s := range p.usable {
		total += of(s)
	}
	return total
}

// most is the largest known value of something about the usable servers.
func (p *pool) most(of func(*server) float64) float64 {
	largest := Unknown()
	for _, s := range p.usable {
		largest = stats.Most(largest, of(s))
	}
	return largest
}
