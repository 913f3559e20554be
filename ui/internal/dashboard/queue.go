package dashboard

import (
	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

var queueSignals = []metrics.Signal{
	metrics.QueueDepth, metrics.ProxyQueueDepth, metrics.TotalQueueDepth, metrics.ExpectedQueue,
	metrics.DeferredDepth, metrics.QueueGrowth, metrics.QueueWait, metrics.CallerTimeout,
	metrics.ArrivalRate, metrics.StartRate, metrics.AdmissionGap, metrics.AdmissionGapTokens,
	metrics.AbandonQueuedRate, metrics.AbandonRate, metrics.LostBeforeEngine, metrics.DiscardedPrefill,
}

func (f *frame) drawQueue(box canvas.Box) {
	l := &f.lists[queueScreen]
	selected := setRows(l, queueSignals, func(s metrics.Signal) any { return s })
	if box.W < 76 || box.H < 10 {
		f.signalTable(f.subject, queueSignals, box.W).draw(box, l)
		return
	}
	half := len(queueSignals) / 2
	for i, column := range box.CutBottom(1+half).Columns(2, 0) {
		if marks := column.CutLeft(2); selected/half == i {
			marks.Put(0, 1+selected%half, selectionMark)
		}
		t := f.signalTable(f.subject, queueSignals[i*half:][:half], column.W-1)
		if i == 0 && f.pool.Limit != "" {
			t.columns[0].title = "limit: " + string(f.pool.Limit)
		}
		t.draw(column, nil)
	}
	if box.H > 8 {
		box.CutBottom(1)
	}
	f.drawSignals(box, f.subject, waitingPanel, admissionPanel, waitPanel, endingsPanel, retriesPanel, runningPanel)
}

// signalTable lists signals with their value now, their peak over the charts' span, and their shape.
func (f *frame) signalTable(s subject, signals []metrics.Signal, width int) table {
	const label, value = 20, 7
	sparks := width - label - 2*value - 8
	columns := []column{{width: label, left: true}, {title: "now", width: value}, {title: "peak", width: value - 1}}
	if sparks >= 4 {
		columns = append(columns, column{width: sparks, left: true})
	}
	return table{columns, len(signals), func(i int) []canvas.Line {
		signal := signals[i]
		peak := history.Peak(f.trace(s.past, int(signal), 30))
		return []canvas.Line{
			canvas.Plain.Text(signal.Info().Label), s.number(signal),
			canvas.Faint.Text(format.Value(signal.Info().Unit, peak)), f.spark(s, signal, sparks),
		}
	}}
}
