package input

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/sources/dialect"
)

const epoch = 1798200000

// lines writes one for each step from one second to another.
func lines(from, to, step int64, line func(at string) string) (text string) {
	for ; from <= to; from += step {
		text += line(time.Unix(epoch+from, 0).UTC().Format("2006-01-02T15:04:05.000Z")) + "\n"
	}
	return text
}

func scrapes(from, to int64) string {
	return lines(from, to, 100, func(at string) string { return `{"time":"` + at + `","url":"scrapes","body":"up 1\n"}` })
}

func statistics(from, to int64) string {
	return lines(from, to, 10, func(at string) string {
		return at + " INFO [loggers.py:273] Engine 000: Avg prompt throughput: 4.0 tokens/s, Avg generation throughput: 9.0 tokens/s, Running: 8 reqs, Waiting: 0 reqs"
	})
}

func answers(from, to int64) string {
	return lines(from, to, 10, func(at string) string {
		return at + ` INFO:     192.0.2.8:4000 - "POST /v1/completions HTTP/1.1" 200 OK`
	})
}

func requests(caller string, from, to int64) string {
	return lines(from, to, 10, func(at string) string {
		return "[" + at + `] "POST /v1/completions HTTP/1.1" 200 - 900 40 0 - "-" "` + caller + `" "-" "llm" "10.1.0.1:8000"`
	})
}

// outline reads files by their names, of which - is a pipe. It gives the start, each target's first and last second and its callers, and the warnings.
func outline(t *testing.T, files map[string]string) string {
	var paths []string
	folder := t.TempDir()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(folder, name)
		if name == "-" {
			r, w, _ := os.Pipe()
			defer r.Close()
			go func() { fmt.Fprint(w, files[name]); w.Close() }()
			path = fmt.Sprint("/dev/fd/", r.Fd())
		} else if err := os.WriteFile(path, []byte(files[name]), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	in, err := Open(paths...)
	if err != nil {
		t.Fatal(err)
	}
	var warnings string
	in.Warn = func(message string) { warnings += " ! " + message }
	firsts, spans := map[string]int64{}, map[string]string{}
	for f, err := range in.Fetches() {
		if err != nil {
			return err.Error()
		}
		target := strings.TrimLeft(filepath.Base(f.Target), "0123456789")
		if spans[target] == "" {
			firsts[target] = f.Time.Unix() - epoch
		}
		spans[target] = fmt.Sprint(firsts[target], "..", f.Time.Unix()-epoch)
		for _, c := range dialect.Read(f).Callers {
			spans[target] += " " + c.Name
		}
	}
	return fmt.Sprint(in.Start().Unix()-epoch, " ", spans, warnings)
}

func TestLogsBesideOtherFiles(t *testing.T) {
	busy := strings.Repeat(answers(0, 0), 2000)
	for name, c := range map[string]struct {
		files         map[string]string
		want, warning string
	}{
		"an engine's log is cut to the scrapes": {map[string]string{"-": scrapes(300, 500), "e.log": statistics(50, 950)}, "300 map[e.log:310..500 scrapes:300..500]", "begins before"},
		"an older access log moves no start":    {map[string]string{"a.log": requests("app", 0, 3100), "s": scrapes(3000, 3100)}, "3000 map[log:a.log:2400..3100 others app scrapes:3000..3100]", ""},
		"a log from the west":                   {map[string]string{"a.log": requests("app", 0, 100), "s": scrapes(3600, 3700)}, "3600 map[scrapes:3600..3700]", "58m20s before the scrapes"},
		"a log from the east":                   {map[string]string{"a.log": requests("app", 3600, 3700), "s": scrapes(0, 100)}, "0 map[scrapes:0..100]", "set TZ"},
		"two proxies' logs":                     {map[string]string{"a.log": requests("app", 0, 100), "b.log": requests("evals", 5, 100)}, "-1 map[log:a.log:-1..100 others app evals]", ""},
		"a rotated log":                         {map[string]string{"e.log": statistics(100, 150), "e.log.1": statistics(50, 90), "e.log-20261225": statistics(0, 40)}, "0 map[e.log:0..150]", ""},
		"a part with no statistics":             {map[string]string{"e.log": answers(50, 200), "e.1.log": statistics(0, 40)}, "0 map[e.log:0..190]", ""},
		"two engines at once":                   {map[string]string{"e.log.1": statistics(0, 40), "e.log.2": statistics(0, 40)}, "0 map[e.log.1:0..40 e.log.2:0..40]", ""},
		"two in turn":                           {map[string]string{"a.log": statistics(0, 40), "b.log": statistics(50, 90)}, "0 map[a.log:0..40 b.log:50..90]", "join them"},
		"statistics behind access lines":        {map[string]string{"e.log": busy + statistics(10, 40)}, "10 map[e.log:10..40]", ""},
		"the same in a pipe":                    {map[string]string{"-": busy + statistics(10, 40)}, "10 map[:10..40]", ""},
	} {
		got, warnings, _ := strings.Cut(outline(t, c.files), " ! ")
		if got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s:\n got %s ! %s\nwant %s ! %s", name, got, warnings, c.want, c.warning)
		}
	}
}
