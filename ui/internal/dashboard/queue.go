package dashboard

import (
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/view"
)

var queueSignals = []metrics.Signal{
	metrics.QueueDepth, metrics.ProxyQueueDepth, metrics.BatchSize, metrics.ExpectedQueue,
	metrics.DeferredDepth, metrics.QueueGrowth, metrics.QueueWait, metrics.CallerTimeout,
	metrics.AdmittedTokenRate, metrics.PromptTokenRate, metrics.AdmissionGapTokens, metrics.DiscardedPrefill,
	metrics.AdmissionGap, metrics.AbandonQueuedRate, metrics.AbandonRate, metrics.LostBeforeEngine,
}

func (f *frame) queueView(size view.Size) view.Text {
	l := &f.lists[queueScreen]
	selected := setRows(l, queueSignals, func(s metrics.Signal) any { return s })
	var title string
	if f.pool.Limit != "" {
		title = "limit: " + strings.TrimPrefix(string(f.pool.Limit), "the ")
	}
	half := len(queueSignals) / 2
	left, right := queueSignals[:half], queueSignals[half:]
	spare := size.W - signalTableWidth(left) - signalTableWidth(right) - 2*markWidth - view.Gap
	if spare < 0 || size.H <= half {
		return f.signalTable(f.subject, title, queueSignals, size.W-markWidth).view(l)(size)
	}
	column := func(title string, signals []metrics.Signal, selected int) view.Part {
		width := signalTableWidth(signals) + spare/2
		return view.Fixed(markWidth+width, f.signalTable(f.subject, title, signals, width).view(l.part(selected)))
	}
	return view.Rows(size,
		view.Fill(f.signalCharts(f.subject, waitingPanel, prefillPanel, admissionPanel, waitPanel, endingsPanel, retriesPanel)),
		blank.If(size.H > half+9),
		view.Fixed(1+half, func(size view.Size) view.Text {
			return view.Columns(size, column("", left, selected), column(title, right, selected-half))
		}))
}
