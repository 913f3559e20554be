package main

import (
	"context"
	"reflect"
	"sync"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources"
)

// firstRoundWait is how long the first snapshot waits for a slow target.
const firstRoundWait = 150 * time.Millisecond

// A session is one live watch of some sources.
type session struct {
	pages    []sources.Source
	interval time.Duration
	hints    metrics.Hints
	clock    *sources.Clock
	notes    chan string
}

func newSession(pages []sources.Source, interval time.Duration, hints metrics.Hints) *session {
	return &session{pages: pages, interval: interval, hints: hints, clock: sources.NewClock(), notes: make(chan string, 64)}
}

// note adds the user's words to the timeline. It may be called from any
// goroutine, and does not wait for run.
func (s *session) note(text string) {
	select {
	case s.notes <- text:
	default: // nobody types this fast, so run has ended
	}
}

// run watches until ctx ends or a callback fails. Either callback may be nil.
func (s *session) run(ctx context.Context, onFetch func(sources.Fetch) error, onSnapshot func(*recipes.Snapshot) error) error {
	var group sync.WaitGroup
	defer group.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	began := s.clock.Now()
	fetches := make(chan sources.Fetch, len(s.pages))
	deliver := func(f sources.Fetch) {
		select {
		case fetches <- f:
		case <-ctx.Done():
		}
	}
	var names []string
	for _, page := range s.pages {
		names = append(names, page.Name())
		group.Go(func() { sources.Poll(ctx, page, s.interval, s.clock, deliver) })
	}

	started := false
	p := pipeline{metrics.NewAssembler(s.interval, names...), recipes.NewMonitor(s.hints), func(snapshot *recipes.Snapshot) error {
		started = true
		return onSnapshot(snapshot)
	}}
	take := func(f sources.Fetch) error {
		if onFetch != nil {
			if err := onFetch(f); err != nil {
				return err
			}
		}
		if onSnapshot == nil {
			return nil
		}
		return p.add(f)
	}
	var first, tick <-chan time.Time
	if onSnapshot != nil {
		first, tick = time.After(firstRoundWait), time.Tick(s.interval)
	}

	var err error
	if !reflect.ValueOf(s.hints).IsZero() {
		err = take(sources.Fetch{Time: began, Hints: s.hints})
	}
	for err == nil {
		select {
		case f := <-fetches:
			err = take(f)
		case text := <-s.notes:
			err = take(sources.Fetch{Time: s.clock.Now(), Note: text})
		case <-first:
			if !started {
				err = p.step(append(p.assembler.Flush(), p.assembler.Tick(s.clock.Now())...))
			}
		case <-tick:
			err = p.step(p.assembler.Tick(s.clock.Now()))
		case <-ctx.Done():
			for err == nil && len(s.notes) > 0 {
				err = take(sources.Fetch{Time: s.clock.Now(), Note: <-s.notes})
			}
			return err
		}
	}
	return err
}
