package dashboard

import "stormtop/ui/internal/canvas"

func (f *frame) drawCapacity(box canvas.Box) {
	f.drawSignals(box, f.subject, requestsPanel, runningPanel)
}
