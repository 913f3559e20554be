package enginelog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/dialect"
)

func logged(level string, second int, messages ...string) (text string) {
	for _, message := range messages {
		text += strings.Replace(vllm(second, message), "INFO", level, 1)
	}
	return text
}

func boot(second int) string { return vllm(second, "vLLM API server version 0.21.0") }

const (
	started   = "INFO:     Application startup complete.\n"
	shutdown  = "INFO:     Shutting down\nINFO:     Application shutdown complete.\n"
	traceback = "Traceback (most recent call last):\n  File \"/opt/vllm/entrypoints/openai/api_server.py\", line 9, in run\n    raise RuntimeError(\n"
)

func working(from, to int) string {
	return every(10, from, to, func(s int) string { return v1(s, 100, 5, 0) })
}

func echo(second int) string {
	return logged("ERROR", second, "AsyncLLM output_handler failed.", "vllm.v1.engine.exceptions.EngineDeadError: EngineCore encountered an issue. See stack trace (above) for the root cause.")
}

func crash(second int) string {
	return logged("ERROR", second, "EngineCore encountered a fatal error.", "torch.AcceleratorError: CUDA error: misaligned address") + echo(second) + shutdown + "asyncio.exceptions.TimeoutError: late\n"
}

// told is each incident's title and summary.
func told(story *recipes.Story) (text string) {
	for _, in := range story.Incidents {
		text += in.Explanation.Title + ": " + in.Explanation.Summary + "\n"
	}
	return text
}

func TestHowAnEngineEnds(t *testing.T) {
	calm, decoding := working(0, 60), every(2, 0, 60, func(s int) string { return decode(s, 5, 0) })
	const crashed, failed = "Engine crashed: log crashed. Its log says: ", "Engine failed to start: log failed to start. Its log says: "
	for name, test := range map[string]struct{ text, want string }{
		"a signal":                  {calm + vllm(63, "[shutdown] API server: shutdown triggered") + echo(63) + shutdown + v1(64, 9, 5, 0), ""},
		"a signal to the group":     {calm + logged("ERROR", 63, "Worker proc VllmWorker-0 died unexpectedly, shutting down executor.") + vllm(63, "Shutting down FastAPI HTTP server.") + echo(64), ""},
		"Ctrl-C":                    {calm + "^C" + traceback + "KeyboardInterrupt\n" + crash(63), ""},
		"V0's workers are ended":    {calm + logged("ERROR", 63, "Worker VllmWorkerProcess pid 9 died, exit code: -15"), ""},
		"V0's loop fails":           {calm + logged("ERROR", 63, "Traceback (most recent call last):", "    self.run_engine_loop()", "AssertionError: no room"), crashed + "AssertionError: no room\n"},
		"Ctrl-C in V0's loop":       {calm + traceback + "    self.run_engine_loop()\nKeyboardInterrupt\n", ""},
		"a program that is done":    {strings.ReplaceAll(calm+logged("ERROR", 63, "Engine core proc EngineCore died unexpectedly, shutting down client."), "(APIServer pid=7) ", ""), ""},
		"a job's time is up":        {calm + "slurmstepd: error: *** JOB 1 ON gpu CANCELLED AT 12:01:03 DUE TO TIME LIMIT ***\n" + echo(63), ""},
		"a stop and a start":        {calm + shutdown + boot(300) + started + working(400, 500), ""},
		"SGLang is stopped":         {decoding + sglang(63, "SIGTERM received. signum=None") + sglang(63, "Subprocess scheduler_0 (pid=3) crashed with exit code -15.") + sglang(63, "SIGQUIT received."), ""},
		"a soft watchdog":           {decoding + sglang(61, "Scheduler watchdog timeout (self.watchdog_timeout=30, self.soft=True)"), ""},
		"it carries on":             {calm + logged("ERROR", 63, "Helper died unexpectedly") + working(70, 200), ""},
		"a request's error":         {calm + logged("ERROR", 63, "ValueError: the prompt is too long") + working(70, 200), ""},
		"an error that it survives": {boot(0) + traceback + "ImportError: no kernels\n" + started + working(30, 90), ""},

		"a crash":               {calm + crash(63), crashed + "AcceleratorError: CUDA error: misaligned address\n"},
		"before any statistics": {boot(0) + started + crash(63), crashed + "AcceleratorError: CUDA error: misaligned address\n"},
		"a killed core":         {calm + logged("ERROR", 63, "Engine core proc EngineCore_0 died unexpectedly, shutting down client.") + shutdown, crashed + "Engine core proc EngineCore_0 died unexpectedly, shutting down client.\n"},
		"V0":                    {calm + logged("ERROR", 62, "RuntimeError('CUDA error: out of memory\\nCompile with')") + logged("CRITICAL", 63, "MQLLMEngine is already dead, terminating server process"), crashed + "RuntimeError: CUDA error: out of memory\n"},
		"a segfault":            {calm + "Fatal Python error: Segmentation fault\n", crashed + "error: Segmentation fault\n"},
		"SGLang":                {decoding + sglang(63, "Scheduler hit an exception: Traceback (most recent call last):") + "RuntimeError: Prefill out of memory.\n" + sglang(63, "Received sigquit from a child process."), crashed + "RuntimeError: Prefill out of memory.\n"},

		"no room":     {boot(0) + logged("ERROR", 50, "EngineCore failed to start.", "ValueError: No available memory for the cache blocks.") + traceback + "RuntimeError: Engine core initialization failed. See root cause above.\n", failed + "ValueError: No available memory for the cache blocks.\n"},
		"a traceback": {boot(0) + traceback + "OSError: example/m is not a local folder\n", failed + "OSError: example/m is not a local folder\n"},
		"no times":    {traceback + "ImportError: libcudart.so.12: cannot open shared object file\n", failed + "ImportError: libcudart.so.12: cannot open shared object file\n"},
		"a flag":      {"usage: vllm [-h]\nvllm: error: unrecognized arguments: --apikey hunter2\n", failed + "error: unrecognized arguments: --apikey\n"},

		"crashes": {every(240, 0, 900, func(s int) string {
			return boot(s) + vllm(s+75, "Application startup complete.") + working(s+80, s+200) + crash(s+205)
		}),
			"Engine keeps restarting: log crashed. It has gone down 4 times in a row. Its log says: AcceleratorError: CUDA error: misaligned address\n"},
		"failed starts": {every(40, 0, 100, func(s int) string { return boot(s) + traceback + "OSError: no model\n" }),
			"Engine keeps restarting: log failed to start. It has gone down 3 times in a row. Its log says: OSError: no model\n"},
	} {
		if got := told(tell(mustRead(t, test.text))); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestALogThatEndsDuringTheStartSaysSo(t *testing.T) {
	story := tell(mustRead(t, boot(0)+vllm(500, "Loading weights")))
	if !story.Inconclusive || story.Incidents != nil || !strings.Contains(story.Pools[0].Doubt, "before it has started") {
		t.Errorf("%+v", story.Pools[0].Doubt)
	}
}

func TestALogSaysWhyAPageHasGone(t *testing.T) {
	for last, want := range map[string]string{vllm(0, "[shutdown] API server: shutdown triggered"): "unknown: gpu does not serve: it was stopped.", crash(0): "down: gpu crashed. Its log says: Acc"} {
		live, monitor := NewLive(), recipes.NewMonitor(metrics.Hints{})
		var s *recipes.Snapshot
		for second := range 30 {
			page := metrics.Reading{Target: "gpu", Time: at(second), Product: "vLLM", Servers: []metrics.Server{{Values: metrics.NoValues()}}}
			readings := []metrics.Reading{page}
			for line := range strings.Lines(map[int]string{1: v1(1, 100, 5, 0), 20: last}[second]) {
				live.Add(line, at(second))
			}
			if f, _ := live.Fetch("log", at(second)); second >= 20 {
				readings = []metrics.Reading{{Target: "gpu", Time: at(second), Problem: metrics.Problem{Kind: metrics.Unreachable}}, dialect.Read(f)}
			}
			s = monitor.Step(metrics.Round{Time: at(second), Interval: time.Second, Readings: readings})
		}
		if got := s.Verdict() + ": " + s.Headline().Summary; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatIsAnIncidentInALog(t *testing.T) {
	call := func(status int) string {
		return fmt.Sprintf("INFO:     192.0.2.1:5 - \"POST /v1/completions HTTP/1.1\" %d x\n", status)
	}
	idle := working(0, 30) + v1(40, 9, 0, 0) + v1(50, 0, 0, 0)
	slow := func(life int) string { // two calls at a time, each aborted at some age and sent again
		return every(10, 0, 3000, func(s int) (text string) {
			for _, id := range []string{"a", "b"} {
				if s%life == 0 && s > 0 {
					text += vllm(s, fmt.Sprint("Aborted request ", id, s-life, "."))
				}
				if s%life == 0 {
					text += vllm(s, fmt.Sprint("Added request ", id, s, "."))
				}
			}
			return text + v1(s+1, 20, 2, 0)
		})
	}
	for name, test := range map[string]struct{ text, want string }{
		"a burst drains":              {idle + every(10, 60, 400, func(s int) string { return v1(s, 900, 64, 3*(400-s)) }), ""},
		"a job holds its queue":       {idle + every(10, 60, 400, func(s int) string { return v1(s, 900, 64, 136-s%20/10) }), ""},
		"a queue grows":               {idle + every(10, 60, 400, func(s int) string { return v1(s, 900, 64, 3*(s-50)) }), "overload"},
		"answers after a pause":       {idle + logged("ERROR", 90, "Bad prompt") + strings.Repeat(call(200), 70) + working(95, 150), ""},
		"a prefill of minutes":        {working(0, 60) + v1(70, 0, 1, 0) + strings.Replace(v1(200, 5, 1, 0), "throughput: 0.0", "throughput: 12000.0", 1), ""},
		"other programs' lines":       {working(0, 60) + every(10, 70, 400, func(s int) string { return vllm(s, "Saving a checkpoint") }), ""},
		"some errors":                 {every(10, 0, 600, func(s int) string { return v1(s, 100, 5, 0) + strings.Repeat(call(200), 30) + call(500) }), ""},
		"many errors":                 {every(10, 0, 600, func(s int) string { return v1(s, 100, 5, 0) + call(200) + call(500) }), "calls-failing"},
		"two calls time out for ever": {slow(600), "calls-failing"},
		"a client is killed": {every(1, 0, 30, func(i int) string { return vllm(0, fmt.Sprint("Added request ", i)) }) + every(10, 10, 60, func(s int) string { return v1(s, 100, 31, 0) }) +
			every(1, 0, 30, func(i int) string { return vllm(61, fmt.Sprint("Aborted request ", i)) }) + v1(70, 9, 0, 0), ""},
		"requests vanish": {every(10, 0, 300, func(s int) string {
			return v1(s, 0, 0, 0) + map[bool]string{true: vllm(s+1, "Added request a.")}[s%50 == 20]
		}), "stalled"},
		"a pair's queue": {every(2, 0, 200, func(s int) string {
			return strings.Replace(decode(s, 32, 0), "#token", fmt.Sprintf("#prealloc-req: %d, #token", s), 1)
		}), "overload"},
	} {
		got := ""
		for _, in := range tell(mustRead(t, test.text)).Incidents {
			got += in.Main.ID
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
