package dialect

import (
	"cmp"
	"slices"

	"stormtop/metrics"
	"stormtop/sources/internal/nvml"
	"stormtop/sources/page"
)

// A gpuDialect reads a page of GPUs. Each term gives the unit of [metrics.GPU].
type gpuDialect struct {
	product   string
	signature []string // any of these series identifies the product
	model     string   // the label that names the kind of GPU
	terms     [gpuFields]term
}

// What a page may say of one GPU.
const (
	gpuPresent = iota
	gpuUtilisation
	gpuSMActivity
	gpuTensorActivity
	gpuDRAMActivity
	gpuMemoryUsed
	gpuMemoryTotal
	gpuPower
	gpuPowerLimit
	gpuSMClock
	gpuMaxSMClock
	gpuMemoryClock
	gpuTemperature
	gpuClockEvents
	gpuFields
)

func nvmlField(field nvml.Field, scale float64) term {
	return largest(string(field)).times(constant(scale))
}

var nvmlPage = gpuDialect{
	product:   "NVML",
	signature: []string{NVMLDevice},
	model:     "name",
	terms: [gpuFields]term{
		gpuPresent:        largest(NVMLDevice),
		gpuUtilisation:    nvmlField(nvml.Utilisation, 0.01),
		gpuSMActivity:     nvmlField(nvml.SMActivity, 0.01),
		gpuTensorActivity: nvmlField(nvml.TensorActivity, 0.01),
		gpuDRAMActivity:   nvmlField(nvml.DRAMActivity, 0.01),
		gpuMemoryUsed:     nvmlField(nvml.MemoryUsed, 1),
		gpuMemoryTotal:    nvmlField(nvml.MemoryTotal, 1),
		gpuPower:          nvmlField(nvml.Power, 0.001),
		gpuPowerLimit:     nvmlField(nvml.PowerLimit, 0.001),
		gpuSMClock:        nvmlField(nvml.SMClock, 1),
		gpuMaxSMClock:     nvmlField(nvml.MaxSMClock, 1),
		gpuMemoryClock:    nvmlField(nvml.MemoryClock, 1),
		gpuTemperature:    nvmlField(nvml.Temperature, 1),
		gpuClockEvents:    nvmlField(nvml.ClockEvents, 1),
	},
}

// dcgmBlank is the least of the values with which DCGM says "no data".
const dcgmBlank = 0x7ffffff0

// dcgmField takes the largest of its series, since a GPU that pods share is listed once for each.
func dcgmField(name string, scale float64) term {
	field := largest("DCGM_FI_" + name)
	return term{field.names, func(p rows) formula {
		read := field.bind(p)
		if read == nil {
			return nil
		}
		return func(values []float64) float64 {
			if v := read(values); v < dcgmBlank {
				return v * scale
			}
			return metrics.Unknown()
		}
	}}
}

var dcgm = gpuDialect{
	product:   "dcgm-exporter",
	signature: []string{"DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_POWER_USAGE"},
	model:     "modelName",
	terms: [gpuFields]term{
		// A MIG instance has only the second.
		gpuUtilisation:    first(dcgmField("DEV_GPU_UTIL", 0.01), dcgmField("PROF_GR_ENGINE_ACTIVE", 1)),
		gpuSMActivity:     dcgmField("PROF_SM_ACTIVE", 1),
		gpuTensorActivity: dcgmField("PROF_PIPE_TENSOR_ACTIVE", 1),
		gpuDRAMActivity:   dcgmField("PROF_DRAM_ACTIVE", 1),
		gpuMemoryUsed:     dcgmField("DEV_FB_USED", 1<<20),
		gpuMemoryTotal: first(
			dcgmField("DEV_FB_TOTAL", 1<<20),
			plus(dcgmField("DEV_FB_USED", 1<<20), dcgmField("DEV_FB_FREE", 1<<20), dcgmField("DEV_FB_RESERVED", 1<<20).orZero())),
		gpuPower:       dcgmField("DEV_POWER_USAGE", 1),
		gpuPowerLimit:  first(dcgmField("DEV_ENFORCED_POWER_LIMIT", 1), dcgmField("DEV_POWER_MGMT_LIMIT", 1)),
		gpuSMClock:     dcgmField("DEV_SM_CLOCK", 1),
		gpuMaxSMClock:  dcgmField("DEV_MAX_SM_CLOCK", 1),
		gpuMemoryClock: dcgmField("DEV_MEM_CLOCK", 1),
		gpuTemperature: dcgmField("DEV_GPU_TEMP", 1),
		gpuClockEvents: first(dcgmField("DEV_CLOCKS_EVENT_REASONS", 1), dcgmField("DEV_CLOCK_THROTTLE_REASONS", 1)),
	},
}

func (d gpuDialect) name() string { return d.product }

func (gpuDialect) behind([]metrics.Role, []metrics.Distribution) []string { return nil }

func (d gpuDialect) bind(p rows) page.Reader {
	if !slices.ContainsFunc(d.signature, p.has) {
		return nil
	}
	indexes, groups := p.groupBy(gpuIndex)
	var readers []func([]float64) metrics.GPU
	for _, index := range indexes {
		if index != "" {
			readers = append(readers, d.bindGPU(index, groups[index]))
		}
	}
	return func(values []float64, into *metrics.Reading) {
		into.GPUs = make([]metrics.GPU, len(readers))
		for i, read := range readers {
			into.GPUs[i] = read(values)
		}
	}
}

// gpuIndex is a GPU's number, followed by its MIG instance's.
func gpuIndex(s page.Series) string {
	if instance := s.Label("GPU_I_ID"); instance != "" {
		return s.Label("gpu") + "/" + instance
	}
	return s.Label("gpu")
}

func (d gpuDialect) bindGPU(index string, p rows) func([]float64) metrics.GPU {
	var formulas [gpuFields]formula
	for field, t := range d.terms {
		if t.bind != nil {
			formulas[field] = t.bind(p)
		}
	}
	name, host := p[0].Label(d.model), cmp.Or(p[0].Label("hostname"), p[0].Label("Hostname"))
	return func(values []float64) metrics.GPU {
		read := func(field int) float64 {
			if formulas[field] != nil {
				if v := formulas[field](values); metrics.Known(v) {
					return v
				}
			}
			return metrics.Unknown()
		}
		gpu := metrics.GPU{
			Index: index, Name: name, Host: host,
			Utilisation: read(gpuUtilisation),
			SMActivity:  read(gpuSMActivity), TensorActivity: read(gpuTensorActivity), DRAMActivity: read(gpuDRAMActivity),
			MemoryUsed: read(gpuMemoryUsed), MemoryTotal: read(gpuMemoryTotal),
			Power: read(gpuPower), PowerLimit: read(gpuPowerLimit),
			SMClock: read(gpuSMClock), MaxSMClock: read(gpuMaxSMClock), MemoryClock: read(gpuMemoryClock),
			Temperature: read(gpuTemperature),
			Throttles:   throttles(read(gpuClockEvents)),
		}
		if read(gpuPresent) == 0 {
			gpu.Name = "fell off the bus"
		}
		return gpu
	}
}

// clockEvents are the bits of NVML's mask that hold a working GPU's clock down. Idling (0x1) is not one.
var clockEvents = []struct {
	bit   uint64
	words string
}{
	{0x80, "power brake"},
	{0x40, "hardware thermal slowdown"},
	{0x08, "hardware slowdown"},
	{0x20, "thermal limit"},
	{0x04, "power cap"},
	{0x02, "clock setting"},
	{0x10, "sync boost"},
	{0x100, "display clock"},
}

func throttles(mask float64) (reasons []string) {
	for _, event := range clockEvents {
		if mask > 0 && uint64(mask)&event.bit != 0 {
			reasons = append(reasons, event.words)
		}
	}
	return reasons
}

// NVMLDevice is 1 for each GPU, or 0 if it has fallen off the bus.
const NVMLDevice = "nvml_device_present"
