// Package nvml reads NVIDIA GPUs through the driver's management library,
// which it loads at run time without cgo. Any call may block indefinitely.
package nvml

import (
	"errors"
	"fmt"
)

// ErrNoDriver means that this machine has no NVIDIA driver or GPU, or that this build cannot load one.
var ErrNoDriver = errors.New("no NVIDIA driver")

// A Device is one GPU at one moment.
type Device struct {
	Name   string
	Lost   bool // it has fallen off the bus
	Values map[Field]float64
}

// A Field is something that a device may report. Its value is the name of its
// series in recordings, and ends in its unit.
type Field string

// The fields.
const (
	Utilisation    Field = "nvml_utilization_percent"
	SMActivity     Field = "nvml_gpm_sm_percent"
	TensorActivity Field = "nvml_gpm_tensor_percent"
	DRAMActivity   Field = "nvml_gpm_dram_percent"
	MemoryUsed     Field = "nvml_memory_used_bytes"
	MemoryTotal    Field = "nvml_memory_total_bytes"
	Power          Field = "nvml_power_milliwatts"
	PowerLimit     Field = "nvml_power_limit_milliwatts"
	SMClock        Field = "nvml_sm_clock_mhz"
	MaxSMClock     Field = "nvml_max_sm_clock_mhz"
	MemoryClock    Field = "nvml_memory_clock_mhz"
	Temperature    Field = "nvml_temperature_celsius"
	ClockEvents    Field = "nvml_clock_event_reasons_mask"
)

// A status is an nvmlReturn_t.
type status int32

const (
	success          status = 0
	notSupported     status = 3
	noPermission     status = 4
	driverNotLoaded  status = 9
	functionNotFound status = 13
	gpuLost          status = 15
	blockedBySystem  status = 17
	versionMismatch  status = 18
	gpuNotFound      status = 28
	unknownError     status = 999
)

func (s status) Error() string {
	switch s {
	case noPermission, blockedBySystem:
		return "no permission to read the GPUs"
	case driverNotLoaded:
		return "the NVIDIA driver is not loaded"
	case gpuLost:
		return "the GPU has fallen off the bus"
	case versionMismatch:
		return "the NVIDIA driver and its library differ in version"
	case unknownError:
		return "unknown NVML error; a container may have lost its GPUs"
	}
	return fmt.Sprintf("NVML error %d", int32(s))
}

func (s status) Is(target error) bool {
	return target == ErrNoDriver && (s == driverNotLoaded || s == gpuNotFound)
}
