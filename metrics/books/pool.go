package books

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Pool is the books of the servers of one model, summed, with those of the proxy in front.
type Pool struct {
	Name      string
	Servers   []*Server
	Usable    []*Server // in this round
	Front     Front
	Log       *Log     // nil if there is none
	OtherLogs []string // which are not used
	Hints     metrics.Hints
	Books     ledger.Books
	pairing

	Quirks     metrics.Quirks
	ProxyQueue float64      // in engine requests
	Histograms histogramSet // merged, over the shown window

	Entered bool // this round brought something new
	Broke   bool // the record began again in this round
	Stalled bool // every usable server is

	// What the estimators made of the last round.
	Crowded, Aftermath bool
	CallLife           float64
}

// poolLines keeps every scrape of a usual horizon.
const poolLines = 400

func newPool(name string, interval float64) *Pool {
	unpaired := pairing{LimitedAt: math.Inf(-1)}
	return &Pool{Name: name, pairing: unpaired, Front: newFront(), Books: ledger.NewBooks(interval)}
}

// close enters what the servers reported in this round.
func (p *Pool) close(interval float64, hints metrics.Hints) {
	p.Hints, p.Usable = hints, p.Usable[:0]
	for _, s := range p.Servers {
		if s.Usable() {
			p.Usable = append(p.Usable, s)
		}
	}
	p.Entered = p.enter(interval)
	p.mergeHistograms()

	unansweredSince := p.unansweredHere()
	p.Stalled = true
	for _, s := range p.Usable {
		s.Silence = s.silence(p.Books.Scale, unansweredSince)
		p.Stalled = p.Stalled && s.Silence.Stalled()
	}
	if p.Entered && !p.Stalled {
		p.checkCoverage()
	}
}

// enter adds the round to the pool's books, and reports whether it brought anything new.
func (p *Pool) enter(interval float64) bool {
	b := &p.Books
	entry, now, continues := p.sumServers()
	gap := now - b.Now()
	if p.Broke = b.Scale.Breaks(gap) || stats.Known(now) && !continues; p.Broke {
		b.Clear()
		p.Crowded, p.Aftermath = false, false
	}
	if !stats.Known(now) || gap <= 0 {
		return false
	}
	for _, s := range p.Servers {
		s.leftOut = !s.Usable()
	}

	recent := b.Last(2 * b.Scale.Window)
	b.Samples, b.Mixed = ledger.SamplesPerCall(&recent, &b.Lifetime), p.Quirks&metrics.AbortsInHistograms != 0
	proxyQueue := b.Samples * stats.Or(p.Front.Waiting((entry[ledger.Waiting]+entry[ledger.Running])/b.Samples+p.HeldByOtherSide(), p.Crowded), 0)
	if b.Len() == 0 {
		b.FirstSeen, p.ProxyQueue, gap = b.Lifetime, proxyQueue, 0
	}
	entry[ledger.Seconds], entry[ledger.Queued] = gap, entry[ledger.Waiting]+proxyQueue
	entry[ledger.Offered] = entry[ledger.Arrived] + proxyQueue - p.ProxyQueue
	entry[ledger.Served] = b.Total(ledger.Offered) + entry[ledger.Offered] - entry[ledger.Queued] - b.Total(ledger.Served)
	p.ProxyQueue = proxyQueue

	b.Scale = ledger.NewScale(interval, b.ServiceTime(), recent.Rate(ledger.Arrived), p.CallLife)
	b.Add(now, &entry, b.Scale.Horizon, poolLines)
	return true
}

// sumServers adds up the servers' entries and totals. now is when the latest
// reported, and continues is whether any one's ledger reaches back before this round.
func (p *Pool) sumServers() (entry ledger.Row, now float64, continues bool) {
	p.Books.Lifetime, p.Quirks, now = ledger.Row{}, 0, metrics.Unknown()
	for _, s := range p.Usable {
		p.Quirks, continues = p.Quirks|s.Latest.Quirks, continues || s.Ledger.Len() > 1
		for c, value := range s.Entry {
			p.Books.Lifetime[c] += s.Lifetime[c]
			// What a server did while the pool went on without it would be a spike.
			if s.Reported && !s.leftOut || ledger.Column(c).IsLevel() || !stats.Known(value) {
				entry[c] += value
			}
		}
		if s.Reported {
			now = stats.Most(now, s.Ledger.Now())
		}
	}
	return entry, now, continues
}

func (p *Pool) mergeHistograms() {
	for d := range p.Histograms {
		merged := &p.Histograms[d]
		*merged = metrics.Histogram{Counts: merged.Counts[:0]}
		for _, s := range p.Usable {
			s.MergeInto(merged, metrics.Distribution(d))
		}
	}
}
