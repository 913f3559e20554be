package accesslog

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"stormtop/sources/stamp"
)

// sdkLine matches what httpx says of each response, and the OpenAI and Anthropic SDKs of each retry.
var sdkLine = regexp.MustCompile(`HTTP Request: POST (\S+) "\S+ (\d{3})|Retrying request to (\S+) in ([\d.]+) seconds`)

// An sdkReader reads a client's own log. An attempt that times out gets no response, and shows only by its retry.
type sdkReader struct {
	errors  int // responses whose retry has not been seen
	resends int // retries whose end has not been seen
	near    time.Time
}

func (s *sdkReader) parse(text string) (Line, bool) {
	if !strings.Contains(text, "equest") {
		return Line{}, false
	}
	m := sdkLine.FindStringSubmatchIndex(text)
	if m == nil {
		return Line{}, false
	}
	part := func(group int) string { return string(sdkLine.ExpandString(nil, "$"+strconv.Itoa(group), text, m)) }
	l := Line{Product: "SDK", Caller: "client", StandsIn: true, Size: -1, HasRetry: true, Path: (&record{path: part(1) + part(3)}).inferencePath()}
	if s.near.IsZero() {
		s.near = time.Now()
	}
	if at, err := stamp.Find(text[:m[0]], s.near); err == nil && at.Dated {
		l.End, l.Zoneless = at.Time.UTC(), !at.Zoned
	}
	if l.Status, _ = strconv.Atoi(part(2)); l.Status > 0 {
		l.Retry, s.resends = min(1, s.resends), max(0, s.resends-1)
		if l.Status == 408 || l.Status == 429 || l.Status >= 500 {
			s.errors++
		}
		return l, l.Path != ""
	}
	if s.resends++; s.errors > 0 { // that attempt has had its line
		s.errors, l.Path = s.errors-1, ""
		return l, true
	}
	// The wait is up to half a second after a first try, and doubles with each.
	wait, _ := strconv.ParseFloat(part(4), 64)
	l.Cut, l.Retry = true, int(min(4, max(0, math.Ceil(math.Log2(2*wait)))))
	s.resends = max(0, s.resends-min(1, l.Retry))
	return l, l.Path != ""
}
