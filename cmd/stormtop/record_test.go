package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources"
)

// countingEngine serves its number of scrapes as its queue, and closes reached at the given one.
func countingEngine(t *testing.T, scrape int64) (address string, served *atomic.Int64, reached <-chan struct{}) {
	served, signal := new(atomic.Int64), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		n := served.Add(1)
		fmt.Fprintf(w, "vllm:num_requests_running 1\nvllm:num_requests_waiting %d\n", n)
		if n == scrape {
			close(signal)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), served, signal
}

// lastRecorded is the last scrape of a countingEngine that a file holds.
func lastRecorded(t *testing.T, path string) (scrape int64) {
	t.Helper()
	in, err := sources.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for f, err := range in.Fetches() {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range f.Reading().Servers {
			scrape = int64(s.Values[metrics.Waiting])
		}
	}
	return scrape
}

// Losses are counted in scrapes, of which a busy machine makes fewer in 5 s, never more.
func TestRecorderProcessThatIsKilled(t *testing.T) {
	t.Parallel()
	binary := buildProgram(t, ".")
	for signal, test := range map[syscall.Signal]struct{ after, mayLose int64 }{
		syscall.SIGKILL: {after: 60, mayLose: 52},
		syscall.SIGHUP:  {after: 5, mayLose: 2},
	} {
		address, served, reached := countingEngine(t, test.after)
		path := filepath.Join(t.TempDir(), "a.storm")
		recorder := exec.CommandContext(t.Context(), binary, "record", "-o", path, "--interval", "100ms", "--no-gpu", address)
		recorder.Stderr = t.Output()
		if err := recorder.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- recorder.Wait() }()
		select {
		case <-reached:
		case err := <-ended:
			t.Fatal("the recorder ended early:", err)
		}
		if err := recorder.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := <-ended; (err == nil) != (signal == syscall.SIGHUP) {
			t.Errorf("%s: the recorder ended with %v", signal, err)
		}
		if last := lastRecorded(t, path); served.Load()-last > test.mayLose {
			t.Errorf("%s: %d scrapes were served and %d saved", signal, served.Load(), last)
		}
	}
}

func TestRecordIntoAFolder(t *testing.T) {
	address, _, reached := countingEngine(t, 3)
	folder := filepath.Join(t.TempDir(), "kept")
	ctx, stop := context.WithCancel(t.Context())
	go func() { <-reached; stop() }()
	var status strings.Builder
	root := newRoot()
	root.SetErr(&status)
	root.SetArgs([]string{"record", "-o", folder, "--keep", "2d", "--interval", "100ms", "--no-gpu", "--slots", "4", address})
	if err := root.ExecuteContext(ctx); err != nil {
		t.Fatal(err)
	}
	if last := lastRecorded(t, folder); last < 2 || !strings.Contains(status.String(), address+"  vLLM\n") || !strings.Contains(status.String(), "Saved ") {
		t.Errorf("%d scrapes were saved, and the status was:\n%s", last, &status)
	}
}

func TestRecordRefusals(t *testing.T) {
	silent := httptest.NewServer(http.NotFoundHandler())
	defer silent.Close()
	taken := filepath.Join(t.TempDir(), "taken")
	if err := os.WriteFile(taken, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"never overwrites":  {"-o", taken},
		"as a folder":       {"-o", taken, "--keep", "1h"},
		"needs a folder":    {"--keep", "1h"},
		"positive duration": {"-o", taken, "--for", "-1s"},
		"usable page":       {"-o", taken + "2", "--for", "50ms"},
	} {
		if _, err := execute(t, append([]string{"record", "--no-gpu", silent.URL}, args...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func TestLongDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "48H": 48 * time.Hour, "1.5d": 36 * time.Hour, "1h2d": 0, "999999d": 0, "10": 0} {
		var got longDuration
		if err := got.Set(text); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%s is %s, %v", text, time.Duration(got), err)
		}
	}
}
