package meter

import (
	"context"
	"fmt"

	"stormtop/metrics"
	"stormtop/recipes/probe/internal/record"
)

// A Scraper reads one engine's metrics page.
type Scraper func(context.Context) metrics.Reading

// counts are sums over every server on every page.
type counts struct {
	tokens, starts, finishes, aborts int
	// open is the requests running or waiting, by gauges that can be trusted.
	open int
	// unended is the requests started but not ended, on servers whose gauges lag.
	// Only its change means anything.
	unended int
}

type sample struct {
	counts
	began, ended record.Seconds
	product      string
	blind        bool // tokens or requests are not counted as they happen
}

func scrapeAll(ctx context.Context, scrapers []Scraper) (sample, error) {
	s := sample{began: record.Now()}
	for _, scrape := range scrapers {
		reading := scrape(ctx)
		page := record.Clean(reading.Target)
		switch {
		case ctx.Err() != nil:
			return s, context.Cause(ctx)
		case reading.Problem.Kind != "":
			return s, fmt.Errorf("cannot read the metrics at %s: %s", page, record.Clean(reading.Problem.Detail))
		case len(reading.Servers) == 0:
			return s, fmt.Errorf("%s is not an engine's page: --metrics takes the address of vLLM or SGLang itself", page)
		}
		s.product = reading.Product
		for _, server := range reading.Servers {
			s.add(server)
		}
	}
	s.ended = record.Now()
	return s, nil
}

func (s *sample) add(server metrics.Server) {
	read := func(role metrics.Role) int {
		if !metrics.Known(server.Values[role]) {
			return 0
		}
		return int(server.Values[role])
	}
	for _, role := range []metrics.Role{metrics.OutputTokens, metrics.Starts, metrics.Finishes} {
		s.blind = s.blind || !metrics.Known(server.Values[role]) || server.Quirks&metrics.TokensAtEnd != 0
	}
	s.tokens += read(metrics.OutputTokens)
	s.starts += read(metrics.Starts)
	s.finishes += read(metrics.Finishes)
	s.aborts += read(metrics.Aborts)
	if server.Quirks&metrics.LaggingGauges == 0 {
		s.open += read(metrics.Running) + read(metrics.Waiting)
	} else {
		s.unended += read(metrics.Starts) - read(metrics.Finishes) - read(metrics.Aborts)
	}
}
