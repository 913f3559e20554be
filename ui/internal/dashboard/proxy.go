package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

// routesView charts the selected route, or else the first.
func (f *frame) routesView(routes []*metrics.RouteState, l *list) view.View {
	return func(size view.Size) view.Text {
		if len(routes) == 0 {
			return view.Stack(append([]view.Text{view.Bold.Text("No proxy is being read.")}, view.Wrap(size.W, "", view.Faint,
				"Its page confirms a retry storm, and shows calls that never reach the engine. Add its address, as in: stormtop HOST:8000 HOST:9901")...)...)
		}
		route := routes[max(0, l.index)]
		about := describeRoute(route, size.W)
		return view.Rows(size, routeTable(routes, size.W).within(size.H/3, l), view.Fixed(len(about), abridged(about)), blank,
			view.Fill(f.columnCharts(history.Route(route), history.RouteColumns(route), routePanels...)))
	}
}

func routeTable(routes []*metrics.RouteState, width int) table {
	return table{[]column{
		nameColumn("route", width/5, routes, func(r *metrics.RouteState) string { return r.Name }),
		{title: "calls", width: 6}, {title: "attempts"}, {title: "per call"}, {title: "answered"}, {title: "failed"},
		{title: "open", width: 4}, {title: "waiting"}, {title: "timeout"}, {title: "refused"},
		{title: "proxy", width: 8, left: true}, {title: "pool", width: rest, left: true},
	}, len(routes), func(i int) []view.Text {
		r := routes[i]
		rate := func(v float64) view.Text { return number(format.Rate(v)) }
		return []view.Text{
			view.Plain.Text(r.Name), rate(r.Calls), rate(r.Attempts), number(format.Number(r.AttemptsPerCall)), rate(r.Successes), rate(r.Failures),
			number(format.Count(r.InFlight)), number(format.Count(r.Waiting)), rate(r.Timeouts), rate(r.Refusals),
			view.Plain.Text(r.Product), view.Plain.Text(r.Pool),
		}
	}}
}

// routes lists the routes of the pool on screen first.
func (f *frame) routes() []*metrics.RouteState {
	var own, others []*metrics.RouteState
	for i := range f.snapshot.Routes {
		if route := &f.snapshot.Routes[i]; route.Pool != "" && route.Pool == f.pool.Name {
			own = append(own, route)
		} else {
			others = append(others, route)
		}
	}
	return slices.Concat(own, others)
}

func describeRoute(r *metrics.RouteState, width int) []view.Text {
	text := r.Product + " at " + sourceName(r.Target)
	switch {
	case r.Mismatch != 0:
		return view.Wrap(width, "", view.Yellow, text+" is not compared with the engines: "+words.Mismatch(r.Mismatch))
	case r.Pool == "":
		return view.Wrap(width, "", view.Faint, text+". If this route leads to a model here, say so with --route "+r.Name+"=MODEL.")
	}
	return view.Wrap(width, "", view.Faint, text+" sends this route to "+r.Pool+".")
}
