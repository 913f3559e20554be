package recipes

import (
	"cmp"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/incident"
	"stormtop/recipes/words"
)

// recentSamples is how far back an incident can look for its baseline.
const recentSamples = 300

// A storySample is what a story keeps of one pool in one snapshot.
type storySample struct {
	Moment
	window, interval time.Duration
	chartPoints      int
}

// A poolNarrator follows one pool.
type poolNarrator struct {
	story   PoolStory
	keep    func(IncidentStory)
	began   time.Time
	opening metrics.Totals

	mean   meanSignals
	chart  storyChart
	last   storySample
	latest words.View
	recent []storySample // since the last incident
	open   *incidentNarrator

	doubts      doubts
	hadIncident bool
}

func (p *poolNarrator) add(s *Snapshot, pool *metrics.Pool, step time.Duration) {
	v, verdict := s.View(pool), s.PoolVerdict(pool.Name)
	if p.open != nil && (v.Incident == nil || v.Incident.ID != p.open.story.ID) {
		p.close(incident.OutOfSight)
	}
	if step > 0 {
		p.story.Verdicts[verdict] += step
	} else {
		p.recent = p.recent[:0]
	}
	p.story.Product, p.story.Proxy = cmp.Or(pool.Product, p.story.Product), cmp.Or(pool.Proxy, p.story.Proxy)
	p.story.Engines, p.story.Totals = max(p.story.Engines, len(pool.Engines)), pool.Totals.Since(p.opening)
	p.last, p.latest = storySample{Moment{s.Time, pool.Signals}, pool.Window, s.Interval, chartPoints(len(s.Pools))}, v
	p.mean.add(&p.last)
	p.chart.add(&p.last)
	p.doubts.add(v, verdict)
	if planned := &p.story.planned; pool.Profile != nil && (planned.View == nil || pool.Profile != planned.Profile && (planned.Aftermath || !v.Aftermath && !v.Incident.Open())) {
		*planned = v
	}

	if p.open == nil && v.Incident.Open() {
		p.open = newIncidentNarrator(v, p.recent)
	}
	if p.open != nil {
		p.open.add(v, &p.last)
	}
	if v.Incident.Open() {
		p.recent = p.recent[:0]
		return
	}
	if len(p.recent) == recentSamples {
		p.recent = slices.Delete(p.recent, 0, recentSamples/10)
	}
	p.recent = append(p.recent, p.last)
}

// close tells the incident that was being followed; ifOpen is its ending if the pool was not seen well again.
func (p *poolNarrator) close(ifOpen incident.Ending) {
	in := p.open.finish(p.last.Moment)
	if in.Open() {
		in.Ending = ifOpen
	}
	if in.Start.Before(p.began) { // the story is of a part of the input
		in.Start, in.Earlier, in.Opening, in.Triggers, in.Tipping = p.began, true, p.opening, nil, nil
	}
	p.keep(in)
	p.open, p.hadIncident = nil, true
}

func (p *poolNarrator) finish(end time.Time) PoolStory {
	switch {
	case p.open != nil && p.open.story.End.Before(end):
		p.close(incident.OutOfSight)
	case p.open != nil:
		p.close(incident.Ongoing)
	}
	p.story.Mean, p.story.Chart, p.story.Blind = p.mean.value(), p.chart.points(), p.latest.Blind()
	if !p.hadIncident {
		p.story.Doubt = p.doubts.first(&p.story.Mean)
	}
	return p.story
}

func (p *PoolStory) mostlyUnknown() bool {
	var seen time.Duration
	for _, d := range p.Verdicts {
		seen += d
	}
	return 2*p.Verdicts[Unknown] >= seen
}
