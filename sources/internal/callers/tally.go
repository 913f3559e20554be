// Package callers turns an access log's lines into counters for each heavy
// caller. Only those numbers, and the callers' names, leave it.
package callers

import (
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"time"

	"stormtop/internal/redact"
	"stormtop/sources/accesslog"
	"stormtop/sources/page"
)

const (
	// A newcomer gets counters of its own after this many lines. Its count is in a sketch, so memory
	// does not grow with the names, and a flood of names cannot evict anyone.
	linesToJoin = 3
	sketchSize  = 1 << 14
	// memory is the seconds over which a caller's weight and habits fade.
	memory = 120.0
	// longestName is in bytes.
	longestName = 128
)

// Alone is the series that marks such a log.
const Alone = "stormtop_callers_alone"

// A Tally counts the lines of one log.
type Tally struct {
	Alone bool // no engine is watched, so the log must stand in for one

	target string
	seed   maphash.Seed

	callers []*caller // the first is the rest
	byName  map[string]*caller
	sketch  [sketchSize]float32
	average float32 // of the sketch
	recent  recentAttempts

	layout  *page.Layout // nil if callers have changed
	fadedAt time.Time
}

// New returns the Tally whose fetches have the given target.
func New(target string) *Tally {
	return &Tally{
		target: target, seed: maphash.MakeSeed(),
		callers: []*caller{{name: page.Rest, unnamed: true}}, byName: map[string]*caller{},
	}
}

// Add counts a line. Lines come in the order in which they were written.
func (t *Tally) Add(l *accesslog.Line) {
	key := maphash.Comparable(t.seed, struct {
		caller, address, path string
		size                  int64
	}{l.Caller, l.Address, l.Path, l.Size})
	t.callerOf(l).add(l, &t.recent, key)
}

// SetWaiting takes the address of each request that has had no answer yet.
func (t *Tally) SetWaiting(addresses []string) {
	for _, c := range t.callers {
		c.values[Waiting] = 0
	}
	for _, address := range addresses {
		t.callerOf(&accesslog.Line{Address: address}).values[Waiting]++
	}
}

func (t *Tally) callerOf(l *accesslog.Line) *caller {
	name := l.Caller[:min(len(l.Caller), longestName)]
	if name == "" {
		name = l.Address
	}
	if c := t.byName[name]; c != nil {
		return c
	}
	seen := &t.sketch[maphash.String(t.seed, name)%sketchSize]
	*seen, t.average = *seen+1, t.average+1.0/sketchSize
	weight := float64(*seen - 2*t.average)
	if name == "" || name == page.Rest || weight < linesToJoin-0.5 || !t.makeRoom(weight) {
		return t.callers[0]
	}
	c := &caller{key: strings.Clone(name), weight: weight}
	if c.name = redact.Name(c.key); l.Caller == "" {
		c.name = redact.Address(c.key)
	}
	c.unnamed = l.StandsIn || redact.IsPseudonym(c.name)
	*seen, t.byName[c.key], t.callers, t.layout = 0, c, append(t.callers, c), nil
	return c
}

// makeRoom drops the lightest caller if there are too many, and if the newcomer is plainly heavier.
func (t *Tally) makeRoom(weight float64) bool {
	if len(t.callers) <= page.MostCallers {
		return true
	}
	lightest := 1
	for i := 2; i < len(t.callers); i++ {
		if t.callers[i].weight < t.callers[lightest].weight {
			lightest = i
		}
	}
	if weight < 2*t.callers[lightest].weight {
		return false
	}
	delete(t.byName, t.callers[lightest].key)
	t.callers = slices.Delete(t.callers, lightest, lightest+1)
	return true
}

// Fetch gives the totals so far.
func (t *Tally) Fetch(at time.Time) page.Fetch {
	if elapsed := at.Sub(t.fadedAt).Seconds(); elapsed >= memory/10 {
		t.fade(math.Exp(-elapsed / memory))
		t.fadedAt = at
	}
	if t.layout == nil {
		var series []page.Series
		for _, c := range t.callers {
			labels := []page.Label{{Name: "caller", Value: c.name}}
			for _, name := range Series {
				series = append(series, page.Series{Name: name, Labels: labels})
			}
		}
		if t.Alone {
			series = append(series, page.Series{Name: Alone})
		}
		t.layout = page.NewLayout(series)
	}
	values := make([]float64, 0, len(t.layout.Series))
	for _, c := range t.callers {
		c.conclude()
		values = append(values, c.values[:]...)
	}
	return page.Fetch{Target: t.target, Time: at, Layout: t.layout, Values: values[:len(t.layout.Series)]}
}

// Made reports whether a fetch is a Tally's.
func Made(f page.Fetch) bool {
	return f.Layout != nil && len(f.Layout.Series) > 0 && f.Layout.Series[0].Name == Series[Attempts]
}

func (t *Tally) fade(keep float64) {
	for i := range t.sketch {
		t.sketch[i] *= float32(keep)
	}
	t.average *= float32(keep)
	for _, c := range t.callers {
		c.fade(keep)
	}
}
