// Package observer holds the Python plugin that journals an engine's scheduler.
package observer

import (
	_ "embed"
	"io"
	"os"
	"path/filepath"

	"stormtop/sources/output"
)

//go:embed stormtop_observer.py
var module string

// The metadata makes the folder an installed package to any Python that has it
// on its path, so both engines find the plugin without pip.
var files = []struct{ name, text string }{
	{"stormtop_observer.py", module},
	{"stormtop_observer-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: stormtop-observer\nVersion: 1\n"},
	{"stormtop_observer-1.dist-info/entry_points.txt", `[vllm.general_plugins]
stormtop_observer = stormtop_observer:vllm_plugin

[sglang.srt.plugins]
stormtop_observer = stormtop_observer:sglang_plugin
`},
}

// Write puts the plugin in dir, which it creates if need be.
func Write(dir string) error {
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := output.Replace(path, func(w io.Writer) error {
			_, err := io.WriteString(w, file.text)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
