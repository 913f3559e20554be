//go:build linux && !nonvml

package gpu

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
)

// standInNVML builds testdata/nvml.c, and returns its path and a way to set its fault.
func standInNVML(t *testing.T, flags ...string) (path string, setFault func(string)) {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("no C compiler to build the stand-in NVML")
	}
	dir := t.TempDir()
	path, faults := filepath.Join(dir, "libnvml.so"), filepath.Join(dir, "fault")
	args := append([]string{"-shared", "-fPIC", "-DFAULT_FILE=" + strconv.Quote(faults), "-o", path, "testdata/nvml.c"}, flags...)
	if out, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
		t.Fatalf("cc: %v\n%s", err, out)
	}
	return path, func(fault string) {
		if err := os.WriteFile(faults, []byte(fault), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// awaitGPUs fetches until the reading, as text, holds want.
func awaitGPUs(t *testing.T, source *Source, want string) metrics.Reading {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		r := dialect.Read(source.Fetch(t.Context()))
		got := fmt.Sprint(r.Problem, r.GPUs)
		if strings.Contains(got, want) {
			return r
		}
		if time.Now().After(deadline) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

const smallGPU = "{1 Small  NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN 71 []}"

func TestNVMLReadsWhatEachGPUHas(t *testing.T) {
	path, _ := standInNVML(t)
	r := awaitGPUs(t, openGPUs(path), fmt.Sprint([]any{metrics.GPU{
		Index: "0", Name: "Big", Utilisation: 0.5, SMActivity: 0.75, TensorActivity: metrics.Unknown(), DRAMActivity: 0.25,
		MemoryUsed: 60 << 30, MemoryTotal: 80 << 30, Power: 578, PowerLimit: 700, SMClock: 1410, MaxSMClock: 1980, MemoryClock: 2619,
		Temperature: 71, Throttles: []string{"hardware thermal slowdown", "power cap"},
	}, smallGPU}))
	if r.Target != "nvml:" || r.Product != "NVML" {
		t.Errorf("read as %s at %s", r.Product, r.Target)
	}
}

func TestNVMLOfAnOldDriver(t *testing.T) {
	path, _ := standInNVML(t, "-DOLD_DRIVER")
	gpu := awaitGPUs(t, openGPUs(path), "[thermal limit]").GPUs[0]
	if gpu.MemoryUsed != 61<<30 || metrics.Known(gpu.SMActivity) {
		t.Errorf("got %+v", gpu)
	}
}

func TestNoDriverIsNoSource(t *testing.T) {
	if openGPUs(filepath.Join(t.TempDir(), "absent.so")) != nil {
		t.Error("a missing library gave a source")
	}
	path, setFault := standInNVML(t)
	setFault("no driver")
	// A loaded machine may miss the short wait for the driver's answer.
	for range 100 {
		if openGPUs(path) == nil {
			return
		}
	}
	t.Error("a library without its driver gave a source")
}

func TestNVMLFaultsAreNamedAndPass(t *testing.T) {
	path, setFault := standInNVML(t)
	source := openGPUs(path)
	for fault, want := range map[string]string{
		"blocked":  "{timeout the NVIDIA driver does not answer} []",
		"vanished": "a container may have lost its GPUs} []",
		"lost one": "power cap]} {1 fell off the bus  NaN",
	} {
		setFault(fault)
		awaitGPUs(t, source, want)
		awaitGPUs(t, source, want)
		setFault("")
		awaitGPUs(t, source, smallGPU)
	}
}

func TestNVMLThatBlocksFromTheStart(t *testing.T) {
	path, setFault := standInNVML(t)
	setFault("blocked")
	source := openGPUs(path)
	awaitGPUs(t, source, "does not answer")
	setFault("")
	awaitGPUs(t, source, smallGPU)
}
