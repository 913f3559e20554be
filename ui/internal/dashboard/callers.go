package dashboard

import (
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

type callerKey string

func (f *frame) callersView(size view.Size) view.Text {
	l, callers := &f.lists[callersScreen], f.pool.Callers
	setRows(l, callers, func(c metrics.Caller) any { return callerKey(c.Name) })
	doubts := slices.DeleteFunc(f.words.Blind(), func(spot string) bool { return !strings.HasPrefix(spot, "Callers: ") })
	if len(callers) == 0 {
		return emptyView(size, "No caller is seen.", append(doubts,
			"Metrics do not say who sent a call. The proxy's access log does, and it shows the retries of SDKs, which look like new calls to every counter.",
			"Name it, as in: stormtop --log /var/log/envoy/access.log")...)
	}
	// Sockets show who waits, but not whose calls fail.
	fate, fateOf := "failing", func(c *metrics.Caller) string { return format.Share(c.FailedShare) }
	if metrics.Known(callers[0].Waiting) {
		fate, fateOf = "waiting", func(c *metrics.Caller) string { return format.Count(c.Waiting) }
	}
	t := table{[]column{
		nameColumn("caller", size.W/3, callers, func(c metrics.Caller) string { return f.callerName(c.Name) }),
		{title: "GPU", width: 4}, {title: "calls", width: 6}, {title: "attempts"}, {title: "exec/call"}, {title: fate}, {title: "refused"}, {title: "tries"}, {title: "timeout"},
	}, len(callers), func(i int) []view.Text {
		c, name := &callers[i], view.Plain
		if c.Name == f.words.Blamed {
			name = lost
		}
		return []view.Text{
			name.Text(f.callerName(c.Name)), number(format.Share(c.Share)), number(format.Rate(c.Calls)), number(format.Rate(c.Attempts)), number(format.Number(c.ExecutionsPerCall)),
			number(fateOf(c)), number(format.Rate(c.Refused)), number(format.Count(c.Tries)), number(format.Seconds(c.Timeout)),
		}
	}}
	notes := view.Wrap(size.W, "", view.Faint, "The one that added most load is first, and GPU is an estimate. Rates are of the attempts that ended in the last "+format.Duration(f.pool.Window)+".")
	for _, doubt := range doubts {
		notes = append(notes, view.Wrap(size.W, "", view.Yellow, doubt)...)
	}
	return view.Rows(size, t.within(size.H-len(notes)-1, l), blank, view.Fixed(len(notes), abridged(notes)), view.Fill(view.Text("").Left))
}

func (f *frame) callerName(name string) string {
	if _, known := f.snapshot.Peers[name]; known {
		return f.words.Who(name)
	}
	return name
}
