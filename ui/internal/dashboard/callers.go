package dashboard

import (
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

type callerKey string

// callersView shows who calls, and under that the proxy's routes. One selection runs through both.
func (f *frame) callersView(size view.Size) view.Text {
	l, callers, routes := &f.lists[callersScreen], f.pool.Callers, f.routes()
	keys := slices.Concat(keysOf(callers, func(c metrics.Caller) any { return callerKey(c.Name) }), keysOf(routes, func(r *metrics.RouteState) any { return history.Route(r) }))
	selected := l.setKeys(keys)
	upper := []view.Part{view.Line(view.Bold.Text("No caller is seen."))}
	note := "The proxy's access log says who calls, and shows the retries of SDKs. Name it, as in: stormtop --log /var/log/envoy/access.log"
	if len(callers) > 0 {
		upper[0] = f.callerTable(size.W).within(size.H/2, l.part(selected))
		note = "The caller who added most load is first. GPU is an estimate. Rates cover " + format.Duration(f.pool.Window) + "."
	}
	notes := view.Wrap(size.W, "", view.Faint, note)
	for _, doubt := range f.words.Blind() {
		if strings.HasPrefix(doubt, "Callers: ") {
			notes = append(notes, view.Wrap(size.W, "", view.Yellow, doubt)...)
		}
	}
	return view.Rows(size, append(upper, view.Fixed(len(notes), abridged(notes)), blank, view.Fill(f.routesView(routes, l.part(selected-len(callers)))))...)
}

func (f *frame) callerTable(width int) table {
	callers := f.pool.Callers
	// Sockets show who waits, but not whose calls fail.
	fate, fateOf := "failing", func(c *metrics.Caller) string { return format.Share(c.FailedShare) }
	if metrics.Known(callers[0].Waiting) {
		fate, fateOf = "waiting", func(c *metrics.Caller) string { return format.Count(c.Waiting) }
	}
	return table{[]column{
		nameColumn("caller", width/3, callers, func(c metrics.Caller) string { return f.callerName(c.Name) }),
		{title: "GPU", width: 4}, {title: "calls", width: 6}, {title: "attempts"}, {title: "per call"}, {title: fate}, {title: "timeout"}, {title: "refused"}, {title: "most per call"},
	}, len(callers), func(i int) []view.Text {
		c, name := &callers[i], view.Plain
		if c.Name == f.words.Blamed {
			name = lost
		}
		return []view.Text{
			name.Text(f.callerName(c.Name)), number(format.Share(c.Share)), number(format.Rate(c.Calls)), number(format.Rate(c.LetIn())), number(format.Number(c.ExecutionsPerCall)),
			number(fateOf(c)), number(format.Seconds(c.Timeout)), number(format.Rate(c.Refused)), number(format.Count(c.Tries)),
		}
	}}
}

func (f *frame) callerName(name string) string {
	if _, known := f.snapshot.Peers[name]; known {
		return f.words.Who(name)
	}
	return name
}
