package prom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/sources/clock"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/page"
)

const (
	// A sample bears the time at which its scrape began, and is stored only once
	// that has ended or been forwarded, so each poll looks back this far again.
	lateSampleAllowance = time.Minute
	longestFleetRest    = 5 * time.Second // after a slow poll
	longestFleetPoll    = 15 * time.Second
)

// Check returns an error unless the server answers, and has lately had an engine that matches.
func (f *Fleet) Check(ctx context.Context, history time.Duration) error {
	now, err := f.api.now(ctx)
	if err == nil {
		err = f.list(ctx, now.Add(-history), now)
	}
	if err != nil {
		return f.failed(err)
	}
	if slices.ContainsFunc(f.members, func(m *member) bool { return m.engine }) {
		return nil
	}
	if len(f.selector) > 0 {
		return fmt.Errorf("%s has no engine that matches %s", f.Name(), f.selector)
	}
	return errors.New(f.Name() + " has no series from an engine; is it scraping vLLM, SGLang or the like?")
}

// Watch yields the scrapes of the last stretch of history, and then each new
// one, until ctx ends. With no interval it polls as often as Prometheus scrapes.
// All times are the server's, so the local clock may be wrong, step or sleep.
//
// From its first failure on, the server is reported as a target of its own.
func (f *Fleet) Watch(ctx context.Context, history, interval time.Duration, emit func(page.Fetch)) {
	pass := func(fetch page.Fetch) error {
		emit(fetch)
		return ctx.Err()
	}
	var (
		readTo, failedAt time.Time
		ahead            time.Duration // the server's clock, of ours
		local            = clock.New()
	)
	for {
		start := time.Now()
		now, err := f.api.now(ctx)
		if err == nil {
			ahead = now.Sub(local.Now())
			// Samples from before a reported failure would come out of order.
			from := slices.MaxFunc([]time.Time{
				now.Add(-max(history, lateSampleAllowance)), readTo.Add(-lateSampleAllowance), failedAt,
			}, time.Time.Compare)
			if err = f.Read(ctx, earlier(from, now), now, pass); err == nil {
				readTo = now
			}
		}
		if ctx.Err() != nil {
			return
		}
		took := time.Since(start)
		if err != nil {
			refused, _ := errors.AsType[httpx.Failure](err)
			failedAt = local.Now().Add(ahead)
			emit(page.Fetch{Target: f.Name(), Time: failedAt, Took: took, Problem: metrics.Problem(refused)})
		} else if !failedAt.IsZero() {
			emit(page.Fetch{Target: f.Name(), Time: now, Took: took, Layout: dialect.AnsweringLayout, Values: []float64{1}})
		}
		period := cmp.Or(interval, min(max(f.scrapeInterval(), time.Second), longestFleetPoll))
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(period-took, min(took, longestFleetRest))):
		}
	}
}
