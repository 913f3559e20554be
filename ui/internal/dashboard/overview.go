package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
)

// Under this many rows for the verdict and the rest, the overview has no charts.
const fullOverviewHeight = 16

func (f *frame) drawOverview(box canvas.Box) {
	if box.W < flowWidth || box.H < flowHeight {
		f.drawFigures(box.CutTop(min(box.H, 2)))
	} else {
		f.drawFlow(box.CutTop(flowHeight))
	}
	if box.H >= 8 {
		f.drawGauges(box.CutBottom(2))
	}
	if box.H >= 8 {
		box.CutTop(1)
	}
	if box.H >= 18 {
		box.CutBottom(1)
	}
	if box.H >= 34 && box.W >= 110 {
		f.drawBriefing(box.CutBottom(box.H / 3))
		box.CutBottom(1)
	}
	f.drawSignals(box, f.subject, requestsPanel, waitingPanel, waitPanel, retriesPanel, lossPanel, tokensPanel, runningPanel, cachePanel, stepPanel)
}

func (f *frame) reading(label string, signal metrics.Signal) canvas.Line {
	return canvas.Faint.Text(label + " ").Add(canvas.Plain, f.subject.text(signal))
}

// drawFigures stands in for the flow where that does not fit.
func (f *frame) drawFigures(box canvas.Box) {
	box.Put(0, 0, canvas.Fit(box.W, "  ",
		f.reading("waiting", metrics.TotalQueueDepth), f.reading("in", metrics.ArrivalRate), f.reading("done", metrics.FinishRate),
		f.reading("running", metrics.BatchSize), f.reading("calls", metrics.CallRate)))
	box.Put(0, 1, canvas.Fit(box.W, "  ",
		f.reading("failing", metrics.FailedShare), f.reading("capacity", metrics.Capacity), f.reading("exec/call", metrics.ExecutionsPerCall)))
}

// drawGauges shows the signals that tell a storm from overload, and under them the usual ones.
func (f *frame) drawGauges(box canvas.Box) {
	gauges := []struct {
		label  string
		signal metrics.Signal
		value  int // cells kept for it
	}{
		{"exec/call", metrics.ExecutionsPerCall, 3}, {"admission gap", metrics.AdmissionGap, 6},
		{"wait", metrics.QueueWait, 6}, {"waste", metrics.WastedShare, 5},
	}
	const gap, usedByWords = 2, 31 + 20 + 4*2 + 3*2
	row, sparks := box.CutTop(1), max(0, (box.W-usedByWords)/len(gauges))
	for _, g := range gauges {
		words := len(g.label) + g.value + 2
		if words-1 > row.W {
			break
		}
		cell := row.CutLeft(words + sparks + gap)
		cell.Put(0, 0, f.reading(g.label, g.signal))
		cell.Put(words, 0, f.spark(f.subject, g.signal, sparks))
	}

	usual := []canvas.Line{
		f.reading("first token p95", metrics.FirstTokenP95), f.reading("tokens", metrics.OutputTokenRate),
		f.reading("KV", metrics.KVShare), f.reading("cache hit", metrics.CacheHitShare),
	}
	gpus := f.poolGPUs()
	for _, gpu := range gpus {
		usual = append(usual, gpuReading(gpu, box.W >= 100))
	}
	usual = append(usual, f.reading("step", metrics.StepTime), f.reading("preemptions", metrics.PreemptionRate))
	box.Put(0, 0, canvas.Fit(box.W, "  ", usual...))
}

// drawBriefing uses the room of a large window for what otherwise takes a key.
func (f *frame) drawBriefing(box canvas.Box) {
	columns := box.Columns(3, 2)
	why, advice, events := columns[0], columns[1], columns[2]
	evidence := slices.Concat(section("Evidence", bullets(why.W, f.headline.Evidence)), section("Cannot be seen", bullets(why.W, f.pool.Blind)))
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
