package sources

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/nvml"
)

const (
	nvmlTarget = "nvml:"
	// nvmlDevice is 1 for each GPU, or 0 if it has fallen off the bus.
	nvmlDevice = "nvml_device_present"

	// A healthy driver starts in 20 ms and reads a GPU in 10.
	nvmlStartWait = 50 * time.Millisecond
	nvmlReadWait  = 700 * time.Millisecond
)

// LocalGPUs returns this machine's NVIDIA GPUs as one page, or nil if it has no driver.
func LocalGPUs() Source { return openGPUs("libnvidia-ml.so.1") }

// gpuSource keeps NVML on a goroutine of its own, since a call into a sick
// driver can block for ever and cannot be cancelled.
type gpuSource struct {
	library *nvml.Library
	busy    chan gpuAnswer // of a call that has not returned; nil if there is none
	overdue bool
	layout  *layout
}

type gpuAnswer struct {
	devices []nvml.Device
	err     error
}

func openGPUs(path string) Source {
	library, err := nvml.Load(path)
	if err != nil {
		return nil
	}
	g := &gpuSource{library: library}
	g.begin(func() ([]nvml.Device, error) { return nil, library.Start() })
	if answer, ok := g.await(context.Background(), nvmlStartWait); ok && errors.Is(answer.err, nvml.ErrNoDriver) {
		return nil
	}
	g.overdue = false
	return g
}

func (g *gpuSource) begin(call func() ([]nvml.Device, error)) {
	done := make(chan gpuAnswer, 1)
	g.busy = done
	go func() {
		devices, err := call()
		done <- gpuAnswer{devices, err}
	}()
}

// await waits for the call in progress, but only once, so that a stuck driver does not delay every round.
func (g *gpuSource) await(ctx context.Context, patience time.Duration) (gpuAnswer, bool) {
	if g.overdue && len(g.busy) == 0 {
		return gpuAnswer{}, false
	}
	select {
	case answer := <-g.busy:
		g.busy, g.overdue = nil, false
		return answer, true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	g.overdue = true
	return gpuAnswer{}, false
}

func (g *gpuSource) Name() string { return nvmlTarget }

func (g *gpuSource) Fetch(ctx context.Context) Fetch {
	f := Fetch{Target: nvmlTarget, Time: time.Now()}
	answer, ok := gpuAnswer{}, true
	if g.busy != nil {
		_, ok = g.await(ctx, nvmlReadWait) // an earlier call's answer is out of date
	}
	if ok {
		g.begin(g.library.Read)
		answer, ok = g.await(ctx, nvmlReadWait)
	}
	f.Took = time.Since(f.Time)
	switch {
	case !ok:
		f.Problem = metrics.Problem{Kind: metrics.TimedOut, Detail: "the NVIDIA driver does not answer"}
	case answer.err != nil:
		f.Problem = metrics.Problem{Kind: metrics.Unreachable, Detail: answer.err.Error()}
	default:
		f.layout, f.values = g.page(answer.devices)
	}
	return f
}

func (g *gpuSource) page(devices []nvml.Device) (*layout, []float64) {
	var all []series
	var values []float64
	for i, device := range devices {
		labels := []label{{"gpu", strconv.Itoa(i)}, {"name", device.Name}}
		present := 1.0
		if device.Lost {
			present = 0
		}
		all, values = append(all, series{nvmlDevice, labels}), append(values, present)
		for _, field := range slices.Sorted(maps.Keys(device.Values)) {
			all, values = append(all, series{string(field), labels}), append(values, device.Values[field])
		}
	}
	if g.layout == nil || !slices.EqualFunc(all, g.layout.series, sameSeries) {
		g.layout = newLayout(all)
	}
	return g.layout, values
}

func sameSeries(a, b series) bool { return a.name == b.name && slices.Equal(a.labels, b.labels) }
