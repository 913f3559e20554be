package enginelog

import (
	"bytes"
	"regexp"
	"time"

	"stormtop/internal/redact"
	"stormtop/metrics"
)

// A turn is what a line tells of a server's life.
type turn uint8

const (
	noTurn   turn = iota
	launched      // a server's own code runs; tracebacks show that too
	begins        // any vLLM process does, a client or a worker too
	boots
	ready
	signalled // the server itself was told to stop
	closing   // it is shutting down, whatever the reason
	lostChild // a process has gone, which a signal to all of them also causes
	lostCore  // the same, in a wording that offline programs print whenever they exit
	fatal
	neverUp
)

// turns are the wordings of vLLM since 0.4 and SGLang since 0.2, of their web server, and of what runs them. The first that a line has counts.
var turns = []struct {
	turn
	texts []string
}{
	{signalled, []string{"SIGTERM received", "KeyboardInterrupt", "shutdown triggered", "Shutting down FastAPI", "systemd[1]: Stopping ", " CANCELLED AT ", "seconds for processes to exit"}},
	{closing, []string{"exit code -15", "exit code: -15", "exitcode=15", "exit code -2.", "exit code: -2"}},
	{neverUp, []string{"failed to start", "nitialization failed", "Application startup failed", "while attempting to bind", "vllm: error: ", "serve: error: ", "server.py: error: "}},
	{noTurn, []string{"soft=True", "resource_tracker", "WorkerProc hit an exception"}},
	{lostCore, []string{"died unexpectedly, shutting down client"}},
	{lostChild, []string{
		"died unexpectedly", "exited unexpectedly", "died, exit code", "died with exit code", "output_handler failed", "EngineDeadError", "Got fatal signal",
		"crashed with exit code", "SIGQUIT received", "Received sigquit", "Received SIGQUIT", "Child process unexpectedly failed", "scheduler is dead", "terminated unexpectedly",
		"self.run_engine_loop()", // in a traceback of V0, which says no more until its next request
	}},
	{fatal, []string{
		"encountered a fatal error", "hit an exception", "Exception in ModelTpServer", "Exception in Controller", "Engine background task failed", "Engine iteration timed out",
		"terminating server process", "Engine loop has died", "Engine process (pid", "No heartbeat received", "atchdog timeout", "permanently unhealthy",
		"Fatal Python error", "Segfault encountered", "Segmentation fault", "(core dumped)", "Main process exited, code=dumped", "status=9/KILL", "oom-kill",
	}},
	{closing, []string{"Shutting down", "Shutdown initiated", "received shutdown signal", "trigger received signal", "Gracefully exiting", "Parent process exited"}},
	{ready, []string{"Application startup complete", "fired up and ready", "Waiting for API servers to complete", "Processed prompts"}},
	{boots, []string{"API server version", "non-default args", "server_args=", "Initializing a V", "Initializing an LLM engine"}},
	{begins, []string{"Automatically detected platform"}},
	{launched, []string{"api_server.py", "launch_server", "cli/serve.py", "bin/vllm\", line"}},
}

// opening is as much of a line as tells what it is. Prompts and settings come later.
const opening = 240

func turnOf(h *header) turn {
	text := h.message[:min(len(h.message), opening)]
	if isCode := bytes.Contains(text, []byte("logger.")) || bytes.Contains(text, []byte("raise ")) || bytes.Contains(text, []byte("except ")); isCode {
		return noTurn
	}
	for _, row := range turns {
		for _, words := range row.texts {
			// A plug-in may fail to start, with a warning.
			if bytes.Contains(text, []byte(words)) && (row.turn < fatal || !isOneOf(bytes.TrimSuffix(h.level, []byte(":")), "INFO", "DEBUG", "WARNING")) {
				return row.turn
			}
		}
	}
	return noTurn
}

var (
	exception = regexp.MustCompile(`(?:^|[\s\]])(?:[\w.]+\.)?([A-Z]\w*(?:Error|Exception)(?:: .+|\(['"].+)|Exception: .+|AssertionError$|error: .+)`)
	// These only follow from another process's error.
	secondHand = regexp.MustCompile(`(?i)\babove\b|root cause|stack trace|EngineDead|Cancelled|loop has died|^ConnectionReset|^BrokenPipe|^zmq`)
)

// errorOf is the exception that a line states, if it does.
func errorOf(h *header) (text string, firstHand bool) {
	if !bytes.Contains(h.message, []byte("rror")) && !bytes.Contains(h.message, []byte("Exception")) || bytes.Contains(h.message, []byte("raise ")) {
		return "", false
	}
	m := exception.FindSubmatch(h.message[:min(len(h.message), 4*opening)])
	// Those of the API's handlers are one request's, and may quote it.
	if m == nil || h.level != nil && !isOneOf(h.level, "ERROR", "CRITICAL") || bytes.Contains(h.source, []byte("serving")) {
		return "", false
	}
	return string(m[1]), !secondHand.Match(m[1])
}

// A phase is where a server is in its life.
type phase uint8

const (
	unseen phase = iota
	booting
	serving
	stopped
	dead
)

// A life follows a server from start to stop or death. Whichever of those two comes first decides, since each prints the other's lines too.
type life struct {
	phase     phase
	hasAPI    bool
	end       *spell // while it is stopped or dead
	endedAt   time.Time
	onlyChild bool // nothing but a lost process tells of its death
	quoted    bool // its end has an error of its own

	lastError string // first-hand, if there has been one
	erredAt   time.Time
	chained   bool // the next error wraps or follows the last
	uncaught  bool // while it boots: its latest lines are a traceback
}

const (
	// moment is how far apart two processes may tell of one signal.
	moment = 2 * time.Second
	// lastWords is how long before or after a death its error is printed.
	lastWords = 15 * time.Second
)

// hear takes a line that is no request and no statistics, and reports whether it was understood.
func (l *log) hear(s *server, t turn, h *header, at time.Time) bool {
	text, firstHand := errorOf(h)
	if s.uncaught && at.Sub(s.erredAt) > moment && (t == boots || t == begins) {
		l.die(s, neverUp, s.erredAt, "")
	}
	if text != "" {
		s.noteError(text, firstHand, h, at)
	} else if s.chained = s.chained || bytes.Contains(h.message, []byte("above exception")); h.level != nil && at.Sub(s.erredAt) > lastWords {
		s.uncaught = false // it went on
	}

	switch over := s.phase >= stopped; {
	case t == launched && s.phase == unseen, t == boots && (!over || at.Sub(s.endedAt) > moment), t == begins && s.phase == dead && at.Sub(s.endedAt) > moment:
		l.boot(s, at)
	case t == ready && (!over || at.Sub(s.endedAt) > moment):
		s.hasAPI = s.hasAPI || !bytes.Contains(h.message, []byte("Processed"))
		s.serve(at)
	case t == signalled && s.phase == dead && s.onlyChild && at.Sub(s.endedAt) <= moment:
		s.phase, s.end.problem = stopped, metrics.Problem{Kind: metrics.Stopped, Detail: "it was stopped"}
	case t == neverUp && s.phase == dead && at.Sub(s.endedAt) > moment && bytes.Contains(h.message, []byte(": error: ")): // it prints nothing else
		l.boot(s, at.Add(-time.Second))
		s.noteError(text, true, h, at)
		l.die(s, t, at, "")
	case over:
		s.onlyChild = s.onlyChild && t < fatal
	case t == signalled || t == closing || t == lostCore && !s.hasAPI && s.phase != booting:
		detail := map[bool]string{false: "it was stopped", true: "it was stopped before it had started"}[s.phase == booting]
		l.finish(s, stopped, metrics.Problem{Kind: metrics.Stopped, Detail: detail}, at)
	case t >= lostChild && (t != neverUp || s.phase != serving || !s.worked()):
		l.die(s, t, at, string(h.message))
	}
	return t != noTurn || text != ""
}

// noteError keeps the latest error. A death keeps the one that comes with it, and not those of the cleaning up.
func (s *server) noteError(text string, firstHand bool, h *header, at time.Time) {
	if firstHand || s.lastError == "" && s.phase == booting {
		s.lastError = text
	}
	if s.phase == dead && firstHand && (!s.quoted || s.chained) && at.Sub(s.endedAt) <= lastWords {
		s.end.problem.Detail, s.quoted = redact.Error(text), true
	}
	s.erredAt, s.chained, s.uncaught = at, false, s.phase == booting && h.level == nil
}

func (l *log) boot(s *server, at time.Time) {
	switch s.phase {
	case dead: // it is still down, and its next death is another
		l.finish(s, booting, metrics.Problem{Kind: metrics.Starting, Detail: "it is starting"}, at)
	case serving:
		for _, e := range s.engines {
			e.silence = unexplained
		}
	default:
	}
	if s.phase != booting || s.end != nil {
		s.lastError, s.uncaught = "", false
	}
	s.phase = booting
}

func (s *server) serve(at time.Time) {
	if s.phase != serving {
		for _, e := range s.engines {
			e.restart(at)
		}
	}
	s.phase, s.end, s.uncaught, s.lastError = serving, nil, false, ""
}

// worked reports whether the server has printed statistics since it started.
func (s *server) worked() bool { return len(s.engines) > 0 && s.engines[0].pace > 0 }

// die quotes the error that came just before, or else the line itself until a better one comes.
func (l *log) die(s *server, t turn, at time.Time, line string) {
	problem := metrics.Problem{Kind: metrics.Died}
	if s.phase == booting || t == neverUp {
		problem.Kind = metrics.NeverStarted
	}
	s.quoted = s.lastError != "" && at.Sub(s.erredAt) <= lastWords && !secondHand.MatchString(s.lastError)
	if problem.Detail = redact.Error(line); s.quoted || line == "" {
		problem.Detail = redact.Error(s.lastError)
	}
	s.onlyChild, s.uncaught = t < fatal, false
	l.finish(s, dead, problem, at)
}

// finish ends the work of a server's engines. One that never printed statistics gets an engine now, to be told about.
func (l *log) finish(s *server, next phase, problem metrics.Problem, at time.Time) {
	if len(s.engines) == 0 {
		l.engineOf(s, 0)
	}
	s.phase, s.end, s.endedAt = next, &spell{problem: problem}, at
	for _, e := range s.engines {
		e.end(s.end, at)
	}
}

// resume takes a line of statistics, and reports whether it counts. The last ones come while the server shuts down.
// Work that goes on for longer shows that a death was none, or that the lines of a new start are missing.
func (s *server) resume(working bool, at time.Time) bool {
	since := at.Sub(s.endedAt)
	switch {
	case s.phase < stopped:
	case !working || since <= period+moment || s.phase == stopped && since <= hole:
		return false
	case since <= hole:
		s.end.void, s.phase = true, serving
	}
	if s.phase != serving {
		s.serve(at.Add(-period))
	}
	return true
}

// conclude says what had become of a server whose log has ended, or has been quiet for a while, before it had started.
func (l *log) conclude(s *server, ended bool) {
	switch {
	case s.phase != booting:
	case s.uncaught:
		l.die(s, neverUp, s.erredAt, "")
	case ended && len(s.engines) == 0:
		l.finish(s, booting, metrics.Problem{Kind: metrics.Starting, Detail: "its log ends before it has started"}, s.clock)
	}
}
