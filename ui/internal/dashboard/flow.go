package dashboard

import (
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
)

const flowWidth, flowHeight = 76, 3

// A stage is one place that a request passes, and what is lost or left there.
type stage struct {
	name        string
	style       canvas.Style
	value, side string
	onward      canvas.Line // written on the arrow to the next stage
	note        canvas.Line
}

// drawFlow follows a request from its caller to its end:
//
//	calls ─ ×3.1 ─▶ arrive ───────▶ waiting ──────▶ running ──────▶ done
//	~3.4/s          10.4/s          66              16 of 16        0.6/s
//	~82% fail                       ~2.0/s quit     ~7.8/s quit     capacity ~5.2/s
func (f *frame) drawFlow(box canvas.Box) {
	stages := f.stages()
	width := min((box.W+1)/len(stages), 40)
	for i, s := range stages {
		cell := box
		if i < len(stages)-1 {
			cell = box.CutLeft(width)
			cell.Put(len(s.name), 0, arrow(width-len(s.name), s.onward))
		}
		cell.Put(0, 0, s.style.Text(s.name))
		cell.Put(0, 1, canvas.Fit(cell.W-1, " ", canvas.Bold.Text(s.value), canvas.Faint.Text(s.side)))
		cell.Put(0, 2, s.note)
	}
}

func arrow(width int, label canvas.Line) canvas.Line {
	shaft := max(0, width-3-label.Width())
	return canvas.Join("", canvas.Faint.Text(" "+strings.Repeat("─", shaft/2)), label, canvas.Faint.Text(strings.Repeat("─", shaft-shaft/2)+"▶"))
}

func (f *frame) stages() []stage {
	s, text := f.subject.signals, f.subject.text
	// when writes a phrase about a signal, unless that is unknown or too small to show.
	when := func(signal metrics.Signal, before, after string) string {
		if !(s[signal] >= 0.005) {
			return ""
		}
		return before + text(signal) + after
	}
	var abandonedRunning string
	if rate := s[metrics.AbandonRate] - s[metrics.AbandonQueuedRate]; rate >= 0.005 {
		abandonedRunning = "~" + format.Rate(rate) + " quit"
	} else if !metrics.Known(rate) {
		abandonedRunning = when(metrics.AbandonRate, "", " quit")
	}
	var inProxy, proxy string
	if s[metrics.ProxyQueueDepth] >= 1 {
		inProxy, proxy = " +"+text(metrics.ProxyQueueDepth), "proxy"
	}
	var multiplier canvas.Line
	if ratio := s[metrics.ExecutionsPerCall]; metrics.Known(ratio) {
		multiplier = canvas.Bold.Text(" ×" + format.Number(ratio) + " ")
	}
	var capacity canvas.Line
	if metrics.Known(s[metrics.Capacity]) {
		capacity = f.reading("capacity", metrics.Capacity)
	}
	return []stage{
		{name: "calls", style: asked, value: text(metrics.CallRate), onward: multiplier, note: lost.Text(when(metrics.FailedShare, "", " fail"))},
		{name: "arrive", style: load, value: text(metrics.ArrivalRate), note: lost.Text(when(metrics.RefusalRate, "", " refused"))},
		{
			name: "waiting", style: queued, value: text(metrics.QueueDepth) + inProxy, side: proxy,
			note: lost.Text(when(metrics.AbandonQueuedRate, "", " quit")),
		},
		{name: "running", value: text(metrics.BatchSize), side: when(metrics.Slots, "of ", ""), note: lost.Text(abandonedRunning)},
		{name: "done", style: served, value: text(metrics.FinishRate), side: when(metrics.LateShare, "", " late"), note: capacity},
	}
}
