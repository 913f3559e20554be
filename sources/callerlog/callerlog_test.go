package callerlog

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// ended is Envoy's line for a request of 3 s that ended at a time.
func ended(at time.Time) string {
	return fmt.Sprintf(`[%s] "POST /v1/completions?key=hidden HTTP/1.1" 200 - 900 40 3000 - "10.0.0.7" "evals" "hidden" "llm" "10.1.0.1:8000"`+"\n",
		at.Add(-3*time.Second).UTC().Format("2006-01-02T15:04:05.000Z"))
}

func after(seconds float64) string { return ended(noon.Add(time.Duration(seconds * 1e9))) }

func total(f page.Fetch, number int) (sum float64) {
	for i, value := range f.Values {
		if f.Layout.Series[i].Name == callers.Series[number] {
			sum += value
		}
	}
	return sum
}

func attempts(fetches ...page.Fetch) (counts []float64) {
	for _, f := range fetches {
		counts = append(counts, total(f, callers.Attempts))
	}
	return counts
}

func read(texts ...string) (fetches []page.Fetch, warnings []string, err error) {
	var files []File
	for _, text := range texts {
		files = append(files, File{strings.NewReader(text), func(message string) { warnings = append(warnings, message) }})
	}
	err = Read("logs/access.log", files, accesslog.Options{}, false, func(f page.Fetch) error {
		fetches = append(fetches, f)
		return nil
	})
	return fetches, warnings, err
}

func TestNoLineCountsBeforeItWasWritten(t *testing.T) {
	health := strings.Replace(after(3.5), "POST /v1/completions", "GET /health", 1)
	coarse := `10.0.0.7 - - [25/Dec/2026:12:00:04 +0000] "POST /v1/completions HTTP/1.1" 200 9 "-" "evals"`
	fetches, warnings, err := read(after(0.5) + after(2) + after(2.1) + after(1.9) + health + coarse)
	if got := attempts(fetches...); err != nil || warnings != nil || !slices.Equal(got, []float64{0, 1, 2, 4, 4, 5}) {
		t.Fatal(got, warnings, err)
	}
	if f := fetches[0]; f.Target != "log:access.log" || !f.Time.Equal(noon) {
		t.Errorf("it begins with %s at %s", f.Target, f.Time)
	}
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	for name, bad := range map[string]string{
		"half": after(1)[:70] + "\n", "huge": strings.Repeat("x", 1<<20) + "\n", "binary": "\x00\xff\x1b[2J\n", "future": after(3e7), "past": after(-3e7),
	} {
		fetches, warnings, err := read(after(0.5) + bad + after(1.5) + bad)
		if got := attempts(fetches...); err != nil || len(warnings) != 1 || !slices.Equal(got, []float64{0, 1, 2}) {
			t.Errorf("%s: %v, %q, %v", name, got, warnings, err)
		}
	}
}

func TestSeveralLogsAreOneAndACopyCountsOnce(t *testing.T) {
	a, b := after(0.5)+after(3e7)+after(2.5), after(1.5)+after(2.6)
	fetches, _, err := read(a, b, b)
	if got := attempts(fetches...); err != nil || !slices.Equal(got, []float64{0, 1, 2, 4}) {
		t.Error(got, err)
	}
}

func TestALongSilenceIsAGap(t *testing.T) {
	fetches, _, _ := read(after(0.5) + after(86400.5) + after(86401.5))
	if got := attempts(fetches[len(fetches)-3:]...); len(fetches) > 400 || !slices.Equal(got, []float64{1, 2, 3}) {
		t.Errorf("%d fetches, which end with %v", len(fetches), got)
	}
}

const uvicornLine = `INFO:     10.0.0.7:40000 - "POST /v1/completions HTTP/1.1" 200 OK` + "\n"

func TestASavedLogNeedsTimes(t *testing.T) {
	if _, _, err := read(uvicornLine); ProxyOf([]byte(uvicornLine), accesslog.Options{}) != "uvicorn" || err == nil || !strings.Contains(err.Error(), "--timestamps") {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(after(0.5) + after(100) + after(1) + uvicornLine)
	f.Fuzz(func(t *testing.T, text string) {
		fetches, _, _ := read(text)
		for i := 1; i < len(fetches); i++ {
			if !fetches[i].Time.After(fetches[i-1].Time) {
				t.Fatalf("%s follows %s", fetches[i].Time, fetches[i-1].Time)
			}
		}
	})
}

// following returns a log that holds text at noon, and a function that appends to it.
func following(t *testing.T, options accesslog.Options, text string) (*Live, func(string) page.Fetch) {
	path := filepath.Join(t.TempDir(), "access.log")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	l, err := Open(path, options, func() time.Time { return noon })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close(); file.Close() })
	write(t, file, text)
	return l, func(text string) page.Fetch {
		write(t, file, text)
		return l.Fetch(t.Context())
	}
}

func write(t *testing.T, w io.Writer, text string) {
	if _, err := io.WriteString(w, text); err != nil {
		t.Error(err)
	}
}

func TestALateArrivalSeesThePast(t *testing.T) {
	var text strings.Builder
	for i := -36000; i < -20; i++ {
		text.WriteString(after(float64(i)/10 + 0.05))
	}
	l, add := following(t, accesslog.Options{}, text.String()+uvicornLine)
	past := l.Past(t.Context(), 5*time.Minute, time.Second)
	if got := attempts(past[0], past[1], past[len(past)-1]); len(past) != 300 || !slices.Equal(got, []float64{0, 10, 2980}) {
		t.Fatalf("%d fetches, with %v", len(past), got)
	}
	if got := attempts(add(after(-1)+uvicornLine), add("")); !slices.Equal(got, []float64{2982, 2982}) {
		t.Errorf("then %v", got)
	}
}

func TestWhatIsWrongWithALogIsSaid(t *testing.T) {
	for want, c := range map[string]struct{ caller, text string }{
		"--log-format": {"", strings.Repeat("words\n", linesToGiveUp)},
		"--caller":     {"team", after(0)},
		"2h0m0s":       {"", after(-7200)},
	} {
		l, add := following(t, accesslog.Options{Caller: c.caller}, "")
		l.Past(t.Context(), time.Minute, time.Second)
		if f := add(c.text); !strings.Contains(f.Problem.Detail, want) {
			t.Errorf("got %+v, want %s", f.Problem, want)
		}
		if f := add(strings.TrimSpace(after(0)) + " team=red\n"); f.Layout == nil {
			t.Errorf("%+v remains", f.Problem)
		}
	}
}

func TestAPipesBacklogIsThePast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		l, _ := Open("-", accesslog.Options{}, time.Now)
		r, w := io.Pipe()
		l.pipe = func() (io.ReadCloser, error) { return r, nil }
		go func() {
			time.Sleep(time.Second)
			write(t, w, after(-3600)+after(-2.5)+after(-1.5))
		}()
		if got := attempts(l.Past(t.Context(), time.Minute, time.Second)...); !slices.Equal(got, []float64{0, 1, 2, 2, 2}) {
			t.Errorf("the past is %v", got)
		}
		write(t, w, after(1))
		synctest.Wait()
		if got := attempts(l.Fetch(t.Context())); got[0] != 3 {
			t.Errorf("then %v", got)
		}
		w.Close()
		synctest.Wait()
		if f := l.Fetch(t.Context()); f.Problem.Detail != "the pipe has closed" {
			t.Errorf("at its end, %+v", f.Problem)
		}
	})
}

// BenchmarkRead reads a million lines, each from another caller. Run it with -cpu 1.
func BenchmarkRead(b *testing.B) {
	const lines = 1_000_000
	for _, c := range []struct{ name, time, format string }{
		{"Envoy", "2006-01-02T15:04:05.000Z", `[%s] "POST /v1/chat/completions HTTP/1.1" 0 DC %d 0 4000 - "10.0.0.7" "caller-%d" "-" "llm" "10.1.0.1:8000" retry=0 timeout=4`},
		{"nginx", "02/Jan/2006:15:04:05 -0700", `10.0.0.7 - - [%s] "POST /v1/chat/completions HTTP/1.1" 499 0 "-" "caller-%[3]d" took=4.000 size=%[2]d retry=0 timeout=4`},
		{"HAProxy", "02/Jan/2006:15:04:05.000", `Dec 25 12:00:04 lb haproxy[12]: 10.0.0.7:40000 [%s] api llm/e0 0/0/0/-1/4000 400 0 - - CH-- 1/1/0/0/0 0/0 {caller-%[3]d|0|4|%[2]d} "POST /v1/chat/completions HTTP/1.1"`},
		{"JSON", "2006-01-02T15:04:05.000Z", `{"start_time":"%s","method":"POST","path":"/v1/chat/completions","protocol":"HTTP/1.1","response_code":0,"response_flags":"DC","bytes_received":%d,` +
			`"bytes_sent":0,"duration":4000,"upstream_service_time":null,"x_forwarded_for":"10.0.0.7","user_agent":"caller-%d","request_id":null,"authority":"llm","upstream_host":"10.1.0.1:8000"}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var text strings.Builder
			for i := range lines {
				fmt.Fprintf(&text, c.format+"\n", noon.Add(time.Duration(i)*time.Millisecond).Format(c.time), 500+i%5000, i)
			}
			path := filepath.Join(b.TempDir(), "access.log")
			if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
				b.Fatal(err)
			}
			text.Reset()
			var most uint64
			for b.Loop() {
				file, _ := os.Open(path)
				err := Read(path, []File{{file, func(warning string) { b.Error(warning) }}}, accesslog.Options{}, false, func(f page.Fetch) error {
					if f.Time.Unix()%50 == 0 {
						var stats runtime.MemStats
						runtime.GC()
						runtime.ReadMemStats(&stats)
						most = max(most, stats.HeapAlloc)
					}
					return nil
				})
				if file.Close(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*lines/b.Elapsed().Seconds(), "lines/s")
			b.ReportMetric(float64(most)/1e6, "live-heap-MB")
		})
	}
}
