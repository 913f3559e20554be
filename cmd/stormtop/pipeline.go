package main

import (
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

// A pipeline turns fetches into snapshots. Every command uses it, live or on a
// file, so no two can disagree.
type pipeline struct {
	assembler *metrics.Assembler
	monitor   *recipes.Monitor
	lookout   *recipes.Lookout // nil if nothing shows its outlooks
	emit      func(*recipes.Snapshot) error
}

func (p *pipeline) add(fetch page.Fetch) error {
	return p.step(p.assembler.Add(dialect.Read(fetch)))
}

func (p *pipeline) step(rounds []metrics.Round) error {
	for _, round := range rounds {
		s := p.monitor.Step(round)
		if p.lookout != nil {
			p.lookout.Look(s)
		}
		if err := p.emit(s); err != nil {
			return err
		}
	}
	return nil
}
