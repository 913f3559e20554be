// Package gpu reads this machine's GPUs as a page.
package gpu

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/nvml"
	"stormtop/sources/page"
)

const (
	targetName = "nvml:"

	// A healthy driver starts in 20 ms and reads a GPU in 10.
	nvmlStartWait = 50 * time.Millisecond
	nvmlReadWait  = 700 * time.Millisecond
)

// Local returns this machine's NVIDIA GPUs as one page, or nil if it has no driver.
func Local() *Source { return openGPUs("libnvidia-ml.so.1") }

// Source keeps NVML on a goroutine of its own, since a call into a sick
// driver can block for ever and cannot be cancelled.
type Source struct {
	library *nvml.Library
	busy    chan reply // of a call that has not returned; nil if there is none
	overdue bool
	layout  *page.Layout
}

type reply struct {
	devices []nvml.Device
	err     error
}

func openGPUs(path string) *Source {
	library, err := nvml.Load(path)
	if err != nil {
		return nil
	}
	g := &Source{library: library}
	g.begin(func() ([]nvml.Device, error) { return nil, library.Start() })
	if answer, ok := g.await(context.Background(), nvmlStartWait); ok && errors.Is(answer.err, nvml.ErrNoDriver) {
		return nil
	}
	g.overdue = false
	return g
}

func (g *Source) begin(call func() ([]nvml.Device, error)) {
	done := make(chan reply, 1)
	g.busy = done
	go func() {
		devices, err := call()
		done <- reply{devices, err}
	}()
}

// await waits for the call in progress, but only once, so that a stuck driver does not delay every round.
func (g *Source) await(ctx context.Context, patience time.Duration) (reply, bool) {
	if g.overdue && len(g.busy) == 0 {
		return reply{}, false
	}
	select {
	case answer := <-g.busy:
		g.busy, g.overdue = nil, false
		return answer, true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	g.overdue = true
	return reply{}, false
}

func (g *Source) Name() string { return targetName }

func (g *Source) Fetch(ctx context.Context) page.Fetch {
	f := page.Fetch{Target: targetName, Time: time.Now()}
	answer, ok := reply{}, true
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
		f.Layout, f.Values = g.page(answer.devices)
	}
	return f
}

func (g *Source) page(devices []nvml.Device) (*page.Layout, []float64) {
	var all []page.Series
	var values []float64
	for i, device := range devices {
		labels := []page.Label{{Name: "gpu", Value: strconv.Itoa(i)}, {Name: "name", Value: device.Name}}
		present := 1.0
		if device.Lost {
			present = 0
		}
		all, values = append(all, page.Series{Name: dialect.NVMLDevice, Labels: labels}), append(values, present)
		for _, field := range slices.Sorted(maps.Keys(device.Values)) {
			all, values = append(all, page.Series{Name: string(field), Labels: labels}), append(values, device.Values[field])
		}
	}
	if g.layout == nil || !slices.EqualFunc(all, g.layout.Series, page.SameSeries) {
		g.layout = page.NewLayout(all)
	}
	return g.layout, values
}
