// Package table reads series that were exported over time: CSV, and the JSON of
// Prometheus's query_range. They come in any order, and often a panel or a query
// to a file, so they are held in memory and joined.
package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

// A Set joins tables. The zero value is ready.
type Set struct {
	targets map[string][]*column
	unnamed string // the target of columns whose labels name none
}

// A File is where a table came from.
type File struct {
	Name     string
	Modified time.Time
	Mapped   map[string]string // what the user said that a heading means
	Warn     func(string)
	Size     int64 // on disk; zero if unknown
}

// Largest is the bytes of one table. A week of a fleet's main series is a fifth of that.
// Limit: a CSV table or an answer of query_range. It is refused.
const Largest = 512 << 20

var errTooLarge = fmt.Errorf("a table may have at most %d MB; export fewer series, a longer step or a shorter span", Largest>>20)

// Matches reports whether the start of a file is a table.
func Matches(head []byte) bool {
	_, _, isCSV := findHeader(head)
	return isCSV || isQueryResult.Match(head)
}

// Add reads a file that [Matches].
func (s *Set) Add(content *bufio.Reader, f File) error {
	read := readCSV
	if head, _ := content.Peek(content.Size()); isQueryResult.Match(head) {
		read = readQueryResult
	}
	if f.Size > Largest {
		return errTooLarge
	}
	limited := &io.LimitedReader{R: content, N: Largest + 1}
	columns, unknown, err := read(bufio.NewReaderSize(limited, content.Size()), f)
	if limited.N == 0 {
		return errTooLarge
	} else if err != nil {
		return err
	}
	if len(unknown) > 0 {
		const shown = 12
		unknown = slices.Compact(unknown)
		text := fmt.Sprintf("these columns were not understood: %.60q", unknown[:min(shown, len(unknown))])
		if len(unknown) > shown {
			text += fmt.Sprintf(" and %d more", len(unknown)-shown)
		}
		if text += "; to use one, give --column 'HEADING=MEANING' with one of " + Meanings(); len(columns) == 0 {
			return errors.New(text)
		}
		f.Warn(text)
	}
	if columns = slices.DeleteFunc(columns, func(c *column) bool { return c.count == 0 }); len(columns) == 0 {
		return errors.New("it is a table, but no row has a time and a number")
	}
	if err := checkTimes(columns, f.Warn); err != nil {
		return err
	}
	s.join(columns, f.Name)
	return nil
}

// checkTimes refuses rows that share their times, unless they are few or plainly one engine's.
func checkTimes(columns []*column, warn func(string)) error {
	most, many, oneEngine := 0, false, false
	for _, c := range columns {
		count, one := c.sort()
		most, many, oneEngine = max(most, count), many || count > max(2, (c.count+count)/100), oneEngine || one
	}
	switch text := fmt.Sprintf("%d rows have the time of another, and other numbers", most); {
	case many && !oneEngine:
		return fmt.Errorf("%s: %w", text, errMixed)
	case most > 0:
		warn(text + "; the first of each time is used")
	}
	return nil
}

// join takes a series that comes again for more of the same, unless it is in one table or has other values.
func (s *Set) join(columns []*column, file string) {
	if s.targets == nil {
		s.targets, s.unnamed = map[string][]*column{}, file
	}
	type key struct {
		target string
		series uint64
	}
	copies, unnamed := map[key]int{}, s.unnamed
	for _, c := range columns {
		if c.target == "" {
			if twin := s.find(s.unnamed, c); twin != nil && twin.isRate == c.isRate && c.contradicts(twin) {
				unnamed = file
			}
		}
	}
	for _, c := range columns {
		k := key{cmp.Or(c.target, unnamed), c.Hash()}
		if c.gateway != "" && c.target == "" { // a page is one product's
			k.target = c.gateway
		}
		if copies[k]++; copies[k] > 1 {
			k.target += "-" + strconv.Itoa(copies[k])
		}
		if twin := s.find(k.target, c); twin == nil {
			s.targets[k.target] = append(s.targets[k.target], c)
		} else if twin.isRate == c.isRate {
			for more := c.cursor(); more.next(); {
				twin.packing.add(more.now)
			}
			twin.sort()
		}
	}
}

func (s *Set) find(target string, like *column) *column {
	for _, c := range s.targets[target] {
		if page.SameSeries(c.Series, like.Series) {
			return c
		}
	}
	return nil
}

// Empty reports whether no table was added.
func (s *Set) Empty() bool { return s.targets == nil }

// A sheet is one target's columns.
type sheet struct {
	target  string
	columns []*column
	merge   page.Merge
	layout  *page.Layout
	cursors []cursor // one for each column
	times   cursor   // at the next to be passed on
}

// Emit passes on a fetch for each target at each time at which it has a queue or a batch. It can be called once.
func (s *Set) Emit(emit func(page.Fetch) error) error {
	// A query that sums drops the labels. With one engine, that loses nothing.
	if loose := s.targets[s.unnamed]; len(s.targets) == 2 && loose != nil && !slices.ContainsFunc(loose, (*column).countsRequests) {
		delete(s.targets, s.unnamed)
		for target := range s.targets {
			s.targets[target] = append(s.targets[target], loose...)
		}
	}
	var due []*sheet // by the time of their next rows
	enqueue := func(s *sheet) {
		at, _ := slices.BinarySearchFunc(due, s.times.at+1, func(other *sheet, at time.Duration) int { return cmp.Compare(other.times.at, at) })
		due = slices.Insert(due, at, s)
	}
	for _, target := range slices.Sorted(maps.Keys(s.targets)) {
		if sheet := newSheet(target, s.targets[target]); dialect.Read(sheet.fetch(0)).Product != "" {
			sheet.times = sheet.pacemaker().cursor()
			sheet.times.next()
			enqueue(sheet)
		}
	}
	if due == nil {
		return errors.New("no column counts the requests that run or wait; export those too, as in the panel Scheduler State, and name both files")
	}
	for len(due) > 0 {
		next := due[0]
		if err := emit(next.fetch(next.times.at)); err != nil {
			return err
		}
		if due = slices.Delete(due, 0, 1); next.times.next() {
			enqueue(next)
		}
	}
	return nil
}

func newSheet(target string, columns []*column) *sheet {
	if !slices.ContainsFunc(columns, func(c *column) bool { return c.Name == waiting && !c.isSwapped() }) { // alone, they would pass for the queue
		columns = slices.DeleteFunc(columns, (*column).isSwapped)
	}
	merger := page.NewMerger(len(columns))
	cursors := make([]cursor, len(columns))
	for i, c := range columns {
		c.settle()
		cursors[i] = c.cursor()
		merger.Add(c.Hash(), page.WithoutPersonalLabels(c.Series))
	}
	return &sheet{target: target, columns: columns, cursors: cursors, merge: merger.Merge, layout: page.NewLayout(merger.Series)}
}

// pacemaker is the column whose times the fetches take.
func (s *sheet) pacemaker() *column {
	weight := func(c *column) int {
		if c.countsRequests() {
			return c.count << 20
		}
		return c.count
	}
	return slices.MaxFunc(s.columns, func(a, b *column) int { return cmp.Compare(weight(a), weight(b)) })
}

func (s *sheet) fetch(at time.Duration) page.Fetch {
	values := make([]float64, len(s.columns))
	for i, c := range s.columns {
		values[i] = s.cursors[i].valueAt(at, c.usualStep)
	}
	return page.Fetch{Target: s.target, Time: time.Unix(0, int64(at)).UTC(), Layout: s.layout, Values: s.merge.Apply(values)}
}
