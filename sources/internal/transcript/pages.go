package transcript

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"stormtop/sources/dialect"
	"stormtop/sources/internal/lines"
	"stormtop/sources/page"
)

// A savedPage is one page of a turn, without its comments.
type savedPage struct {
	owner   string // the product whose series it has; empty if none that is known
	address string // if a line before it gave one
	birth   string // a line that stays the same for as long as its process lives
	body    []byte
	cut     bool // in mid-line
}

// A pageSplitter finds where one page ends and the next begins, when several
// curls have printed them with nothing between.
type pageSplitter struct {
	pages   []savedPage
	size    int
	address string // of the next page
	lastPage
}

type lastPage struct {
	open             bool   // it may go on
	form             string // how it starts, if it is not Prometheus text
	series, families map[string]bool
	firstFamily      string
	retyped          bool // its latest family had come before
}

// pythonPageStart is the first family on a page of Python's Prometheus client.
const pythonPageStart = "python_gc_objects_collected_total"

// add takes a line and reports whether it is part of a page.
func (s *pageSplitter) add(line []byte) bool {
	switch {
	case hasPrefix(line, page.HAProxyCSVStart):
		s.start(page.HAProxyCSVStart).owner = "haproxy"
	case hasPrefix(line, page.StubStatusStart):
		s.start(page.StubStatusStart).owner = "nginx"
	case s.open && s.form == page.HAProxyCSVStart && bytes.Count(line, []byte(",")) > 8:
	case s.open && s.form == page.StubStatusStart && stubStatusLine.Match(line):
		s.open = !hasPrefix(line, "Reading:")
	case hasPrefix(line, "# HELP "), hasPrefix(line, "# UNIT "):
		return true
	case hasPrefix(line, "# TYPE "):
		family, _, _ := bytes.Cut(line[len("# TYPE "):], []byte(" "))
		s.place(family, true)
		return true
	case string(line) == page.EndOfPage && s.open:
		s.open = false
	default:
		key := line[:page.KeyLength(line)]
		if _, err := page.SampleValue(line[len(key):]); err != nil || !isSeriesKey(key) {
			if s.open && (dialect.Owner(key) != "" && isSeriesKey(key) || brokenSeries.Match(key)) {
				s.keep(line) // so that the parser refuses the page
			}
			return false
		}
		page := s.place(key, false)
		if name, _, _ := bytes.Cut(key, []byte("{")); page.birth == "" && (string(name) == "process_start_time_seconds" || bytes.HasSuffix(name, []byte("_created"))) {
			page.birth = string(line)
		}
	}
	s.keep(line)
	return true
}

func (s *pageSplitter) keep(line []byte) {
	page := &s.pages[len(s.pages)-1]
	page.body = append(append(page.body, line...), '\n')
	s.size += len(line)
}

var (
	brokenSeries   = regexp.MustCompile(`^\w+_[\w:]+\{`)
	stubStatusLine = regexp.MustCompile(`^(server accepts|Reading:|\d+\s+\d+\s+\d+$)`)
)

// isSeriesKey tells a series from the start of "Dec 25", "time: 1798207546" or "14:05 2026".
func isSeriesKey(key []byte) bool {
	return key[0] >= 'A' && key[len(key)-1] != ':' && bytes.ContainsAny(key, "_:{")
}

// place returns the page of a family or series: a new one if it is another
// product's, or if the last page has had it already.
func (s *pageSplitter) place(name []byte, isFamily bool) *savedPage {
	owner := dialect.Owner(name)
	// One page may repeat a family or a series, but not both, nor its first family.
	again := s.series[string(name)] && (s.retyped || s.families == nil)
	if isFamily {
		again = string(name) == s.firstFamily
	}
	if !s.open || s.form != "" || again {
		s.start("")
	} else if last := s.pages[len(s.pages)-1].owner; last != "" && (owner != "" && owner != last || hasPrefix(name, pythonPageStart)) {
		s.start("")
	}
	switch {
	case !isFamily:
		s.series[string(name)] = true
	case s.families == nil:
		s.families, s.firstFamily = map[string]bool{string(name): true}, string(name)
	default:
		s.retyped, s.families[string(name)] = s.families[string(name)], true
	}
	page := &s.pages[len(s.pages)-1]
	if owner != "" {
		page.owner = owner
	}
	return page
}

func (s *pageSplitter) start(form string) *savedPage {
	s.pages = append(s.pages, savedPage{address: s.address})
	s.lastPage, s.address = lastPage{open: true, form: form, series: map[string]bool{}}, ""
	return &s.pages[len(s.pages)-1]
}

func (s *pageSplitter) checkSize() error {
	switch {
	case len(s.series) > page.MaxSeries || len(s.families) > page.MaxSeries:
		return page.ErrTooManySeries
	case s.size > lines.MaxBytes || len(s.pages) > maxSavedTargets:
		return fmt.Errorf("more than %d MB or %d pages with no date between", lines.MaxBytes>>20, maxSavedTargets)
	}
	return nil
}

// breakOff ends the page, if there is one, as cut.
func (s *pageSplitter) breakOff() {
	if s.open {
		s.open, s.pages[len(s.pages)-1].cut = false, true
	}
}

// announce ends the page, and gives the address of the next.
func (s *pageSplitter) announce(address string) { s.open, s.address = false, address }

// all leaves out what belongs to no known product, unless there is nothing else.
func (s *pageSplitter) all() []savedPage {
	s.pages = slices.DeleteFunc(s.pages, func(p savedPage) bool { return len(p.body) == 0 })
	if owned := slices.DeleteFunc(slices.Clone(s.pages), func(p savedPage) bool { return p.owner == "" }); len(owned) > 0 {
		return owned
	}
	return s.pages[:min(1, len(s.pages))]
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// PageCount is how many pages the turn holds.
func (t *Turn) PageCount() int { return len(t.pages.all()) }

// HasRepeats reports whether two of the turn's pages may be of one process.
func (t *Turn) HasRepeats() bool {
	pages := t.pages.all()
	seen := map[[3]string]bool{}
	for _, p := range pages {
		seen[[3]string{p.owner, p.address, p.birth}] = true
	}
	return len(seen) < len(pages)
}
