package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/view"
)

// overviewView tells the incident from the top, and keeps its figures at the foot. Only the charts between them give way.
func (f *frame) overviewView(size view.Size) view.Text {
	numbers, briefing := view.Fixed(flowHeight, f.flowView), 0
	if size.W < flowWidth || size.H < flowHeight {
		numbers = view.Fixed(2, f.figuresView)
	}
	if size.H >= 39 && size.W >= 110 {
		briefing = size.H / 4
	}
	room := size.H - flowHeight - briefing
	gauges := room >= 8 || room >= 1 && room < 3
	return view.Rows(size,
		view.Fill(f.incidentView), numbers, blank.If(room >= 15),
		view.Fixed(2, f.gaugesView).If(gauges), blank.If(briefing > 0),
		view.Fixed(briefing, f.briefingView))
}

// incidentView is what to run, the cause against calm, the culprit and the remedy, above the charts.
func (f *frame) incidentView(size view.Size) view.Text {
	const leastChart, labels = 5, len("Culprit  ")
	var lines []view.Text
	brief := f.words.Brief()
	for _, row := range [][2]string{{"Cause", brief.Cause}, {"Culprit", brief.Culprit}, {"Remedy", brief.Remedy}} {
		lines = append(lines, shorten(view.Wrap(size.W, padded(view.Bold.Text(row[0]), labels), view.Plain, row[1]), 2)...)
	}
	// Half a command must not be pasted, so it is shown whole or left to y and enter.
	if actions := f.headline.Actions; len(actions) > 0 {
		if command := continued(size.W)(accent, actions[0].Command); len(command)+len(lines)+leastChart <= size.H {
			lines = append(command, lines...)
		}
	}
	spare := size.H - len(lines) - leastChart
	return view.Rows(size, view.Fixed(len(lines), abridged(lines)), blank.If(len(lines) > 0 && spare > 2), view.Fill(f.overviewCharts), blank.If(spare > 1))
}

// overviewCharts has two main charts and, where there is room, a row of lesser ones.
func (f *frame) overviewCharts(size view.Size) view.Text {
	charts := f.angle.charts
	main := f.chartGrid(wideChart, charts[:2], f.subject.past, f.poolLegend)
	if size.H < 15 {
		return main(size)
	}
	return view.Rows(size, view.Fill(main), blank, view.Fixed(max(7, size.H*2/5), f.chartGrid(narrowChart, charts[2:], f.subject.past, f.poolLegend)))
}

func (f *frame) reading(signal metrics.Signal) view.Text {
	return view.Faint.Text(signal.Info().Label+" ") + f.subject.number(signal)
}

// figuresView stands in for the flow where that does not fit.
func (f *frame) figuresView(size view.Size) view.Text {
	return view.Stack(
		view.Fit(size.W, "  ", view.Faint.Text("waiting ")+f.subject.number(metrics.TotalQueueDepth), f.reading(metrics.BatchSize),
			f.reading(metrics.ArrivalRate), f.reading(metrics.FinishRate), f.reading(metrics.CallRate)),
		view.Fit(size.W, "  ", f.reading(metrics.FailedShare), f.reading(metrics.Capacity), f.reading(metrics.ExecutionsPerCall)))
}

// briefingView uses the room of a large window for what otherwise takes a key.
func (f *frame) briefingView(size view.Size) view.Text {
	return view.Columns(size, view.Fill(f.evidenceView), view.Fill(f.adviceView), view.Fill(f.recentEventsView))
}

func (f *frame) evidenceView(size view.Size) view.Text {
	evidence := slices.Concat(section("Incident", bullets(size.W, f.words.Account())), section("Evidence", bullets(size.W, f.headline.Evidence)))
	if len(evidence)+2 < size.H {
		evidence = append(evidence, section("Cannot be seen", bullets(size.W, f.words.Blind()))...)
	}
	return abridged(evidence)(size)
}

func (f *frame) adviceView(size view.Size) view.Text {
	if len(f.headline.Actions)+len(f.headline.Remedies) == 0 {
		return f.latencyTable().view(nil)(size)
	}
	return abridged(advice(size.W, f.headline, ifItFits(size.W)))(size)
}

func (f *frame) recentEventsView(size view.Size) view.Text {
	events := view.Faint.Text("None so far.").Left
	if past := f.pastEvents(); len(past) > 0 {
		events = f.eventTable(past[:max(0, min(len(past), size.H-2))], size.W).view(nil)
	}
	return view.Rows(size, view.Line(view.Bold.Text("Events")), view.Fill(events))
}
