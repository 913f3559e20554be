package enginelog

import (
	"math"
	"slices"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

// A Live follows a log that is being written, and makes a page of it whenever it is asked.
// Lines are seconds apart, so between them the token counters go on at their latest rates.
type Live struct {
	log     log
	shown   map[*engine]*shownEngine
	layout  *page.Layout
	members []*engine // of layout

	latest  time.Time     // of the lines that were already there
	offset  time.Duration // of their clock from ours
	fetched time.Time
}

type shownEngine struct {
	sample
	rates, totals [len(smoothed)]float64
}

var smoothed = [...]dialect.LogSeries{dialect.LogPromptTokens, dialect.LogOutputTokens}

// NewLive returns a Live that has seen no line.
func NewLive() *Live {
	l := &Live{shown: map[*engine]*shownEngine{}}
	l.log = log{name: "engine", servers: map[string]*server{}, put: l.put}
	return l
}

func (l *Live) put(e *engine, s *sample) {
	shown := l.shown[e]
	if shown == nil {
		shown = &shownEngine{sample: *s}
		l.shown[e] = shown
	}
	for i, series := range smoothed {
		shown.rates[i] = (s.Values[series] - shown.Values[series]) / time.Duration(s.Nanos-shown.Nanos).Seconds()
	}
	shown.sample = *s
}

// Add takes the next line. Those before the first Fetch are old, and are taken at their own times.
func (l *Live) Add(line string, now time.Time) {
	h := &l.log.header
	parsed := h.parse([]byte(line), now)
	if l.fetched.IsZero() {
		l.latest = latest(l.latest, h.time)
	} else {
		h.time = now.Add(l.offset)
	}
	l.log.take(parsed, now.Add(l.offset))
}

// Fetch reports false if the log has shown no engine.
func (l *Live) Fetch(target string, now time.Time) (page.Fetch, bool) {
	if l.fetched.IsZero() && !l.latest.IsZero() {
		// The old lines may have no zone, so their age is unknown. Only a silence still holds.
		l.offset = l.latest.Sub(now)
		for e := range l.shown {
			if e.silence == overdue {
				e.silence = unexplained
				delete(l.shown, e)
			}
		}
	}
	seconds := min(now.Sub(l.fetched), hole).Seconds()
	l.fetched = now
	for _, s := range l.log.servers {
		if s.advance(now.Add(l.offset)); s.clock.Sub(s.erredAt) > lastWords {
			l.log.conclude(s, false)
		}
	}
	f := page.Fetch{Target: target, Time: now}
	ending := metrics.Problem{Kind: metrics.Unreadable, Detail: "waiting for the engine's next line of statistics"}
	var members []*engine
	for _, e := range l.log.engines {
		shown := l.shown[e]
		if e.silence == ended {
			ending = e.spell.problem
		}
		if shown == nil || e.silence == ended || shown.Spell != nil && shown.Spell.problem.Kind != "" || now.Add(l.offset).Sub(time.Unix(0, shown.Nanos)) > hole {
			continue
		}
		values := shown.Values
		for i, series := range smoothed {
			if values[series] = math.NaN(); shown.rates[i] >= 0 && !math.IsInf(shown.rates[i], 0) {
				shown.totals[i] += shown.rates[i] * seconds
				values[series] = shown.totals[i]
			}
		}
		members, f.Values = append(members, e), append(f.Values, values[:]...)
	}
	if members == nil {
		f.Problem = ending
	} else {
		f.Layout = l.layoutOf(members)
	}
	return f, len(l.log.engines) > 0
}

func (l *Live) layoutOf(members []*engine) *page.Layout {
	if !slices.Equal(members, l.members) {
		var all []page.Series
		for _, e := range members {
			for _, s := range e.layout.Series {
				all = append(all, page.Series{Name: s.Name, Labels: []page.Label{{Name: dialect.LogEngineLabel, Value: strings.TrimPrefix(e.target, "engine#")}}})
			}
		}
		l.members, l.layout = members, page.NewLayout(all)
	}
	return l.layout
}
