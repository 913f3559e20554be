// Package page is what every source yields: a Fetch of one page, and the parser
// that makes one from text.
package page

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"
	"unique"

	"stormtop/metrics"
)

// A Fetch is one raw look at one target, under the product's own series names.
// It is all that a recording holds. A Fetch with no Target carries a note or
// hints from the user instead.
type Fetch struct {
	Target  string    // a URL without credentials, or "nvml:"
	Time    time.Time // when it began
	Took    time.Duration
	Problem metrics.Problem

	Note  string
	Hints metrics.Hints

	Layout *Layout   // nil if there is a problem
	Values []float64 // one for each of the layout's series; never written once set
}

// A Layout is the series on a page. Pages seldom change shape, so consecutive
// fetches share one, and the work of recognising it is done once.
type Layout struct {
	Series []Series

	bound sync.Once
	read  Reader
}

// NewLayout keeps series, which must not change afterwards.
func NewLayout(series []Series) *Layout { return &Layout{Series: series} }

// Reader returns what bind made of the layout's series when it was first asked.
func (l *Layout) Reader(bind func([]Series) Reader) Reader {
	l.bound.Do(func() { l.read = bind(l.Series) })
	return l.read
}

// A Series is a sample's identity. Histograms are their _bucket, _sum and _count series.
type Series struct {
	Name   string
	Labels []Label // sorted by name
}

// A Label is one name and value of a series.
type Label struct{ Name, Value string }

// Label returns the value of the named label, or "" if there is none.
func (s Series) Label(name string) string {
	for _, l := range s.Labels {
		if l.Name == name {
			return l.Value
		}
	}
	return ""
}

// A Reader fills in a Reading from the values of one layout.
type Reader func(values []float64, into *metrics.Reading)

// SameSeries reports whether two series have one name and the same labels.
func SameSeries(a, b Series) bool { return a.Name == b.Name && slices.Equal(a.Labels, b.Labels) }

// SeriesSeed makes hashes of series comparable within one process.
var SeriesSeed = maphash.MakeSeed()

// Hash is alike for the same series.
func (s Series) Hash() uint64 {
	var h maphash.Hash
	h.SetSeed(SeriesSeed)
	maphash.WriteComparable(&h, s.Name)
	for _, l := range s.Labels {
		maphash.WriteComparable(&h, l)
	}
	return h.Sum64()
}

// Intern lets the many series that repeat a name or label share its bytes.
func Intern(s string) string { return unique.Make(s).Value() }
