// Package prom turns the samples that a Prometheus holds back into scrapes.
package prom

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/promql"
	"stormtop/sources/page"
)

const (
	rosterLife      = 30 * time.Second
	membersPerQuery = 50
	// A chunk of time is sized to hold about this many samples.
	samplesPerChunk = 1 << 20
	longestChunk    = 15 * time.Minute
)

// A Fleet is the engines, proxies and GPUs that one Prometheus scrapes. It
// yields each of their scrapes as a Fetch, as if we had made it. It is not safe
// for concurrent use.
type Fleet struct {
	api      queryAPI
	selector promql.Selector

	roster   roster
	members  []*member
	listedTo time.Time
	cells    map[uint64]cell // by a hash of the series' labels as JSON, which saves decoding them again

	warned   map[string]bool
	warnings []string // not yet passed on
}

// A cell is where a series' samples go. Its member is nil for a series that is not wanted.
type cell struct {
	member *member
	column int
}

// pagePath ends the URL of a page of Prometheus or its API, which people paste in place of its root.
var pagePath = regexp.MustCompile(`(/api/v1(/\w+)?|/graph|/query|/targets)?/?$`)

// Open returns the fleet that the server scrapes and the selector matches. It does no I/O.
func Open(server httpx.Endpoint, selector, tenant string) (*Fleet, error) {
	matchers, err := promql.Parse(selector)
	if err != nil {
		return nil, err
	}
	u, client, err := server.Connect()
	if err != nil {
		return nil, err
	}
	u.Path, u.RawPath = pagePath.ReplaceAllString(u.Path, ""), ""
	f := &Fleet{selector: matchers, cells: map[uint64]cell{}, warned: map[string]bool{}}
	f.api = queryAPI{base: u, client: client, tenant: tenant, warn: f.warn}
	return f, nil
}

// Name is the server's URL, without credentials.
func (f *Fleet) Name() string { return httpx.PublicURL(f.api.base, "") }

// maxFleetWarnings keeps a server that words each warning differently from flooding the timeline.
const maxFleetWarnings = 20

func (f *Fleet) warn(text string) {
	if !f.warned[text] && len(f.warned) < maxFleetWarnings {
		f.warned[text], f.warnings = true, append(f.warnings, text)
	}
}

// Read yields every scrape from one time to another, in time order, holding
// only a bounded chunk at once. The server's warnings come as notes.
func (f *Fleet) Read(ctx context.Context, from, to time.Time, emit func(page.Fetch) error) error {
	for {
		if end := from.Add(longestChunk); f.listedTo.Add(rosterLife).Before(earlier(end, to)) {
			if err := f.list(ctx, from, earlier(end, to)); err != nil {
				return f.failed(err)
			}
		}
		end := earlier(from.Add(f.chunk()), to)
		fetches, err := f.readChunk(ctx, from, end)
		if err != nil {
			return f.failed(err)
		}
		for _, fetch := range fetches {
			if err := emit(fetch); err != nil {
				return err
			}
		}
		for _, warning := range f.warnings {
			if err := emit(page.Fetch{Time: end, Note: warning}); err != nil {
				return err
			}
		}
		if f.warnings = nil; !end.Before(to) {
			return nil
		}
		from = end
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (f *Fleet) failed(err error) error { return fmt.Errorf("%s: %w", f.Name(), err) }

func (f *Fleet) list(ctx context.Context, from, to time.Time) error {
	if err := f.roster.refresh(ctx, &f.api, f.selector, from, to); err != nil {
		return err
	}
	f.members, f.listedTo = f.roster.members(), to
	listed := map[*member]bool{}
	for _, m := range f.members {
		listed[m] = !m.shed(from.Add(-liveWindow))
	}
	maps.DeleteFunc(f.cells, func(_ uint64, c cell) bool { return !listed[c.member] })
	return nil
}

// scrapeInterval is the usual time between a member's scrapes, or 0 while it is unknown.
func (f *Fleet) scrapeInterval() time.Duration {
	var gaps []time.Duration
	for _, m := range f.members {
		if m.gap > 0 {
			gaps = append(gaps, m.gap)
		}
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}

// chunk is the span of time in which the members have about samplesPerChunk samples.
func (f *Fleet) chunk() time.Duration {
	const usualColumns, shortInterval = 300, 5 * time.Second // assumed until known
	columns := 1
	for _, m := range f.members {
		columns += cmp.Or(len(m.columns), usualColumns)
	}
	interval := min(cmp.Or(f.scrapeInterval(), shortInterval), longestChunk)
	return min(interval*time.Duration(max(2, samplesPerChunk/columns)), longestChunk)
}

func (f *Fleet) readChunk(ctx context.Context, from, to time.Time) ([]page.Fetch, error) {
	for rest := f.members; len(rest) > 0; {
		n := 1
		for n < min(len(rest), membersPerQuery) && rest[n].target.Label("job") == rest[0].target.Label("job") {
			n++
		}
		if err := f.query(ctx, rest[:n], from, to); err != nil {
			for _, m := range f.members {
				m.scrapes = nil
			}
			return nil, err
		}
		rest = rest[n:]
	}
	var fetches []page.Fetch
	for _, m := range f.members {
		fetches = m.drain(fetches)
	}
	slices.SortStableFunc(fetches, func(a, b page.Fetch) int { return a.Time.Compare(b.Time) })
	return fetches, nil
}

// query stores the samples of some members of one job.
func (f *Fleet) query(ctx context.Context, members []*member, from, to time.Time) error {
	names, instances := slices.Clone(scrapeSeries), []string(nil)
	oldest := to
	for i, m := range members {
		if i == 0 || !slices.Equal(m.wanted, members[i-1].wanted) {
			names = append(names, m.wanted...)
		}
		instances, oldest = append(instances, m.target.Label("instance")), earlier(oldest, time.UnixMilli(m.last))
	}
	if oldest.After(from) {
		from = oldest
	}
	selector := promql.Selector{
		promql.OneOf("__name__", names...), promql.OneOf("job", members[0].target.Label("job")), promql.OneOf("instance", instances...),
	}
	first, last := from.UnixMilli(), to.UnixMilli()
	return f.api.samples(ctx, selector, from, to, func(labels, samples []byte) error {
		c, err := f.cell(labels)
		if err != nil || c.member == nil {
			return err
		}
		return eachSample(samples, func(at int64, value float64) {
			if first <= at && at <= last {
				c.member.add(c.column, at, value)
			}
		})
	})
}

// maxFleetSeries is what 2000 engines have.
// Limit: the series from Prometheus. An error asks for --select.
const maxFleetSeries = 1_000_000

var errTooManyFleetSeries = httpx.Failure{Kind: metrics.Unreadable, Detail: fmt.Sprintf("more than %d series match; narrow them with --select", maxFleetSeries)}

func (f *Fleet) cell(labelsJSON []byte) (cell, error) {
	key := maphash.Bytes(page.SeriesSeed, labelsJSON)
	c, known := f.cells[key]
	if known {
		return c, nil
	}
	if len(f.cells) >= maxFleetSeries {
		return c, errTooManyFleetSeries
	}
	var labels map[string]string
	if err := json.Unmarshal(labelsJSON, &labels); err != nil {
		return c, err
	}
	s := seriesOf(labels)
	if m := f.roster.owner(s); m != nil && m.identity != nil {
		c = cell{m, m.column(s)}
	}
	f.cells[key] = c
	return c, nil
}
