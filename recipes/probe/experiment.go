package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"stormtop/recipes/probe/internal/chat"
	"stormtop/recipes/probe/internal/faultproxy"
	"stormtop/recipes/probe/internal/meter"
	"stormtop/recipes/probe/internal/record"
)

// After this many unusable trials in a row, more would only load the engine.
const maxUnaccounted = 3

var errInterrupted = errors.New("interrupted")

// An experiment is a run under way.
type experiment struct {
	plan
	client  *chat.Client
	counter meter.Meter
	proxy   *faultproxy.Proxy // nil if there is none
	budget  budget
	lastTag atomic.Int64
	record  record.Run
}

func run(ctx context.Context, o Options, progress io.Writer, network network) (*Result, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	// The slowest engine makes for the cheapest plan, so this refusal needs no request.
	e := &experiment{plan: newPlan(o, pace{perToken: time.Minute}, ""), budget: budget{requests: o.RequestBudget, tokens: o.TokenBudget}}
	if err := o.afford(e.cost()); err != nil {
		return nil, err
	}
	// Tags fit the 32 bits that some servers allow a seed, and differ between runs that share an engine.
	e.lastTag.Store(1<<30 + rand.Int64N(1<<29))

	if o.Proxy != "" {
		server, err := e.startProxy(network)
		if err != nil {
			return nil, err
		}
		defer server.Close()
	}
	if err := e.prepare(ctx, network, progress); err != nil {
		return nil, explain(ctx, err)
	}
	if err := e.runSteps(ctx, progress); err != nil {
		e.record.Stopped = explain(ctx, err).Error()
	}
	e.record.Gateways = e.client.Gateways()
	return newResult(&e.record), nil
}

func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func (e *experiment) startProxy(network network) (*http.Server, error) {
	upstream, err := chat.ParseURL(e.Upstream)
	if err != nil {
		return nil, fmt.Errorf("--upstream: %w", err)
	}
	listener, err := network.listen("tcp", e.Proxy)
	if err != nil {
		return nil, fmt.Errorf("--proxy: %w", err)
	}
	if upstream.Host == e.Proxy || upstream.Host == listener.Addr().String() {
		listener.Close()
		return nil, errors.New("--upstream is the proxy itself; give the engine's address")
	}
	e.proxy = faultproxy.New(upstream, network.transport)
	server := &http.Server{Handler: e.proxy, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // a proxy that stops serving shows as failed requests
	return server, nil
}

// prepare checks everything that it can before it sends, and then settles the plan.
func (e *experiment) prepare(ctx context.Context, network network, progress io.Writer) (err error) {
	if e.client, err = chat.New(e.URL, os.Getenv(chat.KeyVariable), network.transport); err != nil {
		return fmt.Errorf("the URL to probe: %w", err)
	}
	if e.Model == "" {
		if e.Model, err = e.client.OnlyModel(ctx); err != nil {
			return fmt.Errorf("%s: %w", e.client.URL(), err)
		}
	}
	e.record = record.Run{Format: record.Format, URL: e.client.URL(), Model: e.client.Scrub(e.Model), Meter: e.meter(), Seed: e.Seed, Sets: e.Sets}
	if e.counter, err = e.openMeter(ctx, network); err != nil {
		return err
	}

	fmt.Fprintf(progress, "Timing %s at %s with %d requests of %d tokens in all.\n", e.record.Model, e.record.URL, calibration.requests, calibration.tokens)
	pace, err := e.calibrate(ctx)
	if err != nil {
		return err
	}
	e.plan = newPlan(e.Options, pace, e.counter.Engine())
	e.record.Arms, e.record.Engine = e.arms, e.counter.Engine()
	c := e.cost()
	if err := e.afford(c); err != nil {
		return err
	}
	bound := "at most"
	if slices.ContainsFunc(e.Loads, func(load int) bool { return load > 0 }) {
		bound = "about"
	}
	fmt.Fprintf(progress, "Sending %s %d requests for %d tokens, in about %v. Ctrl-C stops.\n", bound, c.requests, c.tokens, max(c.time.Round(10*time.Second), 10*time.Second))
	if slices.ContainsFunc(e.arms, func(arm record.Arm) bool { return arm.Fault == record.Stall }) {
		fmt.Fprintf(progress, "Each stall adds the gateway's timeout, up to %v.\n", faultproxy.MaxStall)
	}
	return nil
}

func (e *experiment) openMeter(ctx context.Context, network network) (meter.Meter, error) {
	switch e.meter() {
	case record.OpenRouter:
		return meter.NewOpenRouter(e.client), nil
	case record.Journal:
		return meter.NewJournal(e.Journal)
	}
	var scrapers []meter.Scraper
	for _, address := range e.Metrics {
		scraper, err := network.scraper(address)
		if err != nil {
			return nil, fmt.Errorf("--metrics: %w", err)
		}
		scrapers = append(scrapers, scraper)
	}
	return meter.NewMetrics(ctx, scrapers)
}

func (e *experiment) runSteps(ctx context.Context, progress io.Writer) error {
	steps, unaccounted := e.steps(), 0
	for i, step := range steps {
		arm := e.arms[step.arm]
		fmt.Fprintf(progress, "  %*d/%d  %v\n", len(fmt.Sprint(len(steps))), i+1, len(steps), arm)
		for _, condition := range step.conditions {
			trial, err := e.runTrial(ctx, arm, condition, step.set)
			if trial.Arm = step.arm; err != nil {
				trial.Problem = explain(ctx, err).Error()
			}
			if len(trial.Attempts) > 0 {
				e.record.Trials = append(e.record.Trials, trial)
			}
			if err != nil {
				return err
			}
			if problem := e.meter().Unaccounted(arm, trial); problem == "" {
				unaccounted = 0
			} else if unaccounted++; unaccounted == maxUnaccounted {
				return errors.New(problem)
			}
		}
	}
	return nil
}
