package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
)

func TestServeExportsUntilStopped(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	done := make(chan error, 1)
	session := newSession(reruns(t, "steady", 30), shortestInterval, metrics.Hints{})
	go func() { done <- serve(ctx, session, listener) }()

	get := func(path string) string {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(get("/metrics"), `stormtop_running{pool="lab"}`); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the pool never appeared:\n%s", get("/metrics"))
		}
	}
	if verdict := get("/"); !strings.Contains(verdict, `"status":`) {
		t.Errorf("/ should lead to the verdict, got %s", verdict)
	}
	stop()
	if err := <-done; err != nil {
		t.Error(err)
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
		"sidecar.yaml":            `args: \[(serve.*)\]`,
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
