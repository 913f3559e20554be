package main

import (
	"path/filepath"
	"strings"
	"testing"

	"stormtop/internal/golden"
)

// These are kept to be read aloud whenever they change.
func TestGoldenReports(t *testing.T) {
	for _, input := range []string{
		"incidents/loop-envoy-timeout.jsonl.zst", "incidents/loop-sdk-close@110.jsonl.zst", "incidents/hang.jsonl.zst", "incidents/restart.jsonl.zst",
		"incidents/slow-gpu.jsonl.zst", "incidents/steady.jsonl.zst", "incidents/workloads/prefix-broken.jsonl.zst", "incidents/workloads/reasoning-overload.jsonl.zst",
		"incidents/workloads/gateway-down.jsonl.zst", "incidents/workloads/gateway-errors.jsonl.zst", "incidents/workloads/gateway-heavy-caller.jsonl.zst",
		"incidents/workloads/gpu-agents-remedy.jsonl.zst", "remedies/gpu-loop-remedy.storm", "remedies/gateway-restarted.storm",
	} {
		name, _, _ := strings.Cut(filepath.Base(input), ".")
		out, err := execute(t, "report", "../../testdata/"+input)
		if err != nil {
			t.Fatal(err)
		}
		golden.Want(t, "testdata/reports/"+name+".txt", out)
	}
}
