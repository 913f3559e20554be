package scrapelog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"stormtop/internal/redact"
	"stormtop/metrics"
	"stormtop/sources/internal/lines"
	"stormtop/sources/page"
	"stormtop/sources/stamp"
)

var logStart = regexp.MustCompile(`(?im)^[\s\[]*\{\s*"(time|url|status|body|error|seconds|note|hints)"\s*:`)

// Matches tells a scrape log from a saved page that holds a JSON error.
func Matches(head []byte) bool {
	found := logStart.FindSubmatchIndex(head)
	if found == nil {
		return bytes.HasPrefix(head, []byte("{")) && bytes.Contains(head, []byte(`"url"`))
	}
	return !bytes.EqualFold(head[found[2]:found[3]], []byte("error")) || bytes.Contains(head, []byte(`"url"`))
}

// A logReader decodes the lines of one scrape log.
type logReader struct {
	parsers, older map[string]*page.Parser // by target, since and before turned
	turned         time.Time
	rest, body     []byte // scratch
	latest         time.Time
}

// Read passes on each fetch, and warns of each line that it skips.
func Read(r *bufio.Reader, emit func(page.Fetch) error, warn func(string)) error {
	var log logReader
	scanner := lines.NewScanner(r, warn)
	for scanner.Scan() {
		number, text := scanner.Number, nextObject(scanner)
		if len(text) == 0 {
			continue
		}
		f, err := log.decode(text)
		if err != nil {
			warn(fmt.Sprintf("line %d skipped: %v", number, err))
			continue
		}
		log.latest = f.Time
		if err := emit(f); err != nil {
			return err
		}
	}
	return scanner.Finish()
}

// nextObject is the current line or, as jq prints without -c, the lines up to its closing brace.
func nextObject(scanner *lines.Scanner) []byte {
	line := scanner.Bytes()
	text := bytes.Trim(line, " \t\r[],")
	if string(text) != "{" {
		return text
	}
	closing := string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]) + "}"
	object := []byte("{")
	for len(object) < lines.MaxBytes && scanner.Scan() {
		if bytes.HasPrefix(scanner.Bytes(), []byte(closing)) {
			return append(object, '}')
		}
		object = append(object, scanner.Bytes()...)
	}
	return object
}

func (log *logReader) decode(text []byte) (f page.Fetch, err error) {
	line, body, err := log.unmarshal(text)
	if err != nil {
		return f, err
	}
	if f.Time, err = logTime(string(line.Time), log.latest); err != nil {
		return f, err
	}
	f.Target, f.Note = redact.URL(line.URL), line.Note
	if line.Hints != nil {
		f.Hints = line.Hints.Hints()
	}
	seconds, _ := strconv.ParseFloat(string(line.Seconds), 64)
	f.Took = page.DurationOf(seconds)
	status, statusErr := strconv.Atoi(cmp.Or(strings.TrimSuffix(string(line.Status), ".0"), strconv.Itoa(http.StatusOK)))
	switch {
	case f.Target == "" && (f.Note != "" || line.Hints != nil):
	case f.Target == "":
		return f, errors.New(`it has no "url"`)
	case line.Error != "" || line.Problem != "":
		f.Problem = metrics.Problem{Kind: cmp.Or(line.Problem, page.KindOfError(line.Error)), Detail: redact.URLs(line.Error)}
	case statusErr != nil:
		return f, errors.New(`its "status" is not a whole number`)
	case status == 0: // curl's %{http_code}
		f.Problem = metrics.Problem{Kind: metrics.Unreachable, Detail: "no answer"}
	case line.Body == nil && status == http.StatusOK:
		return f, errors.New(`it has neither "body" nor "error"`)
	case line.Status == "" && len(bytes.TrimSpace(body)) == 0: // curl -s prints nothing when it fails
		f.Problem = metrics.Problem{Kind: metrics.Unreachable, Detail: "no page was saved"}
	default:
		log.parserOf(f.Target, f.Time).Fill(&f, status, body)
	}
	return f, nil
}

const parserLife = 10 * time.Minute

// parserOf forgets the targets that have gone a whole parserLife without a page.
func (log *logReader) parserOf(target string, now time.Time) *page.Parser {
	if now.Sub(log.turned).Abs() > parserLife {
		log.parsers, log.older, log.turned = map[string]*page.Parser{}, log.parsers, now
	}
	if log.parsers[target] == nil {
		log.parsers[target] = cmp.Or(log.older[target], new(page.Parser))
	}
	return log.parsers[target]
}

// unmarshal cuts the body out of the line before encoding/json sees it, which
// would otherwise take four fifths of the time that reading a log takes.
func (log *logReader) unmarshal(text []byte) (line entry, body []byte, err error) {
	if start := bodyStart(text); start > 0 {
		var length int
		if log.body, length = unquote(log.body[:0], text[start:]); length >= 0 {
			log.rest = append(append(log.rest[:0], text[:start]...), text[start+length:]...)
			if json.Unmarshal(log.rest, &line) == nil && line.Body != nil && *line.Body == "" {
				return line, log.body, nil
			}
		}
	}
	line = entry{}
	var wrongType *json.UnmarshalTypeError
	switch err := json.Unmarshal(text, &line); {
	case errors.As(err, &wrongType) && wrongType.Field != "":
		return line, nil, fmt.Errorf("its %q is a JSON %s", wrongType.Field, wrongType.Value)
	case err != nil:
		return line, nil, errors.New("it is not a whole JSON object")
	case line.Body != nil:
		body = []byte(*line.Body)
	}
	return line, body, nil
}

// bodyStart is the offset of the body's first character, or 0.
func bodyStart(text []byte) int {
	_, value, _ := bytes.Cut(text, []byte(`"body":`))
	value, quoted := bytes.CutPrefix(bytes.TrimLeft(value, " "), []byte(`"`))
	if !quoted {
		return 0
	}
	return len(text) - len(value)
}

var unescaped = [256]byte{'n': '\n', 'r': '\r', 't': '\t', '"': '"', '\\': '\\', '/': '/'}

// unquote appends a JSON string's content and gives the offset of its closing
// quote, or -1 for what is better left to encoding/json.
func unquote(dst, text []byte) (content []byte, length int) {
	for at := 0; ; {
		rest := text[at:]
		plain := bytes.IndexByte(rest, '\\')
		if plain < 0 {
			plain = len(rest)
		}
		if end := bytes.IndexByte(rest[:plain], '"'); end >= 0 {
			return append(dst, rest[:end]...), at + end
		}
		dst, rest, at = append(dst, rest[:plain]...), rest[plain:], at+plain
		if len(rest) > 1 && unescaped[rest[1]] != 0 {
			dst, at = append(dst, unescaped[rest[1]]), at+2
			continue
		}
		r, _, _, err := strconv.UnquoteChar(string(rest[:min(6, len(rest))]), '"')
		if err != nil || rest[1] != 'u' {
			return dst, -1
		}
		dst, at = utf8.AppendRune(dst, r), at+6
	}
}

func logTime(text string, previous time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, errors.New(`it has no "time"`)
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = stamp.Parse(text, cmp.Or(previous, time.Now()).Local())
	}
	if err == nil && !stamp.Plausible(t) {
		err = fmt.Errorf("its time is in the year %d", t.Year())
	}
	return t.UTC(), err
}
