package nvml

import (
	"bytes"
	"structs"
	"unsafe"
)

// A Library is a loaded NVML. It is not safe for concurrent use.
type Library struct {
	invoke  func(name string, args ...uintptr) status
	devices []*device // nil until started
}

type device struct {
	handle     uintptr
	opened     status
	name       string
	maxSMClock uint32      // 0 if unknown; constant, and slow to ask for
	activity   *gpmSampler // nil before Hopper
}

// call passes on a C function's arguments. The directive keeps what they point to alive and in place.
//
//go:uintptrescapes
func (l *Library) call(name string, args ...uintptr) status { return l.invoke(name, args...) }

// Start connects to the driver, if that has not been done yet.
func (l *Library) Start() error {
	if l.devices != nil {
		return nil
	}
	if s := l.call("nvmlInit_v2"); s != success {
		return s
	}
	var count uint32
	s := l.call("nvmlDeviceGetCount_v2", uintptr(unsafe.Pointer(&count)))
	if s == success && count == 0 {
		s = gpuNotFound
	}
	if s != success {
		l.stop()
		return s
	}
	for i := range count {
		l.devices = append(l.devices, l.open(i))
	}
	return nil
}

func (l *Library) stop() {
	for _, d := range l.devices {
		d.activity.free(l)
	}
	l.devices = nil
	_ = l.call("nvmlShutdown")
}

// The arguments that choose a clock or a sensor.
const (
	smClock     = 1
	memoryClock = 2
	dieSensor   = 0
)

func (l *Library) open(index uint32) *device {
	d := new(device)
	if d.opened = l.call("nvmlDeviceGetHandleByIndex_v2", uintptr(index), uintptr(unsafe.Pointer(&d.handle))); d.opened != success {
		return d
	}
	var name [96]byte
	if l.call("nvmlDeviceGetName", d.handle, uintptr(unsafe.Pointer(&name)), uintptr(len(name))) == success {
		text, _, _ := bytes.Cut(name[:], []byte{0})
		d.name = string(text)
	}
	_ = l.call("nvmlDeviceGetMaxClockInfo", d.handle, smClock, uintptr(unsafe.Pointer(&d.maxSMClock)))
	d.activity = newGPMSampler(l, d.handle)
	return d
}

// Read returns every device, in the order of nvidia-smi. If none answers it
// returns the reason, and the next Read connects to the driver afresh.
func (l *Library) Read() ([]Device, error) {
	if err := l.Start(); err != nil {
		return nil, err
	}
	devices := make([]Device, len(l.devices))
	failure, answered := success, false
	for i, d := range l.devices {
		values, s := l.read(d)
		devices[i] = Device{Name: d.name, Lost: s == gpuLost, Values: values}
		if answered = answered || len(values) > 0; s != success {
			failure = s
		}
	}
	if !answered && failure != success {
		l.stop()
		return nil, failure
	}
	return devices, nil
}

type memoryV2 struct {
	_                           structs.HostLayout
	version                     uint32
	total, reserved, free, used uint64
}

// read returns what the device reports, and any failure other than a field that it lacks.
func (l *Library) read(d *device) (values map[Field]float64, failure status) {
	if d.opened != success {
		return nil, d.opened
	}
	values = map[Field]float64{}
	ok := func(s status) bool {
		if s != success && s != notSupported && s != functionNotFound {
			failure = s
		}
		return s == success
	}
	var out [2]uint32 // one number, or the two of nvmlUtilization_t
	number := func(field Field, s status) {
		if ok(s) {
			values[field] = float64(out[0])
		}
	}
	number(Utilisation, l.call("nvmlDeviceGetUtilizationRates", d.handle, uintptr(unsafe.Pointer(&out))))
	number(Power, l.call("nvmlDeviceGetPowerUsage", d.handle, uintptr(unsafe.Pointer(&out))))
	number(PowerLimit, l.call("nvmlDeviceGetEnforcedPowerLimit", d.handle, uintptr(unsafe.Pointer(&out))))
	number(SMClock, l.call("nvmlDeviceGetClockInfo", d.handle, smClock, uintptr(unsafe.Pointer(&out))))
	number(MemoryClock, l.call("nvmlDeviceGetClockInfo", d.handle, memoryClock, uintptr(unsafe.Pointer(&out))))
	number(Temperature, l.call("nvmlDeviceGetTemperature", d.handle, dieSensor, uintptr(unsafe.Pointer(&out))))

	var mask uint64
	if ok(l.call("nvmlDeviceGetCurrentClocksEventReasons", d.handle, uintptr(unsafe.Pointer(&mask)))) ||
		ok(l.call("nvmlDeviceGetCurrentClocksThrottleReasons", d.handle, uintptr(unsafe.Pointer(&mask)))) { // its name before driver 535
		values[ClockEvents] = float64(mask)
	}

	// The first version counts the driver's own reserve as used, which nvidia-smi does not.
	memory := memoryV2{version: uint32(unsafe.Sizeof(memoryV2{})) | 2<<24}
	var totalFreeUsed [3]uint64
	if ok(l.call("nvmlDeviceGetMemoryInfo_v2", d.handle, uintptr(unsafe.Pointer(&memory)))) {
		values[MemoryTotal], values[MemoryUsed] = float64(memory.total), float64(memory.used)
	} else if ok(l.call("nvmlDeviceGetMemoryInfo", d.handle, uintptr(unsafe.Pointer(&totalFreeUsed)))) {
		values[MemoryTotal], values[MemoryUsed] = float64(totalFreeUsed[0]), float64(totalFreeUsed[2])
	}

	d.activity.read(l, d.handle, values)
	if len(values) > 0 && d.maxSMClock > 0 {
		values[MaxSMClock] = float64(d.maxSMClock)
	}
	return values, failure
}
