package enginelog

import (
	"bytes"
	"math"
	"strconv"

	"stormtop/sources/dialect"
)

// An event is what a message tells.
type event uint8

const (
	unknown event = iota
	polled        // a health check or a scrape
	noise         // understood, and of no use
	aborted
	refused
	retracted
	unhealthy
	failed // a call got a 5xx

	// Three lines can tell of one request. The last that a log has is the most exact.

	answered
	received
	added

	vllmStats
	decodeStats
	prefillStats
)

var openings = []struct {
	text string
	event
}{
	{"Avg prompt throughput", vllmStats},
	{"Decode batch", decodeStats},
	{"Prefill batch", prefillStats},
	{"Received request", received},
	{"Receive: ", answered}, // SGLang's, which comes without a line for an abort
	{"Added request", added},
	{"Aborted request", aborted},
	{"Finished request", noise},
	{"Finish: ", noise},
	{"Decode out of memory", retracted},
	{"KV cache pool is full", retracted},
	{"Health check failed", unhealthy},
	{"Avg prompt tput", vllmStats}, // the Rust front end's
	{"Generated response", noise},
}

// classify also returns the rank of a line of vLLM V1's, and the rest of the message.
func classify(message []byte) (_ event, rank, rest []byte) {
	if before, after, found := bytes.Cut(message[:min(len(message), 40)], []byte(": Avg prompt")); found {
		if id, ok := bytes.CutPrefix(before, []byte("Engine ")); ok && whole(id) >= 0 || bytes.HasSuffix(before, []byte("Aggregated")) {
			return vllmStats, id, message[len(before)+len(": "):]
		}
		message = after
	}
	if _, request, found := bytes.Cut(message[:min(len(message), 200)], []byte(` - "`)); found && (isDigit(message[0]) || message[0] == ':' || message[0] == '[') {
		return classifyAccess(request), nil, nil
	}
	for _, o := range openings {
		if len(message) >= len(o.text) && string(message[:len(o.text)]) == o.text {
			return o.event, nil, message
		}
	}
	return unknown, nil, nil
}

func classifyAccess(request []byte) event {
	method, rest := nextWord(request)
	path, rest := nextWord(rest)
	_, rest = nextWord(rest)
	status, _ := nextWord(rest)
	path, _, _ = bytes.Cut(path, []byte("?"))
	switch {
	case string(method) == "GET":
		return polled
	case !dialect.IsInferenceRoute(path):
		return noise
	case string(status) == "200":
		return answered
	case isOneOf(status, "429", "503"):
		return refused
	case bytes.HasPrefix(status, []byte("5")):
		return failed
	}
	return noise
}

// stats are the numbers in a line of statistics. Those that it lacks are NaN, or zero if they only add to others.
type stats struct {
	running, waiting, kv, deferred                  float64
	promptRate, outputRate                          float64
	finished, hitShare                              float64
	swapped, joining, prompted, cached, preemptions float64
	aside, awaiting                                 float64 // wait outside the usual queue, in a pair; and the part of them that waits for the other side
}

func parseStats(message []byte) stats {
	nan := math.NaN()
	s := stats{running: nan, waiting: nan, kv: nan, deferred: nan, promptRate: nan, outputRate: nan, finished: nan, hitShare: nan}
	for part := range bytes.SplitSeq(message, []byte(",")) {
		colon := bytes.LastIndexByte(part, ':')
		if colon < 0 {
			continue
		}
		name := part[bytes.LastIndexByte(part[:colon], '.')+1 : colon] // after "Decode batch."
		text, _ := nextWord(part[colon+1:])
		switch string(bytes.TrimSpace(name)) {
		case "Avg prompt throughput", "Avg prompt tput":
			s.promptRate = number(text)
		case "Avg generation throughput", "Avg generation tput", "gen throughput (token/s)":
			s.outputRate = number(text)
		case "Running", "Reqs Running", "#running-req":
			s.running = number(text)
		case "Waiting", "Pending", "#queue-req":
			s.waiting = number(text)
		case "Swapped":
			s.swapped = number(text)
		case "Deferred":
			s.deferred = number(text)
		case "Preemptions", "#retracted_reqs":
			s.preemptions = number(text)
		case "Finished":
			s.finished = number(text)
		case "Prefix cache hit rate":
			s.hitShare = number(text) / 100
		case "#prealloc-req":
			s.aside += number(text)
		case "#bootstrap-req", "#unbootstrapped-req", "#inflight-req", "#transferring-req", "#transfer-req":
			s.aside, s.awaiting = s.aside+number(text), s.awaiting+number(text)
		case "token usage", "full token usage":
			s.kv = number(text)
		case "#new-seq":
			s.joining = number(text)
		case "#new-token":
			s.prompted += number(text)
		case "#cached-token":
			s.prompted, s.cached = s.prompted+number(text), number(text)
		default: // the device's name comes first, and V0 gives its swap space second
			if bytes.Contains(name, []byte("KV cache us")) && math.IsNaN(s.kv) {
				s.kv = number(text) / 100
			}
		}
	}
	return s
}

// sound is false for a line that was cut or run into another.
func (s *stats) sound(kind event) bool {
	sum := s.running + s.waiting + s.swapped + s.aside + s.joining + s.prompted + s.preemptions
	if kind != prefillStats {
		sum += s.outputRate
	}
	if kind == vllmStats {
		sum += s.promptRate
	}
	return !math.IsNaN(sum)
}

func number(text []byte) float64 {
	if n := whole(text); n >= 0 && len(text) > 0 {
		return float64(n)
	}
	value, err := strconv.ParseFloat(string(bytes.TrimRight(text, "%.")), 64)
	if err != nil || value < 0 || value > 1e12 {
		return math.NaN()
	}
	return value
}
