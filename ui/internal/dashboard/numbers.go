package dashboard

import (
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

var allSignals = func() (all []metrics.Signal) {
	for i := range metrics.NoSignals() {
		all = append(all, metrics.Signal(i))
	}
	return all
}()

// drawNumbers lists every signal, and explains the selected one.
func (f *frame) drawNumbers(box canvas.Box) {
	s, name := f.subject, f.pool.Name
	if i := slices.IndexFunc(f.pool.Engines, func(e metrics.Engine) bool { return e.Name == f.focus.engine }); i >= 0 && f.focus.engine != noEngine {
		s, name = subject{history.Engine(f.pool, &f.pool.Engines[i]), &f.pool.Engines[i].Signals}, f.focus.engine
	}
	l := &f.lists[numbersScreen]
	signal := allSignals[setRows(l, allSignals, func(s metrics.Signal) any { return s })]

	var list canvas.Box
	if box.W >= 76 {
		list = box.CutLeft(max(39, box.W*2/5))
		box.CutLeft(2)
	} else {
		list = box.CutTop(box.H / 2)
	}
	t := f.signalTable(s, allSignals, list.W)
	t.columns[0].title = shorter(name, t.columns[0].width)
	t.draw(list, l)

	info := signal.Info()
	explanation := f.explainSignal(signal, box.W)
	if height := min(box.H*2/5, 20); height >= 6 {
		f.drawSignals(box.CutTop(height), s, panel{info.Label, info.Unit, floorFor(info.Unit), []curve{of(signal, "", accent)}})
	}
	box.PutLines(shorten(explanation, box.H))
}

// shorter cuts a name that would widen its column.
func shorter(name string, width int) string {
	if len(name) <= width {
		return name
	}
	return strings.ToValidUTF8(name[:width-3], "") + "…"
}

func (f *frame) explainSignal(signal metrics.Signal, width int) []canvas.Line {
	info := signal.Info()
	lines := canvas.Wrap(width, nil, canvas.Plain, info.Formula)
	facts := "In JSON: " + info.Key + "."
	if info.Estimate {
		facts = "An estimate. " + facts
	}
	if f.pool.Window > 0 {
		facts += " Rates cover " + format.Duration(f.pool.Window) + "."
	}
	for _, product := range []string{f.pool.Product, f.pool.Proxy} {
		if series := f.options.SeriesBehind(product, signal); len(series) > 0 {
			lines = append(lines, canvas.Faint.Text("From "+product+":"))
			for _, name := range series {
				lines = append(lines, canvas.Wrap(width, nil, accent, name)...)
			}
		}
	}
	return append(lines, canvas.Wrap(width, nil, canvas.Faint, facts)...)
}
