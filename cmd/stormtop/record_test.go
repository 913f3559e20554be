package main

import (
	"cmp"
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

	"github.com/creack/pty"
	"golang.org/x/term"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/input"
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
	in, err := input.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for f, err := range in.Fetches() {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range dialect.Read(f).Servers {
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

func TestRecorderOutlivesItsOutput(t *testing.T) {
	t.Parallel()
	binary := buildProgram(t, ".")
	for name, test := range map[string]struct {
		open    func() (ours, theirs *os.File, err error)
		disturb func(ours *os.File) error
	}{
		"a pipe is closed":     {os.Pipe, (*os.File).Close},
		"a terminal is closed": {pty.Open, (*os.File).Close},
		"Ctrl-S":               {pty.Open, func(ours *os.File) error { _, err := ours.WriteString("\x13"); return err }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours, theirs, err := test.open()
			if err != nil {
				t.Fatal(err)
			}
			defer ours.Close()
			const scrapes = 80 // more than are queued behind a write that waits
			address, _, reached := countingEngine(t, scrapes)
			path := filepath.Join(t.TempDir(), "a.storm")
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			recorder := exec.CommandContext(ctx, binary, "record", "-o", path, "--interval", "100ms", "--no-gpu", address)
			recorder.Stderr = theirs
			recorder.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: term.IsTerminal(int(theirs.Fd())), Ctty: 2}
			if err := cmp.Or(recorder.Start(), theirs.Close()); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error, 1)
			go func() { ended <- recorder.Wait() }()
			if _, err := ours.Read(make([]byte, 1)); cmp.Or(err, test.disturb(ours)) != nil {
				t.Fatal("cannot disturb the recorder:", err)
			}
			select {
			case <-reached:
			case err := <-ended:
				t.Fatal("the recorder ended early:", err)
			}
			if err := cmp.Or(recorder.Process.Signal(syscall.SIGTERM), <-ended); err != nil || lastRecorded(t, path) < scrapes-2 {
				t.Errorf("%d scrapes were saved, and it ended with %v", lastRecorded(t, path), err)
			}
		})
	}
}

func TestErrorsRepeatNoPassword(t *testing.T) {
	t.Parallel()
	binary := buildProgram(t, ".")
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, address := range []string{"http://bob:hunter2@" + host, `bob:"hunter2 @` + host, "http://" + host + "/metrics?token=hunter2"} {
		for _, line := range []string{
			"report %", "replay %", "convert % -o a.storm", "import %", "import --prometheus % --from 1m", "inspect %", "recipes %", "demo %",
			"check --no-gpu --config % " + host, "check --for=%", "serve --listen % " + host, "probe % --metrics %", "probe --analyse %",
		} {
			args := strings.Fields(line)
			for i := range args {
				args[i] = strings.Replace(args[i], "%", address, 1)
			}
			command := exec.CommandContext(t.Context(), binary, args...)
			command.Dir = t.TempDir()
			if out, err := command.CombinedOutput(); err == nil || strings.Contains(string(out), "hunter2") {
				t.Errorf("%q gave %v and: %s", args, err, out)
			}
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
