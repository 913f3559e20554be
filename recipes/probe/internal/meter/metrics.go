package meter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"stormtop/recipes/probe/internal/record"
)

const (
	quietTime     = time.Second
	quietPatience = 6 * time.Second
	// An engine renders its page in the loop that also streams and notices a
	// close, so that loop is left alone for this many times as long as a scrape took.
	restPerScrape = 4
	// No gateway makes this many requests of one attempt.
	tooManyStarts = 12
)

// Metrics counts by the engines' own counters. They do not say whose tokens
// they count, so it needs quiet engines and one attempt at a time.
type Metrics struct {
	scrapers []Scraper
	last     sample // when the engines were last known to be quiet

	marks   chan struct{}
	ending  chan struct{}
	results chan watched
}

type watched struct {
	samples []sample
	err     error
}

// NewMetrics returns a meter once it has seen the engines quiet.
func NewMetrics(ctx context.Context, scrapers []Scraper) (*Metrics, error) {
	m := &Metrics{scrapers: scrapers, marks: make(chan struct{}, 1)}
	return m, m.awaitQuiet(ctx)
}

// Engine is the product whose page is read.
func (m *Metrics) Engine() string { return m.last.product }

func (m *Metrics) awaitQuiet(ctx context.Context) error {
	first, err := scrapeAll(ctx, m.scrapers)
	if err != nil {
		return err
	}
	for since := first; ; {
		if err := Sleep(ctx, quietTime/4); err != nil {
			return err
		}
		now, err := scrapeAll(ctx, m.scrapers)
		if err != nil {
			return err
		}
		waited := (now.began - first.began).Duration()
		switch {
		case now.counts == since.counts && now.open == 0:
			if (now.began - since.began).Duration() >= quietTime {
				m.last = now
				return nil
			}
		case waited < quietPatience:
			since = now
		default:
			return fmt.Errorf("the engine has other traffic (%d tokens in %.0fs), which its metrics cannot tell from the probe's: "+
				"take it out of rotation, or count with --journal", now.tokens-first.tokens, waited.Seconds())
		}
	}
}

// Begin starts to sample the counters.
func (m *Metrics) Begin(ctx context.Context) error {
	now, err := scrapeAll(ctx, m.scrapers)
	if err != nil {
		return err
	}
	if now.counts != m.last.counts || now.open > 0 {
		if err := m.awaitQuiet(ctx); err != nil {
			return err
		}
		now = m.last
	}
	if now.blind {
		return fmt.Errorf("the metrics of this %s do not count requests and tokens as they happen, so they cannot show what follows a close", now.product)
	}
	m.ending, m.results = make(chan struct{}), make(chan watched, 1)
	go func() {
		samples, err := m.watch(ctx, now)
		m.results <- watched{samples, err}
	}()
	return nil
}

// Mark takes a sample at once.
func (m *Metrics) Mark() {
	select {
	case m.marks <- struct{}{}:
	default:
	}
}

// watch samples until End has been called and the engines are idle again.
func (m *Metrics) watch(ctx context.Context, base sample) ([]sample, error) {
	samples, stillSince := []sample{base}, base.began
	for ending := m.ending; ; {
		last := samples[len(samples)-1]
		select {
		case <-m.marks:
		case <-ending:
			ending, stillSince = nil, record.Now()
			continue
		case <-time.After(max(pollInterval, restPerScrape*(last.ended-last.began).Duration())):
		}
		now, err := scrapeAll(ctx, m.scrapers)
		if err != nil {
			return nil, err
		}
		if now.counts != last.counts {
			stillSince = now.ended
		}
		samples = append(samples, now)
		still, idle := (now.began - stillSince).Duration(), now.open == 0 && now.unended <= base.unended
		switch {
		case ending != nil:
		case idle && still >= settleTime, now.starts-base.starts > tooManyStarts:
			return samples, nil
		case still > stallTime:
			return nil, errors.New("the engine holds a request but has generated nothing for a minute")
		}
	}
}

// End gives all that the engines did since Begin to the one attempt.
func (m *Metrics) End(_ context.Context, attempts []record.Attempt) (string, error) {
	close(m.ending)
	result := <-m.results
	if result.err != nil {
		return "", result.err
	}
	base := result.samples[0]
	m.last = result.samples[len(result.samples)-1]
	work := &attempts[0].Work
	work.Requests, work.Finished = m.last.starts-base.starts, m.last.finishes-base.finishes
	problem := ""
	for i, now := range result.samples[1:] {
		before := result.samples[i]
		switch {
		case now.tokens < before.tokens:
			problem = "the engine's counters went back: it restarted, or --metrics leads to several engines in turn"
		case now.open > max(work.Requests, 1):
			problem = "the engine had other traffic; --journal counts under load"
		case now.tokens > before.tokens:
			// Tokens are dated to the sample before the one that showed them, so
			// that the count at a mark is that of the sample taken for it.
			work.Tokens = append(work.Tokens, record.Point{At: before.began + 1e-6, Total: now.tokens - base.tokens})
		}
		if now.counts != before.counts {
			work.Ended = now.began
		}
	}
	return problem, nil
}
