package enginelog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return noon.Add(time.Duration(second) * time.Second) }

func vllm(second int, message string) string {
	return "(APIServer pid=7) INFO " + at(second).Format("01-02 15:04:05") + " [loggers.py:259] " + message + "\n"
}

func v1(second, tokens, running, waiting int) string {
	return vllm(second, fmt.Sprintf("Engine 000: Avg prompt throughput: 0.0 tokens/s, Avg generation throughput: %d.0 tokens/s, "+
		"Running: %d reqs, Waiting: %d reqs, GPU KV cache usage: 40.0%%, Prefix cache hit rate: 0.0%%", tokens, running, waiting))
}

func sglang(second int, message string) string {
	return "[" + at(second).Format(time.DateTime) + " TP0] " + message + "\n"
}

func decode(second, running, waiting int) string {
	return sglang(second, fmt.Sprintf("Decode batch. #running-req: %d, #token: 9, token usage: 0.40, gen throughput (token/s): 100.00, #queue-req: %d", running, waiting))
}

// every joins the lines for from, from+step and so on until to.
func every(step, from, to int, line func(second int) string) string {
	var text strings.Builder
	for second := from; second <= to; second += step {
		text.WriteString(line(second))
	}
	return text.String()
}

func read(text string) (fetches []page.Fetch, err error) {
	err = Read(strings.NewReader(text), "log", at(86400), func(f page.Fetch) error {
		fetches = append(fetches, f)
		return nil
	}, func(string) {})
	return fetches, err
}

func mustRead(t *testing.T, text string) []page.Fetch {
	t.Helper()
	fetches, err := read(text)
	if err != nil || !Matches([]byte(text)) {
		t.Fatalf("%.200q: matches %t, error %v", text, Matches([]byte(text)), err)
	}
	return fetches
}

func TestWrappers(t *testing.T) {
	line, plain := v1(0, 50, 3, 4), "Avg prompt throughput: 1.0 tokens/s, Avg generation throughput: 2.0 tokens/s, Running: 3 reqs, "
	for text, want := range map[string]string{
		line: "log 12:00",
		"\x1b[1;36m(APIServer pid=1)\x1b[0;0m \x1b[32mINFO\x1b[0m \x1b[90m12-25 12:00:00\x1b[0m " + strings.SplitN(line, " ", 6)[5]: "log 12:00",
		"2026-12-25T19:00:00.123456789Z " + line:                      "log 19:00",
		"2026-12-25T20:00:00.1+01:00 stderr F " + line:                "log 19:00",
		"engine-1  | 2026-12-25T19:00:00Z " + line:                    "log#engine-1 19:00",
		"[pod/qwen-0/vllm] " + line:                                   "log#qwen-0/vllm 12:00",
		"Dec 25 19:00:00 gpu1 vllm[41]: " + line:                      "log#gpu1/vllm 19:00",
		"2026-12-25T20:00:00+0100 gpu1 vllm[41]: " + line:             "log#gpu1/vllm 19:00",
		"secret words " + line:                                        "log 12:00",
		fmt.Sprintf(`{"log":%q,"time":"2026-12-25T19:00:00Z"}`, line): "log 19:00",
		"INFO 12-25 12:00:00 metrics.py:351] " + plain + "Swapped: 1 reqs, Pending: 3 reqs, GPU KV cache usage: 40.0%, CPU KV cache usage: 0.0%.\r\n":                                  "log 12:00",
		"\rProcessed prompts:  13%|#  | 26/200 [00:18<00:20, 4.50it/s]" + line:                                                                                                         "log 12:00",
		"[pod/a/b] \rLoading:  13%|#  | 26/200 [00:18<00:20, 4.50it/s]" + line:                                                                                                         "log#a/b 12:00",
		fmt.Sprintf(`{"asctime": "2026-12-25 19:00:00,782", "levelname": "INFO", "message": %q}`, strings.SplitN(line, "] ", 2)[1]):                                                    "log 19:00",
		"INFO 12-25 12:00:00 [log_stats.rs:322] Avg prompt tput: 1.0 toks/s, Avg generation tput: 2.0 toks/s, Reqs Running: 3, Waiting: 4, Finished: 0 reqs, GPU KV cache used: 40.0%": "log 12:00",
		strings.Replace(decode(0, 3, 4), "TP0", "ATTN_CP0 MOE_DP0 TP0 PID41", 1):                                                                                                       "log 12:00",
		decode(0, 3, 4): "log 12:00",
		strings.Replace(decode(0, 3, 4), "00 TP0", "00.123 DP1 TP1 EP1", 1) + strings.Replace(decode(0, 9, 9), "TP0", "TP1", 1): "log/1 12:00",
	} {
		fetches := mustRead(t, text)
		f, v := fetches[0], dialect.Read(fetches[0]).Servers[0].Values
		if got := f.Target + f.Time.Format(" 15:04"); got != want || len(fetches) != 1 || f.Time.YearDay() != noon.YearDay() ||
			v[metrics.Running] != 3 || v[metrics.Waiting] != 4 || v[metrics.KVUsage] != 0.4 {
			t.Errorf("%q: got %s of %d, %v; want %s", text, got, len(fetches), f.Values, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	working := working(0, 60)
	decoding := func(running, waiting int) string {
		return every(2, 0, 60, func(s int) string { return decode(s, running, waiting) })
	}
	const poll = "INFO:     192.0.2.1:5 - \"GET /health HTTP/1.1\" 200 OK\n"
	timedPolls := every(10, 70, 300, func(s int) string { return sglang(s, poll) })
	for _, test := range []struct{ name, text, want string }{
		{"idle", working + v1(70, 0, 0, 0) + v1(900, 100, 2, 0), ""},
		{"a hang that ends", working + v1(70, 0, 5, 0) + v1(300, 100, 5, 0), "stalled"},
		{"a hang timed by health checks", strings.ReplaceAll(working+v1(70, 0, 5, 0), "\n", "\n"+poll) + strings.Repeat(poll, 20), "stalled"},
		{"the start of a hang", working + v1(70, 0, 5, 0), "inconclusive"},
		{"lines were cut out", working + v1(900, 100, 5, 0), ""},
		{"a queue that falls", working + v1(70, 100, 5, 20) + v1(80, 0, 0, 9) + v1(110, 1, 2, 0), ""},
		{"a long prefill", working + strings.Replace(v1(70, 0, 1, 0), "40.0%", "60.0%", 1) + v1(110, 5, 1, 0), ""},
		{"a crash", working + strings.Replace(vllm(65, "EngineCore encountered a fatal error."), "INFO", "ERROR", 1), "down"},
		{"callers leave", every(10, 0, 200, func(s int) string {
			return v1(s, 100, 20, s) + strings.Repeat(vllm(s+1, "Added request a."), 50) + strings.Repeat(vllm(s+2, "Aborted request a."), 30)
		}), "overload!"},
		{"SGLang goes idle", decoding(2, 0) + timedPolls, ""},
		{"SGLang falls silent with a full batch", decoding(40, 0) + timedPolls, "inconclusive"},
		{"SGLang falls silent with a queue", decoding(40, 2) + timedPolls, "stalled"},
		{"SGLang fails its health check", decoding(2, 0) + every(20, 80, 300, func(s int) string { return sglang(s, "Health check failed.") }), "stalled"},
	} {
		story := tell(mustRead(t, test.text))
		got := map[bool]string{true: "inconclusive"}[story.Inconclusive]
		for _, in := range story.Incidents {
			if got = in.Main.ID; got == "overload" && in.Main.Severity == recipes.Critical {
				got += "!"
			}
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q; verdicts %v", test.name, got, test.want, story.Pools[0].Verdicts)
		}
	}
}

func tell(fetches []page.Fetch) *recipes.Story {
	var narrator recipes.Narrator
	var assembler metrics.Assembler
	monitor := recipes.NewMonitor(metrics.Hints{})
	var rounds []metrics.Round
	for _, f := range fetches {
		rounds = append(rounds, assembler.Add(dialect.Read(f))...)
	}
	for _, round := range append(rounds, assembler.Flush()...) {
		narrator.Add(monitor.Step(round))
	}
	return narrator.Story()
}

func TestPodsOneAfterAnotherAreMerged(t *testing.T) {
	const last = 50_000 // enough to overflow the spools
	pod := func(name string) string {
		return every(10, 0, last, func(s int) string { return "[pod/" + name + "/vllm] " + v1(s, 100, 5, 0) })
	}
	fetches := mustRead(t, pod("a")+pod("b"))
	end := fetches[len(fetches)-1]
	if len(fetches) != 2*(last/10+1) || !slices.IsSortedFunc(fetches, func(a, b page.Fetch) int { return a.Time.Compare(b.Time) }) ||
		end.Target != "log#b/vllm" || end.Values[dialect.LogOutputTokens] != 100*(last+10) {
		t.Errorf("%d fetches, the last %v", len(fetches), end)
	}
}

func TestAPromptThatQuotesALogIsNotOne(t *testing.T) {
	quote := vllm(5, "Received request a: prompt: '[pod/secret/x] "+strings.TrimSpace(v1(5, 0, 99, 99))+"'")
	if fetches := mustRead(t, v1(0, 1, 1, 0)+quote+v1(10, 1, 1, 0)); len(fetches) != 2 || strings.Contains(fmt.Sprint(fetches), "secret") {
		t.Errorf("got %v", fetches)
	}
}

func TestALogWithoutStatisticsSaysWhatWasSought(t *testing.T) {
	if _, err := read(vllm(0, "Loading weights")); err == nil || !strings.Contains(err.Error(), "Avg generation throughput") {
		t.Errorf("got %v", err)
	}
}

func TestLive(t *testing.T) {
	live, monitor := NewLive(), recipes.NewMonitor(metrics.Hints{})
	live.Add(v1(-90000, 100, 5, 0), noon)
	var verdicts []string
	for second := range 150 {
		if second%10 == 5 && second < 80 {
			live.Add(v1(second-7200, 100*min(1, 75-second), 5, 0), at(second))
		}
		f, _ := live.Fetch("log", at(second))
		s := monitor.Step(metrics.Round{Time: f.Time, Interval: time.Second, Readings: []metrics.Reading{dialect.Read(f)}})
		if verdicts = append(verdicts, s.PoolVerdict("vLLM (log)")); second == 60 && s.Pools[0].Signals[metrics.OutputTokenRate] != 100 {
			t.Errorf("got %v tokens a second", s.Pools[0].Signals[metrics.OutputTokenRate])
		}
	}
	if got := strings.Join(slices.Compact(verdicts), " "); got != "unknown healthy unknown stalled" {
		t.Errorf("got %s", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Dec 25 19:00:00 gpu1 vllm[41]: " + v1(0, 0, 3, 4) + vllm(30, "Added request a") + v1(90, 5, 3, 4))
	f.Add("a | \x1b[0m" + decode(0, 3, 4) + sglang(50, `INFO: 1:2 - "POST /generate HTTP/1.1" 200 OK`) + `{"log":"INFO x"}`)
	f.Fuzz(func(_ *testing.T, text string) {
		Matches([]byte(text))
		_, _ = read(text)
	})
}

func BenchmarkRead(b *testing.B) {
	const access = "INFO:     192.0.2.7:35842 - \"POST /v1/chat/completions HTTP/1.1\" 200 OK\n"
	for name, line := range map[string]func(int) string{
		"vLLM": func(s int) string { return v1(10*s, 100, 5, 0) + strings.Repeat("(APIServer pid=1) "+access, 50) },
		"prompts": func(s int) string {
			return v1(10*s, 100, 5, 0) + strings.Repeat(vllm(10*s, "Received request a: prompt: "+strings.Repeat("word ", 400)), 5)
		},
		"SGLang": func(s int) string {
			return strings.Repeat("[pod/a/b] "+at(s).Format(time.RFC3339)+" "+decode(s, 5, 0), 10)
		},
	} {
		text := []byte(every(1, 0, 2000, line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if err := Read(bytes.NewReader(text), "log", noon, func(page.Fetch) error { return nil }, func(string) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
