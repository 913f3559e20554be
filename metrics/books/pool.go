package books

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/internal/ledger"
)

// A Pool is the books of the servers of one model, summed, with those of the proxy in front.
type Pool struct {
	Name       string
	Servers    []*Server
	Usable     []*Server // in this round
	Front      Front
	Log        *Log     // nil if there is none
	GatewayLog *Log     // likewise
	OtherLogs  []string // which are not used
	Hints      metrics.Hints
	inferred   metrics.Hints // the part of Hints that the user did not give
	Books      ledger.Books
	pairing

	Quirks     metrics.Quirks
	proxyQueue float64      // in engine requests
	Histograms histogramSet // merged, over the shown window

	Entry   ledger.Row // what this round added; blank if it brought nothing new
	Broke   bool       // the record began again in this round
	Stalled bool       // every usable server is
}

// poolLines keeps every scrape of a usual horizon.
const poolLines = 400

func newPool(name string, interval float64) *Pool {
	unpaired := pairing{LimitedAt: math.Inf(-1)}
	return &Pool{Name: name, pairing: unpaired, Front: newFront(), Books: ledger.NewBooks(interval)}
}

// close enters what the servers reported in this round.
func (p *Pool) close(interval float64, hints metrics.Hints) {
	p.inferTimeout()
	p.Hints, p.Usable = hints.Over(p.inferred), p.Usable[:0]
	for _, s := range p.Servers {
		if s.Usable() {
			p.Usable = append(p.Usable, s)
		}
	}
	p.Entry = ledger.Blank()
	p.enter(interval)
	p.mergeHistograms()

	unansweredSince := p.unansweredHere()
	p.Stalled = true
	for _, s := range p.Usable {
		s.Silence = s.silence(p.Books.Scale, unansweredSince)
		p.Stalled = p.Stalled && s.Silence.Stalled()
	}
	if p.Entered() && !p.Stalled {
		p.checkCoverage()
	}
	if !(p.Books.Level(ledger.Waiting) > stats.Or(p.Awaiting(), 0)+tuning.Strays) || p.Books.Len() < 2 {
		p.OwnQueueSince = p.Books.Now()
	}
}

// Entered reports whether this round brought anything new.
func (p *Pool) Entered() bool { return stats.Known(p.Entry[ledger.Seconds]) }

// LimitedByProxy reports whether calls wait in the proxy, and hardly at the engines.
func (p *Pool) LimitedByProxy() bool {
	return p.proxyQueue > 0 && p.Books.Level(ledger.Waiting) <= p.Books.Level(ledger.Running)/4
}

// Sum adds up something about the usable servers.
func (p *Pool) Sum(of func(*Server) float64) (total float64) {
	for _, s := range p.Usable {
		total += of(s)
	}
	return total
}

// Most is the largest known value of a role among the usable servers.
func (p *Pool) Most(role metrics.Role) float64 {
	largest := metrics.Unknown()
	for _, s := range p.Usable {
		largest = stats.Most(largest, s.Latest.Values[role])
	}
	return largest
}

// Schedulers counts the usable servers' ranks.
func (p *Pool) Schedulers() float64 {
	return p.Sum(func(s *Server) float64 { return float64(max(1, len(s.Latest.Ranks))) })
}

// enter adds the round to the pool's books.
func (p *Pool) enter(interval float64) {
	b := &p.Books
	entry, now, continues := p.sumServers()
	gap := now - b.Now()
	if p.Broke = b.Scale.Breaks(gap) || stats.Known(now) && !continues; p.Broke {
		b.Clear()
	}
	if !stats.Known(now) || gap <= 0 {
		return
	}
	for _, s := range p.Servers {
		s.leftOut = !s.Usable()
	}

	recent := b.Last(2 * b.Scale.Window)
	b.Samples, b.Mixed = ledger.SamplesPerCall(&recent, &b.Lifetime), p.Quirks&metrics.AbortsInHistograms != 0
	proxyQueue := b.Samples * stats.Or(p.WaitingInProxy(entry[ledger.Waiting]+entry[ledger.Running]), 0)
	if b.Len() == 0 {
		b.FirstSeen, p.proxyQueue, gap = b.Lifetime, proxyQueue, 0
	}
	entry[ledger.Seconds], entry[ledger.Queued] = gap, entry[ledger.Waiting]+proxyQueue
	entry[ledger.EngineArea] = gap * float64(len(p.Usable))
	entry[ledger.Offered] = entry[ledger.Arrived] + proxyQueue - p.proxyQueue
	entry[ledger.Served] = b.Total(ledger.Offered) + entry[ledger.Offered] - entry[ledger.Queued] - b.Total(ledger.Served)
	p.proxyQueue = proxyQueue

	b.Scale = ledger.NewScale(interval, b.ServiceTime(), recent)
	b.Add(now, &entry, b.Scale.Horizon, poolLines)
	p.Entry = entry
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
