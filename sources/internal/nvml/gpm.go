package nvml

import (
	"structs"
	"time"
	"unsafe"
)

// A gpmSampler reads the performance counters of Hopper and later GPUs. Unlike
// utilisation, they tell a busy GPU from one stuck in a single kernel. Each
// figure is the mean between two samples.
type gpmSampler struct {
	older, newer uintptr
	olderAt      time.Time // zero if older holds no sample
	request      gpmRequest
}

// NVML needs its two samples to be further apart than this.
const shortestGPMSpan = 100 * time.Millisecond

var gpmMetrics = [...]struct {
	id    uint32
	field Field
}{{2, SMActivity}, {5, TensorActivity}, {10, DRAMActivity}}

// gpmRequest is nvmlGpmMetricsGet_t. Its array grows with each driver, and had 477 entries in API 13.
type gpmRequest struct {
	_                structs.HostLayout
	version, count   uint32
	sample1, sample2 uintptr
	metrics          [512]struct {
		id     uint32
		status status
		value  float64
		_      [3]uintptr // its names
	}
}

func newGPMSampler(l *Library, device uintptr) *gpmSampler {
	support := struct{ version, supported uint32 }{version: 1}
	if l.call("nvmlGpmQueryDeviceSupport", device, uintptr(unsafe.Pointer(&support))) != success || support.supported == 0 {
		return nil
	}
	g := new(gpmSampler)
	if l.call("nvmlGpmSampleAlloc", uintptr(unsafe.Pointer(&g.older))) != success ||
		l.call("nvmlGpmSampleAlloc", uintptr(unsafe.Pointer(&g.newer))) != success {
		g.free(l)
		return nil
	}
	return g
}

func (g *gpmSampler) free(l *Library) {
	if g == nil {
		return
	}
	for _, sample := range []uintptr{g.older, g.newer} {
		if sample != 0 {
			_ = l.call("nvmlGpmSampleFree", sample)
		}
	}
}

func (g *gpmSampler) read(l *Library, device uintptr, into map[Field]float64) {
	if g == nil || time.Since(g.olderAt) <= shortestGPMSpan {
		return
	}
	if l.call("nvmlGpmSampleGet", device, g.newer) != success {
		g.olderAt = time.Time{}
		return
	}
	if !g.olderAt.IsZero() {
		r := &g.request
		r.version, r.count, r.sample1, r.sample2 = 1, uint32(len(gpmMetrics)), g.older, g.newer
		for i, metric := range gpmMetrics {
			r.metrics[i].id = metric.id
		}
		answered := l.call("nvmlGpmMetricsGet", uintptr(unsafe.Pointer(r))) == success
		for i, metric := range gpmMetrics {
			if answered && r.metrics[i].status == success {
				into[metric.field] = r.metrics[i].value
			}
		}
	}
	g.older, g.newer, g.olderAt = g.newer, g.older, time.Now()
}
