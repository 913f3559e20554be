package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stormtop/sources/output"
)

func TestAReportReplacesOnlyItsOwnUneditedFile(t *testing.T) {
	original, err := os.ReadFile(incidentPath("hang"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("in.zst", original, 0o644), os.WriteFile("other.zst", original, 0o644), os.Symlink("in.zst", "link.md")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"in.zst", "link.md", "other.zst"} {
		_, err := execute(t, "report", "in.zst", "-o", name)
		if now, _ := os.ReadFile(name); err == nil || !bytes.Equal(now, original) {
			t.Errorf("-o %s: %v, and the file has %d of %d bytes", name, err, len(now), len(original))
		}
	}
	for name, start := range map[string]string{"r.HTML": "<!doctype", "r.md": "# ", "r.json": "{\n", "r.jsonl": `{"time"`, "r.out": ""} {
		for _, to := range []string{"90s", "100s"} {
			_, err := execute(t, "report", "in.zst", "--to", to, "-o", name)
			if text, _ := os.ReadFile(name); err != nil || len(text) == 0 || !strings.HasPrefix(string(text), start) {
				t.Errorf("-o %s: %v: %.40q", name, err, text)
			}
		}
		// An editor that keeps the file's date does not keep the seal.
		before, _ := os.Stat(name)
		if err := errors.Join(os.WriteFile(name, []byte("my notes"), 0o644), os.Chtimes(name, time.Time{}, before.ModTime())); err != nil {
			t.Fatal(err)
		}
		_, err := execute(t, "compare", "in.zst", "other.zst", "--format", "md", "-o", name)
		if text, _ := os.ReadFile(name); err == nil || string(text) != "my notes" {
			t.Errorf("edited, %s gives %v and holds %.20q", name, err, text)
		}
	}
}

func TestAFailedReportLeavesTheOldOne(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "retro.md")
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := output.Replace(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return io.ErrUnexpectedEOF
	})
	text, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(folder); !errors.Is(err, io.ErrUnexpectedEOF) || string(text) != "old" || len(left) != 1 {
		t.Errorf("%v; left %v holding %.10q", err, left, text)
	}
}

func TestReportEndsQuietlyOnAClosedPipe(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	var stderr strings.Builder
	report := exec.Command(buildProgram(t, "."), "report", incidentPath("steady"), "--format", "jsonl")
	report.Stdout, report.Stderr = writer, &stderr
	if err := report.Run(); err == nil || !strings.Contains(err.Error(), "broken pipe") || stderr.Len() > 0 {
		t.Errorf("want a silent end by SIGPIPE, got %v and %q", err, stderr.String())
	}
}
