package accesslog

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	longestRequest = 24 * time.Hour // tells a damaged duration from a real one
	statusLeft     = 499            // nginx's
	incomplete     = "cut"          // stands for the empty $request_completion
)

// inferencePaths are how the paths end that make an engine work. A gateway may put anything before.
var inferencePaths = []string{
	"/completions", "/responses", "/messages", "/embeddings", "/generate", "/generate_stream", "/completion", "/chat", "/embed",
	"/rerank", "/score", "/classify", "/pooling", "/invocations", "/infer", "/infill", "/transcriptions", "/translations",
}

// refusals are Envoy's flags for a request that it sent to no engine.
var refusals = []string{"UO", "FI", "RL", "UH", "UF", "NR", "NC", "UAEX", "OM", "DO"}

// cuts are those for one that an engine had, and did not answer to its end. A stream keeps its 200 however it ends.
var cuts = []string{"UT", "UC", "UR", "UPE", "SI", "UMSDR", "DT"}

// set keeps a field's first value, since text that a caller put in a header may pose as a later one.
func (r *record) set(f field, isNamed bool, value string) {
	if f == completion && value != "OK" {
		value = incomplete
	}
	if r[f] == "" || r[f] == "-" {
		r[f] = value
	}
	if isNamed && r[named] == "" {
		r[named] = cmp.Or(value, "-")
	}
}

// line returns false if the record is no request.
func (r *record) line(product string) (l Line, ok bool) {
	// Text before a line, or another line glued to half of one, ends up in these.
	if strings.Contains(cmp.Or(r[peer], r[peerAndPort]), " ") || strings.Count(r[request], " ") > 2 || strings.Contains(r[flags], " ") {
		return l, false
	}
	l = Line{Product: product, Size: -1, Retry: -1}
	var err error
	if l.Status, err = strconv.Atoi(r[status]); err != nil || l.Status < -1 || l.Status > 999 || r[request] == "" && r[path] == "" {
		return l, false
	}
	upstreamLogged := r[upstream] != ""
	l.HasRetry, l.Guessed = r[retry]+r[guessedRetry] != "", r[retry] == "" && r[guessedRetry] != ""
	for f, text := range r {
		if text == "-" {
			r[f] = ""
		}
	}
	if !r.times(&l) {
		return l, false
	}
	l.Status, l.Path = max(l.Status, 0), r.inferencePath()
	if size, ok := number(r.requestSize(), 1<<40); ok {
		l.Size = int64(size)
	}
	if count, ok := number(cmp.Or(r[retry], r[guessedRetry]), 1000); ok {
		l.Retry = int(count)
	}
	l.Timeout, _ = number(r[timeout], longestRequest.Seconds())
	if r[peerAndPort] != "" {
		r[peer] = r[peerAndPort][:max(0, strings.LastIndexByte(r[peerAndPort], ':'))]
	}
	l.Address = cmp.Or(firstAddress(r[forwarded]), address(r[peer]))
	r.outcome(&l, upstreamLogged)
	return l, true
}

// requestSize believes a bare size= last, and not if it is the answer's.
func (r *record) requestSize() string {
	if known := cmp.Or(r[bodySize], r[wholeSize]); known != "" || r[someSize] == r[answerSize] {
		return known
	}
	return r[someSize]
}

func (r *record) outcome(l *Line, upstreamLogged bool) {
	switch state := r[termination]; {
	case r[flags] != "":
		for flag := range strings.SplitSeq(r[flags], ",") {
			l.Left, l.Cut = l.Left || flag == "DC" || flag == "DR", l.Cut || slices.Contains(cuts, flag)
			l.Refused = l.Refused || slices.Contains(refusals, flag)
		}
		l.Refused = l.Refused && !l.Cut // an engine had it, and only its retry was turned away
	case len(state) >= 2:
		// Who ended it, then when: reading the request, in the queue, or connecting.
		l.Left = state[0] == 'C' || state[0] == 'c'
		l.Refused = !l.Left && strings.ContainsAny(state[1:2], "RQC")
		l.Cut = !l.Left && !l.Refused && state[0] != '-' && state[0] != 'L' && l.Status/100 != 4
	case l.Status == statusLeft, strings.HasSuffix(l.Product, "nginx") && l.Status == 200 && (r[answerSize] == "0" || r[completion] == incomplete):
		l.Left = true
	case strings.HasSuffix(l.Product, "nginx") && (l.Status == 429 || l.Status == 502 || l.Status == 503):
		switch {
		case upstreamLogged:
			l.Refused = !strings.ContainsAny(r[upstream], ":.") // with no server to try, nginx gives the upstream's name
		case l.Start.IsZero():
			l.Refused = l.Status == 429 // engines hardly ever answer so
		default:
			l.Refused = l.End.Sub(l.Start) <= time.Millisecond
		}
	}
}

func (r *record) inferencePath() string {
	verb, target := r[method], r[path]
	if r[request] != "" {
		verb, target, _ = strings.Cut(r[request], " ")
		target, _, _ = strings.Cut(target, " ")
	}
	target, _, _ = strings.Cut(target, "?")
	target = strings.TrimSuffix(target, "/")
	if verb != "" && verb != "POST" || !slices.Contains(inferencePaths, target[max(0, strings.LastIndexByte(target, '/')):]) {
		return ""
	}
	if _, rest, absolute := strings.Cut(target, "://"); absolute { // as HAProxy logs HTTP/2
		return rest[max(0, strings.IndexByte(rest, '/')):]
	}
	return target
}

// times returns false if one is damaged.
func (r *record) times(l *Line) bool {
	text, unit := r[millis], time.Millisecond
	if r[seconds] != "" || strings.Contains(text, ".") { // "duration" is also a usual key for nginx's seconds
		text, unit = cmp.Or(r[seconds], text), time.Second
	}
	count, timed := number(text, float64(longestRequest/unit))
	took := time.Duration(math.Round(count * float64(unit)))
	when := cmp.Or(r[startTime], r[exactEnd], r[endTime])
	if when == "" {
		return true
	}
	at, coarse, ok := timeOf(when)
	l.End, l.Coarse, l.Zoneless = at, coarse, isZoneless(when)
	switch {
	case !timed:
		return ok && text == ""
	case r[startTime] != "":
		l.Start, l.End = at, at.Add(took)
	default:
		l.Start = at.Add(-took)
	}
	return ok
}

// timeOf reads the spellings that proxies use, far faster than package stamp could.
func timeOf(text string) (at time.Time, coarse, ok bool) {
	var err error
	switch {
	case len(text) > 19 && text[4] == '-':
		if at, err = time.Parse(time.RFC3339, text); err != nil {
			at, err = time.Parse("2006-01-02T15:04:05-0700", text)
		}
	case isZoneless(text):
		at, err = time.ParseInLocation("02/Jan/2006:15:04:05", text, time.Local)
	case len(text) > 19 && text[2] == '/':
		at, err = time.Parse("02/Jan/2006:15:04:05 -0700", text)
	default:
		since, _ := number(text, 4e12)
		if since > 1e12 {
			return time.UnixMilli(int64(since)).UTC(), false, true
		}
		at = time.UnixMilli(int64(math.Round(since * 1000)))
	}
	return at.UTC(), !strings.Contains(text, "."), err == nil && at.Year() > 2000 && at.Year() < 2200
}

// isZoneless reports whether a time is spelt as HAProxy's is.
func isZoneless(text string) bool {
	return len(text) > 19 && text[2] == '/' && !strings.Contains(text, " ")
}

// number reads one from 0 to most.
func number(text string, most float64) (float64, bool) {
	if text == "" {
		return 0, false // an error would cost an allocation
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > most {
		return 0, false
	}
	return n, true
}

// address returns an IP address without its port, or "" for any other text.
func address(text string) string {
	host := text
	// An IPv6 address has a port for certain only in brackets.
	if colon := strings.LastIndexByte(text, ':'); colon > 0 && (text[colon-1] == ']' || strings.Contains(text[:colon], ".")) {
		host = strings.Trim(text[:colon], "[]")
	}
	if host == "" {
		return ""
	}
	a, err := netip.ParseAddr(host)
	switch {
	case err != nil:
		return ""
	case a.Is4In6():
		return a.Unmap().String()
	}
	return host
}

func firstAddress(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return address(first)
}
