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

	text := box.CutBottom(min(7, box.H/2))
	text.CutTop(1)
	text.PutLines(shorten(f.explainSignal(signal, text.W), text.H))

	list := box.CutLeft(max(39, box.W*2/5))
	t := f.signalTable(s, allSignals, list.W)
	t.columns[0].title = name
	t.draw(list, l)

	box.CutLeft(3)
	info := signal.Info()
	f.drawSignals(box.CutTop(min(box.H, 24)), s, panel{info.Label, info.Unit, floorFor(info.Unit), []curve{of(signal, "", accent)}})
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
			lines = append(lines, canvas.Wrap(width, canvas.Faint.Text(product+": "), accent, strings.Join(series, " "))...)
		}
	}
	return append(lines, canvas.Wrap(width, nil, canvas.Faint, facts)...)
}
