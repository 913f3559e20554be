package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden reports and docs/reference")

// wantFile compares text with a file that -update rewrites.
func wantFile(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || text != string(want) {
		t.Errorf("%s is out of date (%v); if this is right, run the test with -update:\n%s", path, err, text)
	}
}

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
		wantFile(t, "testdata/reports/"+name+".txt", out)
	}
}
