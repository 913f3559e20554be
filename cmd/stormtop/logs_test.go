package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// logOf joins the lines of ten minutes.
func logOf(step int, line func(at time.Time, second int) string) (text string) {
	for second := 0; second < 600; second += step {
		text += line(time.Date(2026, 8, 11, 9, 0, second, 0, time.Local), second)
	}
	return text
}

func engineLog(waiting func(second int) int) string {
	return logOf(10, func(at time.Time, second int) string {
		return fmt.Sprintf("%s INFO %s [loggers.py:1] Engine 000: Avg prompt throughput: 9.0 tokens/s, Avg generation throughput: 900.0 tokens/s, Running: 32 reqs, Waiting: %d reqs, GPU KV cache usage: 9.0%%, Prefix cache hit rate: %d.0%%\n",
			at.Format(time.RFC3339), at.Format("01-02 15:04:05"), waiting(second), max(1, 90-waiting(second)))
	})
}

func newestFirst(text string) string {
	lines := strings.SplitAfter(text, "\n")
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	calm, growing := engineLog(func(int) int { return 0 }), engineLog(func(second int) int { return max(0, second-300) })
	timeouts := logOf(5, func(at time.Time, second int) string {
		return fmt.Sprintf("192.0.2.1 - - [%s] \"POST /v1/completions HTTP/1.1\" %d 160 \"-\" \"app\"\n", at.Format("02/Jan/2006:15:04:05 -0700"), map[bool]int{false: 200, true: 504}[second > 300 && second%10 == 0])
	})
	retries := logOf(1, func(at time.Time, second int) string {
		line := at.Format(time.DateTime) + " INFO HTTP Request: POST http://llm/v1/completions \"HTTP/1.1 200 OK\"\n"
		return line + strings.Repeat(at.Format(time.DateTime)+" INFO Retrying request to /completions in 0.9 seconds\n", max(0, min(3, (second-300)/20)))
	})
	var tarred, zipped bytes.Buffer
	packed := gzip.NewWriter(&tarred)
	inTar, inZip := tar.NewWriter(packed), zip.NewWriter(&zipped)
	for _, name := range []string{"logs/a.log", "../b.log"} {
		file, _ := inZip.Create(name)
		_ = inTar.WriteHeader(&tar.Header{Name: name, Size: int64(len(growing))})
		fmt.Fprint(inTar, growing)
		fmt.Fprint(file, growing)
	}
	if err := errors.Join(inTar.Close(), packed.Close(), inZip.Close()); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		files []string
		want  []string
	}{
		"newest first":          {[]string{newestFirst(growing)}, []string{"Overload on", "still going on", "hits fell from 90%"}},
		"no-break spaces":       {[]string{strings.ReplaceAll(growing, " ", "\u00a0")}, []string{"Overload on"}},
		"a JSON array":          {[]string{"[\n {\n  \"textPayload\": \"" + strings.ReplaceAll(strings.TrimSpace(growing), "\n", "\"\n },\n {\"textPayload\": \"") + "\"}]"}, []string{"Overload on"}},
		"a tar":                 {[]string{tarred.String()}, []string{"Overload on", "2 vLLM"}},
		"a zip":                 {[]string{zipped.String()}, []string{"Overload on", "2 vLLM"}},
		"a file of no use":      {[]string{growing, logOf(15, func(at time.Time, _ int) string { return at.Format(time.DateTime) + " - bench - INFO - done\n" })}, []string{"Overload on", "1.log: skipped"}},
		"504s at a calm engine": {[]string{calm, timeouts}, []string{"Calls are failing on"}},
		"an access log alone":   {[]string{newestFirst(timeouts)}, []string{"Calls are failing on"}},
		"the SDK's retries":     {[]string{growing, retries}, []string{"Retry storm on"}},
	} {
		args := []string{"report"}
		for i, text := range test.files {
			args = append(args, filepath.Join(t.TempDir(), fmt.Sprint(i, ".log")))
			if err := os.WriteFile(args[i+1], []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		out, err := execute(t, args...)
		if out = strings.Join(strings.Fields(out), " "); err != nil || slices.ContainsFunc(test.want, func(want string) bool { return !strings.Contains(out, want) }) {
			t.Errorf("%s: %v, and no %q in\n%s", name, err, test.want, out)
		}
	}
}
