package prom

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

// A member is one target of a Prometheus. The API gives its samples series by
// series, and the member turns them back into the pages that were scraped.
type member struct {
	target   page.Series // its labels
	wanted   []string
	engine   bool
	identity *identity

	columns []page.Series // every series that it has had, after the two of Prometheus's own
	scrapes []scrape      // that have not been passed on, in time order
	last    int64         // time of the latest that has, in Unix milliseconds
	gap     time.Duration

	present   []int // the columns of layout
	merge     page.Merge
	layout    *page.Layout
	uncertain bool // the latest scrape was short or failed
}

// A scrape holds a value, or absent, for each column.
type scrape struct {
	time   int64
	values []float64
}

// The columns that Prometheus adds to every scrape.
const (
	upColumn = iota
	durationColumn
	firstPageColumn
)

var scrapeSeries = []string{upColumn: "up", durationColumn: "scrape_duration_seconds"}

// absentBits is a NaN that no number in an answer parses to.
const absentBits = 0x7ff8_0000_dead_0000

func isAbsent(v float64) bool { return math.Float64bits(v) == absentBits }

func (m *member) want(c dialect.Signature) {
	m.engine = m.engine || c.Engine
	if m.wanted == nil {
		m.wanted = c.Wanted
	} else if slices.ContainsFunc(c.Wanted, func(name string) bool { _, has := slices.BinarySearch(m.wanted, name); return !has }) {
		m.wanted = dialect.Union(m.wanted, c.Wanted)
	}
}

// column gives a series that is new to the member its place.
func (m *member) column(s page.Series) int {
	if own := slices.Index(scrapeSeries, s.Name); own >= 0 {
		return own
	}
	m.columns = append(m.columns, asScraped(s, m.target))
	return firstPageColumn + len(m.columns) - 1
}

// shed forgets the member's series, and reports that it has, if it was last
// scraped before since or most of them have gone. Those that are left are learnt again.
func (m *member) shed(since time.Time) bool {
	gone := m.last > 0 && m.last < since.UnixMilli() || len(m.present) > 0 && len(m.columns) > 2*len(m.present)
	if gone {
		m.columns, m.present, m.merge, m.layout = nil, nil, page.Merge{}, nil
	}
	return gone
}

// add stores a sample. Those of one scrape all bear its time.
func (m *member) add(column int, at int64, value float64) {
	if at <= m.last {
		return
	}
	i, found := slices.BinarySearchFunc(m.scrapes, at, func(s scrape, at int64) int { return cmp.Compare(s.time, at) })
	if !found {
		m.scrapes = slices.Insert(m.scrapes, i, scrape{at, make([]float64, 0, firstPageColumn+len(m.columns))})
	}
	s := &m.scrapes[i]
	for len(s.values) <= max(column, durationColumn) {
		s.values = append(s.values, math.Float64frombits(absentBits))
	}
	s.values[column] = value
}

// handoverGap is how long a twin waits before it speaks for a silent member.
const handoverGap = 2 * time.Minute

// drain appends a fetch for each stored scrape.
func (m *member) drain(fetches []page.Fetch) []page.Fetch {
	for i, s := range m.scrapes {
		present := s.present()
		// A scrape that lacks series may be only partly written, and would read as
		// counters going backwards. The newest is asked for again; if the one after
		// it is short too, or the target was down, the series have really gone.
		short := s.values[upColumn] != 0 && len(present) < len(m.present) && !m.uncertain
		if short && i == len(m.scrapes)-1 {
			break
		}
		if m.last > 0 {
			m.gap = time.Duration(s.time-m.last) * time.Millisecond
		}
		m.last, m.uncertain = s.time, short || len(present) == 0
		if current := m.identity.current; current != m && current.last > 0 && s.time-current.last < handoverGap.Milliseconds() {
			continue
		}
		if m.identity.current = m; !short {
			fetches = append(fetches, m.fetch(s, present))
		}
	}
	m.scrapes = nil
	return fetches
}

func (s scrape) present() []int {
	columns := make([]int, 0, len(s.values))
	for i, v := range s.values[firstPageColumn:] {
		if !isAbsent(v) {
			columns = append(columns, i)
		}
	}
	return columns
}

// Prometheus does not store why a scrape failed. One that took this long timed
// out, and the engine may only be busy.
const slowFailure = 900 * time.Millisecond

func (m *member) fetch(s scrape, present []int) page.Fetch {
	f := page.Fetch{Target: m.identity.name, Time: time.UnixMilli(s.time)}
	if seconds := s.values[durationColumn]; seconds > 0 && seconds < time.Hour.Seconds() {
		f.Took = time.Duration(seconds * float64(time.Second))
	}
	switch {
	case s.values[upColumn] == 0 && f.Took >= slowFailure:
		f.Problem = metrics.Problem{Kind: metrics.TimedOut, Detail: "Prometheus gave up its scrape after " + f.Took.Round(time.Second).String()}
		return f
	case s.values[upColumn] == 0:
		f.Problem = metrics.Problem{Kind: metrics.Unreachable, Detail: "Prometheus cannot scrape it"}
		return f
	case len(present) == 0:
		f.Problem = metrics.Problem{Kind: metrics.Unreadable, Detail: "Prometheus scrapes it, but has none of its series"}
		return f
	}
	changed := len(present) != len(m.present) || slices.ContainsFunc(m.present, func(column int) bool {
		return firstPageColumn+column >= len(s.values) || isAbsent(s.values[firstPageColumn+column])
	})
	if changed {
		m.learn(present)
	}
	values := make([]float64, len(m.present))
	for i, column := range m.present {
		values[i] = s.values[firstPageColumn+column]
	}
	f.Layout, f.Values = m.layout, m.merge.Apply(values)
	return f
}

// learn makes a layout of the columns, sorted since the API gives them in no fixed order.
func (m *member) learn(present []int) {
	slices.SortFunc(present, func(a, b int) int {
		x, y := m.columns[a], m.columns[b]
		return cmp.Or(strings.Compare(x.Name, y.Name), slices.CompareFunc(x.Labels, y.Labels, func(p, q page.Label) int {
			return cmp.Or(strings.Compare(p.Name, q.Name), strings.Compare(p.Value, q.Value))
		}))
	})
	merger := page.NewMerger(len(present))
	for _, column := range present {
		merger.Add(m.columns[column].Hash(), page.WithoutPersonalLabels(m.columns[column]))
	}
	m.present, m.merge, m.layout = present, merger.Merge, page.NewLayout(merger.Series)
}
