package sources

import (
	"bufio"
	"encoding/json"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/prometheus/common/model"
)

// A logEncoder writes fetches as a scrape log.
type logEncoder struct {
	lines  *json.Encoder
	out    flusher
	closer io.Closer // ends a compressed stream
	began  time.Time // the oldest line that is not flushed
	page   []byte    // scratch
}

type flusher interface {
	io.Writer
	Flush() error
}

func newLogEncoder(file io.Writer, path string) (*logEncoder, error) {
	e := new(logEncoder)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".gz":
		z := gzip.NewWriter(file)
		e.out, e.closer = z, z
	case ".zst":
		z, err := zstd.NewWriter(file, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		if err != nil {
			return nil, err
		}
		e.out, e.closer = z, z
	default:
		e.out = bufio.NewWriter(file)
	}
	e.lines = json.NewEncoder(e.out)
	e.lines.SetEscapeHTML(false)
	return e, nil
}

func (e *logEncoder) encode(f Fetch) error {
	if f.Time.Sub(e.began).Abs() >= blockSpan {
		if err := e.flush(); err != nil {
			return err
		}
		e.began = f.Time
	}
	line := logLine{
		Time: looseText(f.Time.UTC().Format(time.RFC3339Nano)), URL: f.Target,
		Error: f.Problem.Detail, Problem: f.Problem.Kind, Note: f.Note,
	}
	if hinted(f.Hints) {
		line.Hints = savedHintsOf(f.Hints)
	}
	switch {
	case f.Target != "":
		line.Seconds = looseText(strconv.FormatFloat(f.Took.Seconds(), 'f', -1, 64))
	case f.Note == "" && line.Hints == nil:
		return nil
	}
	if f.Target != "" && f.Problem.Kind == "" {
		e.page = appendPage(e.page[:0], f)
		line.Status, line.Body = "200", new(string(e.page))
	}
	return e.lines.Encode(line)
}

func (e *logEncoder) flush() error { return e.out.Flush() }

func (e *logEncoder) finish() error {
	if e.closer != nil {
		return e.closer.Close()
	}
	return e.flush()
}

// appendPage writes a fetch's series in the Prometheus text format. The closing
// mark tells the parser that a page with fewer series than the last is whole.
func appendPage(page []byte, f Fetch) []byte {
	for i, value := range f.values {
		page = append(appendSeries(page, f.layout.series[i]), ' ')
		page = append(strconv.AppendFloat(page, value, 'g', -1, 64), '\n')
	}
	return append(page, endOfPage+"\n"...)
}

func appendSeries(text []byte, s series) []byte {
	separator := byte('{')
	if model.LegacyValidation.IsValidMetricName(s.name) {
		text = append(text, s.name...)
	} else {
		text, separator = appendQuoted(append(text, '{'), s.name), ','
	}
	for _, l := range s.labels {
		text, separator = append(text, separator), ','
		if model.LegacyValidation.IsValidLabelName(l.name) {
			text = append(text, l.name...)
		} else {
			text = appendQuoted(text, l.name)
		}
		text = appendQuoted(append(text, '='), l.value)
	}
	if separator == ',' {
		text = append(text, '}')
	}
	return text
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func appendQuoted(text []byte, value string) []byte {
	return append(append(append(text, '"'), labelEscaper.Replace(value)...), '"')
}
