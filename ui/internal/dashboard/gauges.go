package dashboard

import (
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/view"
)

// These three tell a storm from overload, so they are there whatever is wrong.
var standingGauges = []metrics.Signal{metrics.ExecutionsPerCall, metrics.AdmissionGapTokens, metrics.QueueWait}

// A column is as wide as its longest reading, so that nothing moves as numbers change.
var gaugeWidths = []int{len("prompt tokens 43.0k/s"), len("admission gap ~43.0k tok/s"), len("wait by Little's law ~2m05s"), 23, 23}

// gaugesView has two rows in as many columns as fit, and gives what is left to sparklines.
func (f *frame) gaugesView(size view.Size) view.Text {
	widths, spare := gaugeWidths, size.W+view.Gap
	for i, width := range widths {
		if spare < width+view.Gap {
			widths = widths[:max(i, 1)]
			break
		}
		spare -= width + view.Gap
	}
	spare /= len(widths)
	figures := f.angle.figures
	upper, lower := slices.Concat(standingGauges, figures[len(widths):]), figures
	var parts []view.Part
	for i, width := range widths {
		cell := func(signal metrics.Signal) view.Text {
			spark := func(size view.Size) view.Text { return f.spark(f.subject, signal, size.W) }
			return view.Columns(view.Size{W: width + spare, H: 1},
				view.Fill(spark).If(spare >= view.Gap+shortestSpark), view.Fixed(width, f.gaugeReading(signal).Left))
		}
		last := cell(lower[i])
		if gpus := f.poolGPUs(); i == len(widths)-1 && len(gpus) > 0 {
			last = gpuReading(gpus, width+spare)
		}
		parts = append(parts, view.Fixed(width+spare, view.Stack(cell(upper[i]), last).Left))
	}
	return view.Columns(size, parts...)
}

func (f *frame) gaugeReading(signal metrics.Signal) view.Text {
	switch value := f.subject.text(signal); signal {
	case metrics.AdmissionGapTokens:
		return view.Faint.Text("admission gap ") + number(strings.Replace(value, "/s", " tok/s", 1))
	case metrics.QueueWait:
		return view.Faint.Text("wait by Little's law ") + number(value)
	default:
		return f.reading(signal)
	}
}
