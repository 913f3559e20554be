package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources/output"
	"stormtop/sources/page"
	"stormtop/ui"
)

// getPage returns a page, or why there is none.
func getPage(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// expectPage waits for a page to have all the texts.
func expectPage(t *testing.T, url string, texts ...string) {
	t.Helper()
	var body string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		body = getPage(url)
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) }) {
			return
		}
	}
	t.Fatalf("%s never had all of %q:\n%s", url, texts, body)
}

func TestServeExportsUntilStopped(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	session := newSession(reruns(t, "steady", 30), shortestInterval, metrics.Hints{})
	go func() { done <- serve(ctx, session, ui.NewExporter(), listener, nil) }()

	root := "http://" + listener.Addr().String()
	expectPage(t, root+"/metrics", `stormtop_running{pool="lab"}`)
	expectPage(t, root+"/", `"status":`)
	expectPage(t, root+"/status", "<h2>Engines of lab")
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestARollingRecordingSaysThatItFailsAndResumes(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "recordings")
	rotation, err := output.Rotate(folder, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	exporter := ui.NewExporter()
	record := despiteFailures(rotation, exporter.SetRecording, &log)
	block := func() error { return errors.Join(os.RemoveAll(folder), os.WriteFile(folder, nil, 0o600)) }
	unblock := func() error { return os.Remove(folder) }
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for i, step := range []struct {
		do func() error
		up string
	}{{block, "0"}, {unblock, "0"}, {nil, "1"}, {nil, "1"}} {
		if step.do != nil {
			err = step.do()
		}
		f := page.Fetch{Target: "http://a.test", Time: noon.Add(time.Duration(i) * 30 * time.Second), Problem: metrics.Problem{Kind: metrics.Unreachable}}
		if err := errors.Join(err, record(f)); err != nil {
			t.Fatal(err)
		}
		answer := httptest.NewRecorder()
		exporter.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if !strings.Contains(answer.Body.String(), "\nstormtop_recording_up "+step.up) {
			t.Errorf("step %d:\n%s", i, answer.Body)
		}
	}
	files, _ := filepath.Glob(folder + "/*.storm")
	if err := rotation.Close(); err != nil || len(files) != 1 || strings.Count(log.String(), "not recording") != 1 {
		t.Errorf("wrote %v (%v), and said %q", files, err, &log)
	}
}

func TestAlertRules(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("needs promtool")
	}
	if out, err := exec.Command("promtool", "test", "rules", "../../docs/deploy/alerts_test.yml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestDeploymentsRunRealCommands(t *testing.T) {
	for file, pattern := range map[string]string{
		"stormtop-serve.service":  `ExecStart=/usr/bin/stormtop (.*)`,
		"stormtop-record.service": `ExecStart=/usr/bin/stormtop (.*)`,
		"kubernetes.yaml":         `args: \[(serve.*)\]`,
	} {
		text, err := os.ReadFile(filepath.Join("../../docs/deploy", file))
		if err != nil {
			t.Fatal(err)
		}
		line := os.Expand(string(regexp.MustCompile(pattern).FindSubmatch(text)[1]), func(name string) string {
			return string(regexp.MustCompile(name + `=(\S+)`).FindSubmatch(text)[1])
		})
		cmd, args, err := newRoot().Find(shellWords(strings.ReplaceAll(line, ",", "")))
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if err != nil || !cmd.HasParent() {
			t.Errorf("%s: %q: %v", file, line, err)
		}
	}
}
