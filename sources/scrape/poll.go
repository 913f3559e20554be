package scrape

import (
	"context"
	"time"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// A Source is one page that can be fetched again and again.
type Source interface {
	Name() string
	Fetch(context.Context) page.Fetch
}

// longestRest bounds the back-off, so that recovery is soon seen.
const longestRest = 5 * time.Second

// Poll fetches at once and then at each interval, until ctx ends.
//
// Scraping can harm a server that is already slow, so only one fetch is ever in
// flight, and the source then rests for at least as long as that fetch took.
// Fetches start on multiples of the interval, which keeps sources in step.
func Poll(ctx context.Context, fetch func(context.Context) page.Fetch, interval time.Duration, now func() time.Time, emit func(page.Fetch)) {
	first := time.Now()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		began, start := now(), time.Now()
		f := fetch(ctx)
		took := time.Since(start)
		if ctx.Err() != nil {
			return
		}
		f.Time = began
		// If the machine slept meanwhile, the page may be far newer than its time.
		if now().Sub(began) < took+time.Second {
			emit(f)
		}
		rest := min(took, longestRest)
		if f.Problem == metrics.Problem(errHugePage) {
			rest = longestRest
		}
		timer.Reset(rest + interval - (time.Since(first)+rest)%interval)
	}
}
