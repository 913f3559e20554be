// Package sourcetest holds the pages, files and servers that the tests of several sources share.
package sourcetest

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"stormtop/sources/dialect"
	"stormtop/sources/input"
	"stormtop/sources/page"
)

var Noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// IncidentPath holds from any package's folder.
func IncidentPath(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "../../../../testdata/incidents", name+".jsonl.zst")
}

// ReadInput returns all that an input holds.
func ReadInput(path string) (fetches []page.Fetch, warnings []string, err error) {
	in, err := input.Open(path)
	if err != nil {
		return nil, nil, err
	}
	in.Warn = func(message string) { warnings = append(warnings, message) }
	for f, err := range in.Fetches() {
		if err != nil {
			return fetches, warnings, err
		}
		fetches = append(fetches, f)
	}
	return fetches, warnings, nil
}

// ReadSound reads an input that must give no warning.
func ReadSound(t testing.TB, path string) []page.Fetch {
	t.Helper()
	fetches, warnings, err := ReadInput(path)
	if err != nil || warnings != nil {
		t.Fatalf("error %v, warnings %q", err, warnings)
	}
	return fetches
}

func SaveAs[T string | []byte](t testing.TB, path string, content T) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func SaveTemp[T string | []byte](t testing.TB, content T) string {
	return SaveAs(t, filepath.Join(t.TempDir(), "input"), content)
}

func EnginePages(t testing.TB, incident string) []page.Fetch {
	return slices.DeleteFunc(ReadSound(t, IncidentPath(incident)), func(f page.Fetch) bool { return dialect.Read(f).Servers == nil })
}
