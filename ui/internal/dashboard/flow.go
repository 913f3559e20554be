package dashboard

import (
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

const flowWidth, flowHeight = 78, 3

// A stage is one place that a request passes, and what is lost or left there.
type stage struct {
	name        string
	width       int // at the flow's narrowest
	style       view.Style
	value, side string
	onward      view.Text // written on the arrow to the next stage
	note        view.Text
}

// flowView follows a request from its caller to its end:
//
//	calls ─ ×3.1 ─▶ attempts ─────▶ waiting ──────▶ running ──────▶ finished
//	~3.4/s          10.4/s          66              16 of 16        0.6/s
//	~82% fail                       ~2.0/s gave up  ~7.8/s gave up  capacity ~5.2/s
func (f *frame) flowView(size view.Size) view.Text {
	const mostSpare = 24
	stages := f.stages()
	spare := min((size.W-flowWidth)/len(stages), mostSpare)
	var columns []view.Part
	for i, s := range stages {
		width, name := s.width+spare, s.style.Text(s.name)
		if i < len(stages)-1 {
			name += arrow(width-len(s.name), s.onward)
		}
		value := view.Fit(width, " ", view.Bold.Text(s.value), view.Faint.Text(s.side))
		columns = append(columns, view.Fixed(width, view.Stack(name, value, s.note).Left))
	}
	return view.Columns(size, columns...)
}

func arrow(width int, label view.Text) view.Text {
	shaft := max(0, width-2-label.Width())
	return " " + view.Faint.Text(strings.Repeat("─", shaft/2)) + label + view.Faint.Text(strings.Repeat("─", shaft-shaft/2)+"▶")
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
	gaveUp := func(rate float64) view.Text {
		switch {
		case !(rate >= 0.005):
			return ""
		case rate < 0.095: // more digits would not fit
			return lost.Text("<0.1/s gave up")
		case rate >= 9.95:
			return lost.Text("~" + format.Count(rate) + "/s gave up")
		}
		return lost.Text("~" + format.Rate(rate) + " gave up")
	}
	queuedGaveUp := s[metrics.AbandonQueuedRate]
	if !metrics.Known(queuedGaveUp) {
		queuedGaveUp = 0
	}
	attempts := text(metrics.ArrivalRate)
	if offered := f.pool.Attempts() * s[metrics.SamplesPerCall]; offered > 1.01*s[metrics.ArrivalRate] { // the rest wait in the proxy
		attempts = "~" + format.Rate(offered)
	}
	var inProxy, proxy string
	if s[metrics.ProxyQueueDepth] >= 1 {
		inProxy, proxy = " +"+text(metrics.ProxyQueueDepth), "proxy"
	}
	multiplier := view.Faint.Text("×?")
	if ratio := s[metrics.ExecutionsPerCall]; metrics.Known(ratio) {
		multiplier = view.Bold.Text("×" + format.Number(ratio))
	}
	var capacity view.Text
	if metrics.Known(s[metrics.Capacity]) {
		capacity = f.reading(metrics.Capacity)
	}
	return []stage{
		{name: "calls", width: 12, style: asked, value: text(metrics.CallRate), onward: multiplier, note: lost.Text(when(metrics.FailedShare, "", " fail"))},
		{name: "attempts", width: 14, style: load, value: attempts, note: lost.Text(when(metrics.RefusalRate, "", " refused"))},
		{
			name: "waiting", width: 14, style: queued, value: text(metrics.QueueDepth) + inProxy, side: proxy,
			note: gaveUp(queuedGaveUp),
		},
		{name: "running", width: 14, style: running, value: text(metrics.BatchSize), side: when(metrics.Slots, "of ", ""), note: gaveUp(s[metrics.AbandonRate] - queuedGaveUp)},
		{name: "finished", width: 16, style: served, value: text(metrics.FinishRate), side: when(metrics.LateShare, "", " late"), note: capacity},
	}
}
