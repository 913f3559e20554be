package dialect

import (
	"slices"

	"stormtop/metrics"
	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

// accessLog is the dialect of the counters that stormtop makes of an access log, of sockets, or of a gateway's labels.
type accessLog struct{}

func (accessLog) name() string { return metrics.AccessLog }

func (accessLog) behind([]metrics.Role, []metrics.Distribution) []string { return nil }

func (accessLog) bind(p rows) page.Reader {
	if !p.has(callers.Series[callers.Attempts]) {
		return nil
	}
	names, groups := p.groupBy(func(s page.Series) string { return s.Label("caller") })
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	alone := p.has(callers.Alone)
	return func(values []float64, into *metrics.Reading) {
		if alone {
			defer standIn(into)
		}
		into.Callers = make([]metrics.CallerTotals, len(names))
		for i, name := range names {
			var v [len(callers.Series)]float64
			v[callers.Answered], v[callers.GivenUp] = metrics.Unknown(), metrics.Unknown() // a gateway counts a caller who left as answered
			for _, r := range groups[name] {
				if at := slices.Index(callers.Series[:], r.Name); at >= 0 {
					v[at] = values[r.at]
				}
			}
			into.Callers[i] = metrics.CallerTotals{
				Name: name, Key: groups[name][0].Label("key"), Unnamed: v[callers.Unnamed] > 0 || name == page.Rest, Matchable: v[callers.Evidence] >= 1, Counts: v[callers.Evidence] >= 2,
				Attempts: v[callers.Attempts], Resends: v[callers.Resends], Refused: v[callers.Refused], RefusedResends: v[callers.RefusedResends],
				Answered: v[callers.Answered], GivenUp: v[callers.GivenUp], Seconds: v[callers.Seconds], Timeout: v[callers.Timeout], Tries: v[callers.Tries],
				Errors: v[callers.Errors], Waiting: v[callers.Waiting], Size: v[callers.Bytes], Uncounted: v[callers.Uncounted] > 0,
			}
		}
	}
}

// standIn sums the callers as the one server that a log shows.
func standIn(r *metrics.Reading) {
	v := metrics.NoValues()
	v[metrics.Accepted], v[metrics.Finishes], v[metrics.Refusals] = 0, 0, 0
	for _, c := range r.Callers {
		v[metrics.Accepted], v[metrics.Finishes], v[metrics.Refusals] = v[metrics.Accepted]+c.Attempts-c.Refused, v[metrics.Finishes]+c.Answered, v[metrics.Refusals]+c.Refused
	}
	r.Servers = []metrics.Server{{Values: v}}
}
