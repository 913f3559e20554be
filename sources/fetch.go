// Package sources is the outside world: HTTP targets, NVML, Prometheus and
// files. Each yields a Fetch, which a dialect turns into a metrics.Reading.
package sources

import (
	"sync"
	"time"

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

	layout *layout   // nil if there is a problem
	values []float64 // one for each of the layout's series; never written once set
}

// A layout is the series on a page. Pages seldom change shape, so consecutive
// fetches share one, and the work of recognising it is done once.
type layout struct {
	series []series

	bound sync.Once
	read  reader
}

func newLayout(series []series) *layout { return &layout{series: series} }

// A series is a sample's identity. Histograms are their _bucket, _sum and _count series.
type series struct {
	name   string
	labels []label // sorted by name
}

type label struct{ name, value string }

// label returns the value of the named label, or "" if there is none.
func (s series) label(name string) string {
	for _, l := range s.labels {
		if l.name == name {
			return l.value
		}
	}
	return ""
}
