package model

import (
	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/metrics/books"
)

// A Pool is the models of a pool's engines, and the mix that they share.
type Pool struct {
	Engines  []*Engine // one for each server, in their order
	Usable   []*Engine
	Mix      Mix
	Slots    float64        // the highest ceiling of any one engine, which stands in for those that were never full
	Capacity stats.Estimate // calls a second

	books            *books.Pool
	prompts, answers forecast.Shape // in calm, since in trouble the survivors are short
	profile          *forecast.Profile
	profiledAt       float64
	first            float64 // the first usable engine's requests a second
}

// NewPool returns a Pool that has learnt nothing.
func NewPool(of *books.Pool) *Pool { return &Pool{books: of, Mix: noMix, Capacity: stats.Absent()} }

// Update takes in the latest round of the books.
func (p *Pool) Update() {
	b := &p.books.Books
	p.followServers()
	if !p.books.Entered() {
		return
	}
	in := &p.Usable[0].Latest
	p.Mix.update(b, spreads{Answer: in.Histograms[metrics.OutputSize].Spread(), Prompt: in.Histograms[metrics.PromptSize].Spread()})
	p.Slots = p.Most((*Engine).Ceiling)

	p.first = p.Usable[0].capacity(&p.Mix, p.Slots).Value
	total, prefill := stats.Exactly(0), p.books.Side == metrics.PrefillSide
	if prefill {
		p.Capacity = p.prefillCapacity()
	}
	for _, e := range p.Usable {
		if prefill {
			e.Capacity = p.Capacity.Scale(1 / float64(len(p.Usable)))
		} else {
			e.Capacity = e.capacity(&p.Mix, p.Slots).Scale(1 / b.Samples)
		}
		// The engines share one mix, so their errors add up in full.
		total = stats.Estimate{Value: total.Value + e.Capacity.Value, Low: total.Low + e.Capacity.Low, High: total.High + e.Capacity.High}
	}
	p.Capacity = total
}

func (p *Pool) followServers() {
	known := make(map[*books.Server]*Engine, len(p.Engines))
	for _, e := range p.Engines {
		known[e.Server] = e
	}
	p.Engines, p.Usable = p.Engines[:0], p.Usable[:0]
	for _, s := range p.books.Servers {
		e := known[s]
		if e == nil || s.Reported && s.New {
			e = &Engine{Server: s, before: s.Lifetime, slowdown: stats.Absent(), Capacity: stats.Absent()}
		}
		if s.Reported {
			e.observe(p.books.Hints, p.books.LimitedByProxy())
		}
		if s.Reported && !p.books.Books.Troubled() {
			addLengths(&p.prompts, &s.Previous.Histograms[metrics.PromptSize], &s.Latest.Histograms[metrics.PromptSize])
			addLengths(&p.answers, &s.Previous.Histograms[metrics.OutputSize], &s.Latest.Histograms[metrics.OutputSize])
		}
		if p.Engines = append(p.Engines, e); s.Usable() {
			p.Usable = append(p.Usable, e)
		}
	}
}

// Dearer is how many times as long a call takes with today's mix as it would with another.
func (p *Pool) Dearer(than Mix) float64 {
	e := p.Usable[0]
	return e.capacity(&than, p.Slots).Value / p.first
}

// Sum adds up something about the usable engines.
func (p *Pool) Sum(of func(*Engine) float64) (total float64) {
	for _, e := range p.Usable {
		total += of(e)
	}
	return total
}

// Most is the largest known value of something about the usable engines.
func (p *Pool) Most(of func(*Engine) float64) float64 {
	largest := metrics.Unknown()
	for _, e := range p.Usable {
		largest = stats.Most(largest, of(e))
	}
	return largest
}
