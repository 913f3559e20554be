package dashboard

import (
	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
)

func (f *frame) drawOverview(box canvas.Box) {
	if box.W < flowWidth || box.H < flowHeight {
		f.drawFigures(box.CutTop(2))
	} else {
		f.drawFlow(box.CutTop(flowHeight))
	}
	if box.H >= 36 && box.W >= 110 {
		f.drawBriefing(box.CutBottom(box.H * 3 / 10))
	}
	if box.H >= 15 {
		box.CutBottom(1)
	}
	if box.H >= 8 {
		f.drawGauges(box.CutBottom(2))
	}
	if box.H >= 8 {
		box.CutTop(1)
	}
	if box.H >= 12 {
		box.CutBottom(1)
	}
	if box.H >= 17 {
		lesser := box.CutBottom(max(8, box.H*2/5))
		f.drawCharts(lesser, max(1, min(lesser.W/36, 2), lesser.W/46), f.subject, retriesPanel, lossPanel, waitPanel, runningPanel, tokensPanel, cachePanel)
		box.CutBottom(1)
	}
	f.drawCharts(box, min(chartColumns(box), 2), f.subject, requestsPanel, waitingPanel)
}

func (f *frame) reading(label string, signal metrics.Signal) canvas.Line {
	return canvas.Faint.Text(label+" ").Add(canvas.Plain, f.subject.text(signal))
}

// drawFigures stands in for the flow where that does not fit.
func (f *frame) drawFigures(box canvas.Box) {
	box.Put(0, 0, canvas.Fit(box.W, "  ",
		f.reading("waiting", metrics.TotalQueueDepth), f.reading("in", metrics.ArrivalRate), f.reading("done", metrics.FinishRate),
		f.reading("running", metrics.BatchSize), f.reading("calls", metrics.CallRate)))
	box.Put(0, 1, canvas.Fit(box.W, "  ",
		f.reading("failing", metrics.FailedShare), f.reading("capacity", metrics.Capacity), f.reading("exec/call", metrics.ExecutionsPerCall)))
}

// A gauge is a signal in a few cells.
type gauge struct {
	label  string
	signal metrics.Signal
}

// The upper row tells a storm from overload, and the lower holds the usual figures.
var gauges = []struct {
	width        int
	upper, lower gauge
}{
	{14, gauge{"exec/call", metrics.ExecutionsPerCall}, gauge{"tokens", metrics.OutputTokenRate}},
	{20, gauge{"admission gap", metrics.AdmissionGap}, gauge{"1st token p95", metrics.FirstTokenP95}},
	{12, gauge{"wait", metrics.QueueWait}, gauge{"KV", metrics.KVShare}},
	{14, gauge{"waste", metrics.WastedShare}, gauge{"cache hit", metrics.CacheHitShare}},
	{14, gauge{"timeout", metrics.CallerTimeout}, gauge{"step", metrics.StepTime}},
}

func (f *frame) drawGauges(box canvas.Box) {
	spare := box.W + 1
	for _, column := range gauges {
		spare -= column.width + 1
	}
	spare = max(0, spare/len(gauges))
	for i, column := range gauges {
		if column.width > box.W {
			return
		}
		cell := box.CutLeft(column.width + spare + 1)
		for y, g := range []gauge{column.upper, column.lower} {
			if gpus := f.poolGPUs(); y == 1 && i == len(gauges)-1 && len(gpus) > 0 {
				cell.Put(0, y, gpuReading(gpus, cell.W))
				continue
			}
			cell.Put(0, y, f.reading(g.label, g.signal))
			if spare >= 8 { // anything shorter has no shape
				cell.Put(column.width+1, y, f.spark(f.subject, g.signal, spare-3))
			}
		}
	}
}

// drawBriefing uses the room of a large window for what otherwise takes a key.
func (f *frame) drawBriefing(box canvas.Box) {
	columns := box.Columns(3, 3)
	why, advice, events := columns[0], columns[1], columns[2]
	evidence := section("Evidence", bullets(why.W, f.headline.Evidence))
	if len(evidence)+2 < why.H {
		evidence = append(evidence, section("Cannot be seen", bullets(why.W, f.pool.Blind))...)
	}
	why.PutLines(shorten(evidence, why.H))
	if len(f.headline.Remedies) > 0 {
		advice.PutLines(shorten(section("What to do", numbered(advice.W, f.headline.Remedies)), advice.H))
	} else {
		f.latencyTable().draw(advice, nil)
	}
	past := f.pastEvents()
	events.CutTop(1).Put(0, 0, canvas.Bold.Text("Events"))
	if len(past) == 0 {
		events.Put(0, 0, canvas.Faint.Text("None so far."))
		return
	}
	f.eventTable(past[:max(0, min(len(past), events.H-1))]).draw(events, nil)
}
