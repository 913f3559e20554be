package main

import (
	"context"
	"os"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/callerlog"
	"stormtop/sources/clock"
	"stormtop/sources/dialect"
	"stormtop/sources/kube"
	"stormtop/sources/page"
	"stormtop/sources/prom"
	"stormtop/sources/scrape"
	"stormtop/sources/sockets"
	"stormtop/sources/switches"
)

// firstRoundWait is how long the first snapshot waits for a slow target.
const firstRoundWait = 150 * time.Millisecond

// A session is one live watch, of pages, a fleet or a cluster.
type session struct {
	pages    []scrape.Source
	fleet    *fleetWatch   // nil if there are pages
	cluster  *kube.Cluster // likewise
	interval time.Duration
	hints    metrics.Hints
	clock    *clock.Clock
	said     chan page.Fetch // notes and hints from the user

	log         *callerlog.Live // nil if there is none
	logPast     time.Duration
	logWasFound bool           // the user did not ask for it, so its faults must not change a verdict
	caller      string         // the header that names one
	sockets     *sockets.Watch // nil if there is a log
	remarks     []string       // for the user, at the start
}

// A fleetWatch is a fleet and how to follow it.
type fleetWatch struct {
	*prom.Fleet
	history, interval time.Duration
}

func newSession(pages []scrape.Source, interval time.Duration, hints metrics.Hints) *session {
	return &session{pages: pages, interval: interval, hints: hints, clock: clock.New(), said: make(chan page.Fetch, 64)}
}

// note adds the user's words to the timeline, and hint what the user knows. They may be called from any
// goroutine, and do not wait for run.
func (s *session) note(text string)         { s.say(page.Fetch{Note: text}) }
func (s *session) hint(hints metrics.Hints) { s.say(page.Fetch{Hints: hints}) }

func (s *session) say(f page.Fetch) {
	select {
	case s.said <- f:
	default: // nobody types this fast, so run has ended
	}
}

func (s *session) stamp(said page.Fetch) page.Fetch {
	if said.Time = s.clock.Now(); said.Note == "" {
		s.hints = said.Hints.Over(s.hints)
		said.Hints = s.hints
	}
	return said
}

// run watches until ctx ends or a callback fails. Either callback may be nil.
func (s *session) run(ctx context.Context, onFetch func(page.Fetch) error, onSnapshot func(*recipes.Snapshot) error) error {
	collectOften(len(s.pages))
	var past []page.Fetch
	if s.log != nil {
		defer s.log.Close()
		past = s.log.Past(ctx, s.logPast, max(s.interval, time.Second))
	}
	var group sync.WaitGroup
	defer group.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	fetches, assembler := s.start(ctx, &group)

	started := false
	p := pipeline{assembler, recipes.NewMonitor(metrics.Hints{}), new(recipes.Lookout), func(snapshot *recipes.Snapshot) error {
		started = true
		return onSnapshot(snapshot)
	}}
	take := withHints(s.hints, func(f page.Fetch) (err error) {
		if onFetch != nil {
			err = onFetch(f)
		}
		if onSnapshot == nil || err != nil {
			return err
		}
		if err = p.add(f); err == nil && s.fleet != nil && f.Problem.Kind != "" && f.Target == s.fleet.Name() {
			err = p.step(assembler.Flush()) // with Prometheus gone, nothing else would close the round
		}
		return err
	})
	for _, f := range past {
		if err := take(f); err != nil {
			return err
		}
	}
	started = false
	// A fleet's samples bear the server's time, so our clock cannot close its rounds.
	var first, tick <-chan time.Time
	if onSnapshot != nil && s.fleet == nil {
		first, tick = time.After(firstRoundWait), time.Tick(s.interval)
	}

	var err error
	for err == nil {
		select {
		case f := <-fetches:
			err = take(f)
		case said := <-s.said:
			err = take(s.stamp(said))
		case <-first:
			if !started {
				err = p.step(append(assembler.Flush(), assembler.Tick(s.clock.Now())...))
			}
		case <-tick:
			err = p.step(assembler.Tick(s.clock.Now()))
		case <-ctx.Done():
			for err == nil && len(s.said) > 0 {
				err = take(s.stamp(<-s.said))
			}
			return err
		}
	}
	return err
}

// collectOften keeps the heap near what is in use. A watch holds history and
// makes little garbage, so the default of doubling costs memory and saves no time.
// Hundreds of targets make a heap of which even a quarter is much.
func collectOften(targets int) {
	switch {
	case os.Getenv("GOGC") != "":
	case targets > 256:
		debug.SetGCPercent(12)
	default:
		debug.SetGCPercent(25)
	}
}

// start sets the sources going, and returns their fetches and the assembler that suits them.
func (s *session) start(ctx context.Context, group *sync.WaitGroup) (<-chan page.Fetch, *metrics.Assembler) {
	fetches := make(chan page.Fetch, max(len(s.pages), 64))
	deliver := func(f page.Fetch) {
		select {
		case fetches <- f:
		case <-ctx.Done():
		}
	}
	if s.fleet != nil {
		group.Go(func() { s.fleet.Watch(ctx, s.fleet.history, s.fleet.interval, deliver) })
		return fetches, new(metrics.Assembler)
	}
	var names []string
	var scrapedAt atomic.Int64 // when an engine's own page was last read
	scrapedAt.Store(s.clock.Now().UnixNano())
	deliverPage := func(f page.Fetch) {
		if s.log != nil && dialect.Read(f).Servers != nil {
			scrapedAt.Store(f.Time.UnixNano())
		}
		// LiteLLM takes calls on its page's port, and at the engines' it would hide its callers.
		if s.sockets != nil && !s.sockets.Narrowed() && dialect.Read(f).Product == "LiteLLM" {
			s.sockets.Narrow(sockets.LocalPorts([]string{f.Target}))
		}
		deliver(f)
	}
	if s.cluster != nil {
		group.Go(func() { s.cluster.Watch(ctx, s.interval, s.clock.Now, deliverPage) })
	}
	for i, source := range s.pages {
		names = append(names, source.Name())
		group.Go(func() {
			// Hundreds of pages that arrive at once would all be held at once.
			time.Sleep(time.Duration(i) * min(time.Millisecond, s.interval/4/time.Duration(len(s.pages))))
			s.poll(ctx, source, deliverPage)
		})
	}
	if s.log != nil {
		names = append(names, s.log.Name())
		group.Go(func() {
			scrape.Poll(ctx, s.log.Fetch, s.interval, s.clock.Now, func(f page.Fetch) {
				// An engine's log shows less than its page, so it only stands in for that.
				switch engines, found := s.log.Engines(); {
				case found && (engines.Problem.Told() || f.Time.Sub(time.Unix(0, scrapedAt.Load())) > 3*s.interval):
					deliver(engines)
				case f.Problem.Kind == "" || !s.logWasFound && !found:
					deliver(f)
				}
			})
		})
	}
	if s.sockets != nil {
		group.Go(func() {
			look := func(context.Context) page.Fetch { return s.sockets.Fetch(s.clock.Now()) }
			scrape.Poll(ctx, look, s.interval, s.clock.Now, func(f page.Fetch) {
				if f.Target != "" {
					deliver(f)
				}
			})
		})
	}
	return fetches, metrics.NewAssembler(s.interval, names...)
}

// poll also reads a proxy's switches, after its page, since a target takes one request at a time.
func (s *session) poll(ctx context.Context, source scrape.Source, deliver func(page.Fetch)) {
	emit := deliver
	if target, ok := source.(*scrape.Target); ok {
		proxy := switches.Of(target, s.caller)
		emit = func(f page.Fetch) {
			deliver(f)
			proxy.After(ctx, f, s.clock.Now, deliver)
		}
	}
	scrape.Poll(ctx, source.Fetch, s.interval, s.clock.Now, emit)
}

// withHints puts the hints, if there are any, ahead of the first fetch and at its time.
func withHints(hints metrics.Hints, take func(page.Fetch) error) func(page.Fetch) error {
	pending := !reflect.ValueOf(hints).IsZero()
	return func(f page.Fetch) error {
		if pending {
			pending = false
			if err := take(page.Fetch{Time: f.Time, Hints: hints}); err != nil {
				return err
			}
		}
		return take(f)
	}
}
