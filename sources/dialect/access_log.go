package dialect

import (
	"slices"

	"stormtop/metrics"
	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

// accessLog is the dialect of the counters that stormtop makes of an access log.
type accessLog struct{}

func (accessLog) name() string { return "access log" }

func (accessLog) behind([]metrics.Role, []metrics.Distribution) []string { return nil }

func (accessLog) bind(p rows) page.Reader {
	if !p.has(callers.Series[callers.Attempts]) {
		return nil
	}
	names, groups := p.groupBy(func(s page.Series) string { return s.Label("caller") })
	return func(values []float64, into *metrics.Reading) {
		into.Callers = make([]metrics.CallerTotals, len(names))
		for i, name := range names {
			var v [len(callers.Series)]float64
			for _, r := range groups[name] {
				if at := slices.Index(callers.Series[:], r.Name); at >= 0 {
					v[at] = values[r.at]
				}
			}
			into.Callers[i] = metrics.CallerTotals{
				Name: name, Unnamed: v[callers.Unnamed] > 0, Matchable: v[callers.Evidence] >= 1, Counts: v[callers.Evidence] >= 2,
				Attempts: v[callers.Attempts], Resends: v[callers.Resends], Refused: v[callers.Refused], RefusedResends: v[callers.RefusedResends],
				Answered: v[callers.Answered], GivenUp: v[callers.GivenUp], Seconds: v[callers.Seconds], Timeout: v[callers.Timeout], Tries: v[callers.Tries],
				Waiting: v[callers.Waiting], Size: v[callers.Bytes], Uncounted: v[callers.Uncounted] > 0,
			}
		}
	}
}
