// Package transcript reads saved pages, and what a loop of date and curl prints.
package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"stormtop/internal/redact"
	"stormtop/metrics"
	"stormtop/sources/internal/lines"
	"stormtop/sources/page"
	"stormtop/sources/stamp"
)

// A Turn is what one pass of `while :; do date; curl URL; sleep 5; done`
// printed. A saved page is a turn too, with no date.
type Turn struct {
	Time    time.Time // zero before the first date
	pages   pageSplitter
	Failure metrics.Problem // why a page may be missing
	Last    bool            // the input ended here, perhaps in the middle
}

var (
	// Without -s, curl draws its meter wherever the page has got to.
	curlMeter = regexp.MustCompile(`\r[ \d]{3}(?: +[\d.]+[kMGT]?){7}(?: +[-\d:]{7,8}){3} [ \d.kMGT]{5}`)
	// With -v, it has lines of its own, the server's date among them.
	curlVerbose = regexp.MustCompile(`^(?:[<>*] |[{}] \[)`)
	curlError   = regexp.MustCompile(`curl: \(\d+\) (.*)`)
	httpStatus  = regexp.MustCompile(`^HTTP/[\d.]+ (\d{3})`)
	// A line such as "== gpu1:8000 ==" names the page after it.
	addressLine = regexp.MustCompile(`^[^\w<{]*((?:https?://\S+|[a-zA-Z][\w.-]*:\d{2,5}|[\d.]{7,15}:\d{2,5})(?:/\S*)?)\W*$`)
	pageText    = regexp.MustCompile(`^(?:# [HT]|[a-zA-Z]+[_:])`)
	errorBody   = regexp.MustCompile(`(?i)^(?:<[!?a-z]|\{"|internal server error|upstream connect error|no healthy upstream|unauthorized|404 page not found)`)
)

// maxRemark is the longest line that may be a date.
const maxRemark = 300

// A transcript splits text into turns.
type transcript struct {
	near      time.Time     // the latest date, or at first the file's
	dated     bool          // dates give the day, so a bare time of day is something else
	dateLine  []byte        // the latest
	interval  time.Duration // between the latest two dates
	uncertain bool
	inHeaders bool
	turn      Turn
	onTurn    func(*Turn) error
	warn      func(string)
}

// Read passes on each turn. near is the time of the file, which fills in what its dates leave out.
func Read(r io.Reader, near time.Time, onTurn func(*Turn) error, warn func(string)) error {
	t := transcript{near: near, onTurn: onTurn, warn: warn}
	scanner := lines.NewScanner(r, warn)
	var interrupted []byte
	for scanner.Scan() {
		line := scanner.Bytes()
		if len(interrupted) > 0 || bytes.IndexByte(line, '\r') >= 0 {
			meters := curlMeter.FindAllIndex(line, -1)
			brokenOff := meters != nil && meters[len(meters)-1][1] == len(line)
			interrupted = append(interrupted, curlMeter.ReplaceAll(line, nil)...)
			if brokenOff && len(interrupted) < lines.MaxBytes {
				continue
			}
			line, interrupted = interrupted, nil
		}
		if err := t.add(bytes.TrimSpace(line), scanner.Number); err != nil {
			return err
		}
		if err := t.turn.pages.checkSize(); err != nil {
			return fmt.Errorf("line %d: %w", scanner.Number, err)
		}
	}
	if err := scanner.Finish(); err != nil {
		return err
	}
	t.turn.Last = true
	return onTurn(&t.turn)
}

func (t *transcript) add(line []byte, number int) error {
	if cut := len(line) - len(t.dateLine); cut > 0 && t.isNextDate(line[cut:], line[cut-1]) {
		if string(line[:cut]) != page.EndOfPage && pageText.Match(line[:cut]) {
			t.turn.pages.breakOff()
		} else if err := t.addLine(line[:cut], number); err != nil {
			return err
		}
		line = line[cut:]
	}
	return t.addLine(line, number)
}

// isNextDate reports whether the end of a line is the loop's next date, which
// lands there when a page is cut in mid-line.
func (t *transcript) isNextDate(end []byte, before byte) bool {
	if len(end) == 0 || !slices.EqualFunc(end, t.dateLine, func(a, b byte) bool { return characterClass(a) == characterClass(b) }) {
		return false
	}
	s, err := stamp.Find(string(end), t.near)
	if _, notNumber := strconv.ParseFloat(string(end), 64); notNumber != nil {
		return err == nil
	}
	// A Unix time could also be a sample's value, or the last digits of one.
	since := s.Time.Sub(t.near)
	return err == nil && before != ' ' && since >= 0 && since <= 2*t.interval+time.Minute
}

// characterClass is alike for the bytes that can stand in one place of a date. A day may be padded with a space.
func characterClass(c byte) byte {
	switch {
	case c == ' ' || '0' <= c && c <= '9':
		return '0'
	case c >= 'A':
		return 'A'
	}
	return c
}

func (t *transcript) addLine(line []byte, number int) error {
	switch {
	case t.inHeaders || len(line) == 0:
		t.inHeaders = t.inHeaders && len(line) > 0
		return nil
	case t.turn.pages.add(line):
		return nil
	case curlVerbose.Match(line):
		return nil
	}
	if m := curlError.FindSubmatch(line); m != nil {
		t.turn.Failure = metrics.Problem{Kind: page.KindOfError(string(m[1])), Detail: redact.URLs(string(m[1]))}
		return nil
	}
	if m := httpStatus.FindSubmatch(line); m != nil {
		if status, _ := strconv.Atoi(string(m[1])); status >= http.StatusBadRequest {
			t.turn.Failure = metrics.Problem{Kind: metrics.Rejected, Detail: page.DescribeStatus(status)}
		}
		t.inHeaders = true
		return nil
	}
	if m := addressLine.FindSubmatch(line); m != nil {
		t.turn.pages.announce(redact.URL(string(m[1])))
		return nil
	}
	if bytes.Contains(bytes.ToLower(line[:min(len(line), maxRemark)]), []byte("pxname")) {
		t.turn.Failure = metrics.Problem{Kind: metrics.Unreadable, Detail: "HAProxy's CSV, but edited or saved by a spreadsheet; use it as HAProxy wrote it"}
	}
	if errorBody.Match(line) {
		if t.turn.Failure.Kind == "" {
			t.turn.Failure = metrics.Problem{Kind: metrics.Unreadable, Detail: "an HTML page or an error message, not metrics"}
		}
		// Such a body seldom ends its line, so the next date may follow it.
		line = line[bytes.LastIndexAny(line, "}>")+1:]
	}
	if len(line) > maxRemark {
		return nil
	}
	return t.addDate(string(line), number)
}

func (t *transcript) addDate(line string, number int) error {
	s, err := stamp.Find(line, t.near)
	switch {
	case errors.Is(err, stamp.ErrNone), err == nil && (t.dated && !s.Dated || !stamp.Plausible(s.Time)):
		return nil
	case errors.Is(err, stamp.ErrAmbiguous) && t.turn.Time.IsZero():
		return fmt.Errorf("line %d: %w", number, err)
	case err != nil:
		t.warn(fmt.Sprintf("line %d skipped: %v", number, err))
		return nil
	case s.Caveat != "" && !t.uncertain:
		t.uncertain = true
		t.warn(fmt.Sprintf("line %d: %s", number, s.Caveat))
	}
	if !t.turn.Time.IsZero() {
		if err := t.onTurn(&t.turn); err != nil {
			return err
		}
	} else if len(t.turn.pages.all()) > 0 {
		t.warn(fmt.Sprintf("skipped the metrics before the first date, which is on line %d", number))
	}
	if !t.turn.Time.IsZero() {
		t.interval = max(0, s.Time.Sub(t.near))
	}
	t.dateLine = []byte(line)
	t.near, t.dated = s.Time.In(t.near.Location()), s.Dated
	t.turn = Turn{Time: s.Time.UTC()}
	return nil
}
