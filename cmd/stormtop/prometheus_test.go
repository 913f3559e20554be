package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A loggedScrape is one line of a scrape log.
type loggedScrape struct {
	Time      time.Time
	URL, Body string
	Seconds   float64
}

func loggedScrapes(t testing.TB, incident string) (scrapes []loggedScrape) {
	t.Helper()
	file, err := os.Open(incidentPath(incident))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := zstd.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	defer text.Close()
	for lines := json.NewDecoder(text); lines.More(); {
		var scrape loggedScrape
		if err := lines.Decode(&scrape); err != nil {
			t.Fatal(err)
		}
		scrapes = append(scrapes, scrape)
	}
	return scrapes
}

func needPrometheus(t testing.TB) {
	for _, program := range []string{"prometheus", "promtool"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs", program)
		}
	}
}

var listeningAt = regexp.MustCompile(`msg="Listening on".* address=(\S+)`)

// startPrometheus runs a real server on the blocks in dir, and returns its URL once it is ready.
func startPrometheus(t testing.TB, dir, config string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "prometheus.yml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.Command("prometheus", "--config.file="+path, "--storage.tsdb.path="+dir,
		"--storage.tsdb.retention.time=100y", "--web.listen-address=127.0.0.1:0")
	log, err := server.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said += lines.Text() + "\n"
		if address := listeningAt.FindStringSubmatch(said); address != nil && strings.Contains(said, "Server is ready") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "http://" + address[1]
		}
	}
	t.Fatal("prometheus did not start:\n", said)
	return ""
}

// scrapeConfig has Prometheus scrape each server as the pod engine-N.
func scrapeConfig(interval time.Duration, servers []*pageServer) string {
	config := fmt.Sprintf("scrape_configs:\n- job_name: llm\n  scrape_interval: %s\n  static_configs:\n", interval)
	for i, server := range servers {
		config += fmt.Sprintf("  - {targets: [%q], labels: {namespace: llm, pod: engine-%d}}\n", server.Listener.Addr(), i)
	}
	return config
}

// backfill stores incidents with promtool, as if each had been scraped in a namespace of its name.
func backfill(t testing.TB, incidents map[string][]loggedScrape) (dir string) {
	t.Helper()
	var text []byte
	for incident, scrapes := range incidents {
		for _, scrape := range scrapes {
			target := fmt.Sprintf(`job="llm",instance=%q,namespace=%q`, strings.Split(scrape.URL, "/")[2], incident)
			// promtool rounds down to milliseconds.
			at := fmt.Sprintf("%.4f", float64(scrape.Time.UnixMilli())/1000+0.0005)
			own := fmt.Sprintf("up %d\nscrape_duration_seconds %g\n", min(len(scrape.Body), 1), scrape.Seconds)
			for line := range strings.Lines(own + scrape.Body) {
				if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
					continue
				}
				end := strings.LastIndexByte(line, ' ')
				name, labels, _ := strings.Cut(strings.TrimSuffix(line[:end], "}"), "{")
				text = fmt.Appendf(text, "%s{%s}%s %s\n", name, strings.TrimSuffix(target+","+labels, ","), line[end:], at)
			}
		}
	}
	path, dir := filepath.Join(t.TempDir(), "samples.om"), t.TempDir()
	if err := os.WriteFile(path, append(text, "# EOF\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", path, dir).CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
	return dir
}
