package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

func (f *frame) drawProxy(box canvas.Box) {
	l := &f.lists[proxyScreen]
	routes := f.routes()
	selected := setRows(l, routes, func(r *metrics.RouteState) any { return history.Route(r) })
	if len(routes) == 0 {
		drawNothing(box, "No proxy is being read.",
			"A proxy counts calls before it retries them, so its page turns a likely retry storm into a confirmed one, and shows calls that never reach the engine.",
			"Add its statistics address, as in: stormtop HOST:8000 HOST:9901")
		return
	}
	t := table{[]column{
		nameColumn("route", box.W/5, routes, func(r *metrics.RouteState) string { return r.Name }),
		{title: "calls", width: 6}, {title: "tries", width: 6}, {title: "per call"}, {title: "ok", width: 6}, {title: "failed"},
		{title: "open", width: 4}, {title: "queue"}, {title: "timeout"}, {title: "refused"},
		{title: "proxy", width: 8, left: true}, {title: "pool", width: rest, left: true},
	}, len(routes), func(i int) []canvas.Line {
		r := routes[i]
		rate := func(v float64) canvas.Line { return number(format.Rate(v)) }
		return []canvas.Line{
			canvas.Plain.Text(r.Name), rate(r.Calls), rate(r.Attempts), number(format.Number(r.AttemptsPerCall)), rate(r.Successes), rate(r.Failures),
			number(format.Count(r.InFlight)), number(format.Count(r.Waiting)), rate(r.Timeouts), rate(r.Refusals),
			canvas.Plain.Text(r.Product), canvas.Plain.Text(r.Pool),
		}
	}}
	t.draw(box.CutTop(t.height(box.H/3)), l)
	route := routes[selected]
	box.CutTop(1)
	box.CutTop(2).PutLines(describeRoute(route, box.W))
	f.drawColumns(box, history.Route(route), history.RouteColumns(route), routePanels...)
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

func describeRoute(r *metrics.RouteState, width int) []canvas.Line {
	text := r.Product + " at " + sourceName(r.Target)
	switch {
	case r.Mismatch != "":
		return canvas.Wrap(width, nil, canvas.Yellow, text+" is not compared with the engines: "+r.Mismatch)
	case r.Pool == "":
		return canvas.Wrap(width, nil, canvas.Faint, text+". If this route leads to a model here, say so with --route "+r.Name+"=MODEL.")
	}
	return canvas.Wrap(width, nil, canvas.Faint, text+" sends this route to "+r.Pool+".")
}
