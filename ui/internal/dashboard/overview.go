package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/view"
)

func (f *frame) overviewView(size view.Size) view.Text {
	numbers, briefing := view.Fixed(flowHeight, f.flowView), 0
	if size.W < flowWidth || size.H < flowHeight {
		numbers = view.Fixed(2, f.figuresView)
	}
	if size.H >= 39 && size.W >= 110 {
		briefing = size.H / 4
	}
	height := size.H - flowHeight - briefing
	return view.Rows(size,
		numbers, blank.If(height >= 10),
		view.Fill(f.overviewCharts), blank.If(height >= 15),
		view.Fixed(2, f.gaugesView).If(height >= 8 || height >= 1 && height < 3), blank.If(briefing > 0),
		view.Fixed(briefing, f.briefingView))
}

// overviewCharts has two main charts and, where there is room, a row of lesser ones.
func (f *frame) overviewCharts(size view.Size) view.Text {
	main := f.signalCharts(f.subject, requestsPanel, presentPanel)
	if in := f.words.Incident; in.Open() && (in.Cause == metrics.MoreEvictions || in.Cause == metrics.FewerHits) {
		main = f.signalCharts(f.subject, hitsPanel, presentPanel)
	}
	if size.H < 15 {
		return main(size)
	}
	lesser := []panel{prefillPanel, retriesPanel, lossPanel(f.subject), waitPanel, tokensPanel, cachePanel}
	return view.Rows(size, view.Fill(main), blank, view.Fixed(max(7, size.H*2/5), f.chartGrid(narrowChart, lesser, f.subject.past, f.subject.legend)))
}

func (f *frame) reading(label string, signal metrics.Signal) view.Text {
	return view.Faint.Text(label) + " " + view.Plain.Text(f.subject.text(signal))
}

// figuresView stands in for the flow where that does not fit.
func (f *frame) figuresView(size view.Size) view.Text {
	return view.Stack(
		view.Fit(size.W, "  ", f.reading("waiting", metrics.TotalQueueDepth), f.reading("running", metrics.BatchSize),
			f.reading("in", metrics.ArrivalRate), f.reading("done", metrics.FinishRate), f.reading("calls", metrics.CallRate)),
		view.Fit(size.W, "  ", f.reading("failing", metrics.FailedShare), f.reading("capacity", metrics.Capacity),
			f.reading("exec/call", metrics.ExecutionsPerCall), f.reading("waste", f.subject.waste())))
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
