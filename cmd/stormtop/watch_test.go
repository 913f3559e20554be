package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"stormtop/sources/input"

	"github.com/charmbracelet/x/ansi"
	"github.com/klauspost/compress/zstd"
)

// watchedIncident is what the tests and benchmarks of the dashboard play: calm, a surge, and a loop.
const watchedIncident = "loop-envoy-timeout"

func watchedLog(tb testing.TB) []byte {
	compressed, err := os.ReadFile(incidentPath(watchedIncident))
	if err != nil {
		tb.Fatal(err)
	}
	log, err := zstd.DecodeTo(nil, compressed)
	if err != nil {
		tb.Fatal(err)
	}
	return log
}

// watchedPages returns the engine's pages in that incident, one for each second.
func watchedPages(tb testing.TB) (pages []string) {
	for lines := json.NewDecoder(bytes.NewReader(watchedLog(tb))); lines.More(); {
		var line struct{ URL, Body string }
		if err := lines.Decode(&line); err != nil {
			tb.Fatal(err)
		}
		if strings.HasSuffix(line.URL, "/metrics") {
			pages = append(pages, line.Body)
		}
	}
	return pages
}

// A pageServer answers each request with the next page, and then with the last.
type pageServer struct {
	*httptest.Server
	requests atomic.Int64
}

func servePages(tb testing.TB, pages ...string) *pageServer {
	s := new(pageServer)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, pages[min(int(s.requests.Add(1)), len(pages))-1]) // the client may have quit
	}))
	tb.Cleanup(s.Close)
	return s
}

func notesIn(t *testing.T, path string) (notes []string) {
	t.Helper()
	in, err := input.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for fetch, err := range in.Fetches() {
		if err != nil {
			t.Fatal(err)
		}
		if fetch.Note != "" {
			notes = append(notes, fetch.Note)
		}
	}
	return notes
}

func TestDemoShowsAStormALoopAndItsEnd(t *testing.T) {
	out, err := execute(t, "report", "demo.storm")
	for _, want := range []string{"Raised: Retry storm", "Raised: Metastable retry loop", "It then recovered"} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%q is missing (%v) from:\n%s", want, err, out)
		}
	}
}

func TestBinaryInATerminal(t *testing.T) {
	binary, page := buildProgram(t, "."), watchedPages(t)[100]
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
	watchPage := func(t *testing.T, page string, args ...string) *terminal {
		screen := startInTerminal(t, binary, append(args, "--no-gpu", "--interval=100ms", servePages(t, page).URL)...)
		screen.expect("vLLM")
		return screen
	}

	run("demo", func(t *testing.T) {
		screen := startInTerminal(t, binary, "demo", "--speed=120")
		screen.expect("End of the recording")
		screen.press("t30s\r")
		screen.expect("30s/")
		screen.resize(40, 10)
		screen.press("G")
		screen.expect("1 overview 2 3")
		screen.press("c")
		screen.expect("\x1b]52;c;")
		screen.press("q")
		screen.expectExit(0)
		screen.expect("(replay)")
		if left, _ := os.ReadDir(screen.cmd.Dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})

	run("replay plays before its input has ended", func(t *testing.T) {
		const script = `{ cat "$1"; while echo; do sleep 1; done; } | "$0" replay -`
		log := filepath.Join(t.TempDir(), "log.jsonl")
		if err := os.WriteFile(log, watchedLog(t), 0o600); err != nil {
			t.Fatal(err)
		}
		screen := startInTerminal(t, "/bin/sh", "-c", script, binary, log)
		screen.expect("1 overview")
		screen.expect("loading")
		screen.press("q")
		screen.expectExit(0)
	})

	run("no command queries the terminal", func(t *testing.T) {
		screen := startInTerminal(t, binary, "--help")
		screen.expect("Usage:")
		if bytes.Contains(screen.received(), []byte("\x1b")) {
			t.Errorf("wrote an escape sequence: %.40q", screen.received())
		}
	})

	run("a note is saved, and recorded despite a hang-up", func(t *testing.T) {
		screen := watchPage(t, page, "--record=all.storm")
		screen.press("nretries off\r6")
		screen.expect("Note  ")
		screen.press("s")
		screen.expect("Saved the last")
		if err := screen.cmd.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
		screen.expectExit(0)
		files, _ := filepath.Glob(filepath.Join(screen.cmd.Dir, "*.storm"))
		if len(files) != 2 {
			t.Fatalf("wrote %q", files)
		}
		for _, file := range files {
			if notes := notesIn(t, file); len(notes) != 1 || notes[0] != "retries off" {
				t.Errorf("%s has the notes %q", file, notes)
			}
		}
	})

	run("keys work while the target hangs", func(t *testing.T) {
		hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		t.Cleanup(hanging.Close)
		screen := startInTerminal(t, binary, "--no-gpu", hanging.URL)
		screen.expect("1 overview")
		screen.press("\x1a")
		screen.expect("There is no shell")
		screen.press("?")
		screen.expect("switch screens")
		screen.press("\x03")
		screen.expectExit(0)
	})

	run("escape sequences in a name stay text", func(t *testing.T) {
		const retitle = "\x1b]0;title\a"
		screen := watchPage(t, strings.ReplaceAll(page, `model_name="lab"`, `model_name="lab`+retitle+`"`))
		screen.expect("]0;title")
		screen.press("q")
		screen.expectExit(0)
		screen.expect("]0;title")
		if bytes.Contains(screen.received(), []byte("\x1b]0")) {
			t.Error("the sequence reached the terminal")
		}
	})

	run("Ctrl-Z and fg", func(t *testing.T) {
		// Without a shell's job control the stop signal would be discarded.
		const script = `set -m; "$0" demo --speed=1; echo stopped; read line; fg`
		screen := startInTerminal(t, "/bin/sh", "-c", script, binary)
		screen.expect("1 overview")
		screen.press("\x1a")
		screen.expect("stopped")
		screen.expectRestored()
		screen.press("\n")
		screen.expect(ansi.SetModeAltScreenSaveCursor)
		screen.expect("1 overview")
		screen.press("q")
		screen.expectExit(0)
	})

	run("a bad file leaves the terminal usable", func(t *testing.T) {
		screen := startInTerminal(t, binary, "replay", "missing.storm")
		screen.expectExit(3)
		screen.expect("missing.storm")
	})

	run("without a terminal", func(t *testing.T) {
		for args, want := range map[string]string{
			servePages(t, page).URL: "stormtop check",
			"replay night.storm":    "stormtop report night.storm",
			"demo":                  "needs a terminal",
			"repaly night.storm":    "did you mean stormtop replay",
		} {
			out, err := exec.Command(binary, append(strings.Fields(args), "--local")...).CombinedOutput()
			if err == nil || !strings.Contains(string(out), want) {
				t.Errorf("stormtop %s: %v: %s", args, err, out)
			}
		}
	})
}
