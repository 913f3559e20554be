package observer

import (
	"os"
	"os/exec"
	"testing"
)

func TestPlugin(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not on PATH")
	}
	dir := t.TempDir()
	if err := Write(dir); err != nil {
		t.Fatal(err)
	}
	python := exec.CommandContext(t.Context(), "python3", "-B", "testdata/plugin_test.py")
	python.Env = append(os.Environ(), "PYTHONPATH="+dir)
	if output, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
