package dashboard

import (
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

// poolGPUs returns the GPUs on the hosts of the pool's engines.
func (f *frame) poolGPUs() (gpus []*metrics.GPUState) {
	for i := range f.snapshot.GPUs {
		if gpu := &f.snapshot.GPUs[i]; slices.Contains(gpu.Pools, f.pool.Name) {
			gpus = append(gpus, gpu)
		}
	}
	return gpus
}

// allGPUs lists those of the pool on screen first.
func (f *frame) allGPUs() []*metrics.GPUState {
	gpus := f.poolGPUs()
	for i := range f.snapshot.GPUs {
		if gpu := &f.snapshot.GPUs[i]; !slices.Contains(gpu.Pools, f.pool.Name) {
			gpus = append(gpus, gpu)
		}
	}
	return gpus
}

func gpuTable(gpus []*metrics.GPUState, width int) table {
	return table{[]column{
		nameColumn("gpu", width/4, gpus, gpuName), {title: "busy"}, {title: "memory", width: 12}, {title: "power", width: 9},
		{title: "SM clock", width: 12}, {title: "temp", width: 5}, {title: "held down by", width: rest, left: true},
	}, len(gpus), func(i int) []view.Text {
		g := gpus[i]
		const gibibyte = 1 << 30
		return []view.Text{
			view.Plain.Text(gpuName(g)), number(format.Share(g.Utilisation)),
			number(outOf(g.MemoryUsed/gibibyte, g.MemoryTotal/gibibyte, "GiB")), number(outOf(g.Power, g.PowerLimit, "W")),
			number(outOf(g.SMClock, g.MaxSMClock, "MHz")), number(outOf(g.Temperature, metrics.Unknown(), "°C")),
			view.Yellow.Text(strings.Join(g.Throttles, ", ")),
		}
	}}
}

func (f *frame) gpuView(gpu *metrics.GPUState) view.View {
	return func(size view.Size) view.Text {
		return view.Rows(size, view.Line(describeGPU(gpu)), view.Fill(f.columnCharts(history.GPU(gpu), history.GPUColumns(gpu), gpuPanels...)))
	}
}

func gpuName(g *metrics.GPUState) string { return strings.TrimSpace(g.Host + " GPU" + g.Index) }

func describeGPU(g *metrics.GPUState) view.Text {
	pools := "no watched engine on its host"
	if len(g.Pools) > 0 {
		pools = "on the host of " + strings.Join(g.Pools, ", ")
	}
	return view.Join(" · ", view.Faint.Text(g.Name), view.Yellow.Text(strings.Join(g.Throttles, ", ")), view.Faint.Text(pools))
}

// outOf writes a value with its unit and, if that is known, its limit: 578/700W.
func outOf(value, limit float64, unit string) string {
	switch {
	case !metrics.Known(value):
		return format.Unknown
	case !metrics.Known(limit):
		return format.Count(value) + unit
	}
	return format.Count(value) + "/" + format.Count(limit) + unit
}

// gpuReading describes the first GPU that is held down, or else the first of all.
func gpuReading(gpus []*metrics.GPUState, width int) view.Text {
	heldDown := func(g *metrics.GPUState) bool { // a busy GPU is often at its power cap
		return slices.ContainsFunc(g.Throttles, func(reason string) bool { return reason != "power cap" })
	}
	g := gpus[max(0, slices.IndexFunc(gpus, heldDown))]
	if heldDown(g) {
		return view.Fit(width, " ", view.Yellow.Text("GPU"+g.Index+" throttled"), view.Yellow.Text("("+g.Throttles[0]+")"))
	}
	return view.Fit(width, " ", view.Faint.Text("GPU"+g.Index), number(format.Share(g.Utilisation)),
		number(outOf(g.Temperature, metrics.Unknown(), "°C")), number(outOf(g.Power, g.PowerLimit, "W")))
}
