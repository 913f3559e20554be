package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"stormtop/sources/accesslog"
	"stormtop/sources/callerlog"
	"stormtop/sources/internal/enginelog"
	"stormtop/sources/internal/jsonpage"
	"stormtop/sources/internal/recording"
	"stormtop/sources/internal/scrapelog"
	"stormtop/sources/internal/table"
	"stormtop/sources/internal/transcript"
	"stormtop/sources/page"
	"stormtop/sources/stamp"
)

const (
	headSize      = 64 << 10  // how much of a file is looked at to tell its form
	maxZstdWindow = 128 << 20 // what zstd --long uses
)

// formats are tried in order on the start of a file. Any other text is an access log, whose form the user may give, or else a transcript.
var formats = []struct {
	matches func(head []byte) bool
	read    reader
	isLog   bool // it adds to the scrapes beside it, and is read only as far as they reach
}{
	{recording.Matches, plain(recording.Read), false},
	{enginelog.Matches, readEngineLog, true},
	{table.Matches, readTable, false},
	{scrapelog.Matches, plain(scrapelog.Read), false},
}

// A reader passes on the fetches in a file's content, in order of time.
type reader func(f *savedFile, content *bufio.Reader, emit func(page.Fetch) error) error

// plain adapts a reader that needs to know nothing about the file.
func plain(read func(*bufio.Reader, func(page.Fetch) error, func(string)) error) reader {
	return func(f *savedFile, content *bufio.Reader, emit func(page.Fetch) error) error {
		return read(content, emit, f.warn)
	}
}

func readEngineLog(f *savedFile, content *bufio.Reader, emit func(page.Fetch) error) error {
	return enginelog.Read(content, displayName(f.name), f.modified, emit, f.warn)
}

// errGathered ends the reading of a table that is to be joined with others.
var errGathered = errors.New("gathered")

func readTable(f *savedFile, content *bufio.Reader, emit func(page.Fetch) error) error {
	if f.gather != nil {
		return cmp.Or(f.gather(content), errGathered)
	}
	var alone table.Set
	if err := alone.Add(content, f.asTable()); err != nil {
		return err
	}
	return alone.Emit(emit)
}

func (f *savedFile) asTable() table.File {
	return table.File{Name: displayName(f.name), Modified: f.modified, Mapped: f.columns, Warn: f.warn}
}

// A savedFile is one file of an input.
type savedFile struct {
	path     string
	name     string // within the input
	modified time.Time
	read     *atomic.Int64 // counts the bytes taken from it
	warn     func(string)
	columns  map[string]string
	log      accesslog.Options
	gather   func(table *bufio.Reader) error // nil unless there may be other tables
	isLog    bool                            // known once it has been decoded
}

// decode passes on the fetches of a file in one of the formats, or the turns of a transcript.
func (f *savedFile) decode(onFetch func(page.Fetch) error, onTurn func(*transcript.Turn) error) error {
	file := os.Stdin
	if f.path != "-" {
		var err error
		if file, err = os.Open(f.path); err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
	}
	content, release, err := unpack(countingReader{file, f.read})
	if err != nil {
		return err
	}
	defer release()
	head, err := content.Peek(headSize)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.Contains(head, []byte("\n")) && bytes.Contains(head, []byte("\r")) && !recording.Matches(head) {
		content = bufio.NewReaderSize(transform.NewReader(content, runes.Map(returnAsNewline)), headSize)
		head, _ = content.Peek(headSize)
	}
	if jsonpage.Matches(head) {
		return transcript.Read(jsonpage.Unwrap(content), f.modified, onTurn, f.warn)
	}
	for _, format := range formats {
		if format.matches(head) {
			f.isLog = format.isLog
			return format.read(f, content, onFetch)
		}
	}
	if f.isLog = callerlog.Matches(head, f.log); f.isLog {
		return callerlog.Read(f.name, f.log, content, onFetch, f.warn)
	}
	if bytes.Count(head[:min(len(head), 512)], []byte{0}) > 1 {
		return errors.New("it is not a recording or text; if it is an archive, unpack it and name the folder")
	}
	return transcript.Read(content, f.modified, onTurn, f.warn)
}

func returnAsNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// pageTime is the time of a page that has no date above it: the one in the
// file's name, or else the file's own.
func (f *savedFile) pageTime() time.Time {
	// It may be a subfolder's name, as in 20261225T140546Z/vllm.txt.
	for _, part := range slices.Backward(strings.Split(f.name, "/")) {
		if s, _ := stamp.Find(part, f.modified); stamp.Plausible(s.Time) {
			return s.Time.UTC()
		}
	}
	return f.modified.UTC()
}

// readAlone reads a file that is the whole input.
func (f *savedFile) readAlone(emit func(page.Fetch) error) error {
	var targets transcript.Roster
	return f.decode(emit, func(t *transcript.Turn) error {
		if t.Time.IsZero() {
			switch {
			case f.read.Load() == 0:
				return errors.New("it is empty")
			case t.PageCount() == 0:
				return errors.New(cmp.Or(t.Failure.Detail, "it is not a recording, a scrape log or a metrics page, "+
					"nor an access log, a log of vLLM or SGLang, a table with a time column or an answer of query_range"))
			case t.HasRepeats():
				return errors.New("it holds several pages but no times; print the date before each, as in: while :; do date; curl -s URL; sleep 5; done")
			}
			t.Time = f.pageTime()
		}
		return targets.Add(t, emit)
	})
}

// unpack undoes compression and the encodings that Windows saves text in.
func unpack(r io.Reader) (content *bufio.Reader, release func(), err error) {
	content, release = bufio.NewReaderSize(r, headSize), func() {}
	switch {
	case startsWith(content, "\x28\xb5\x2f\xfd"):
		z, err := zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, err
		}
		content, release = bufio.NewReaderSize(z, headSize), z.Close
	case startsWith(content, "\x1f\x8b"):
		z, err := gzip.NewReader(content)
		if err != nil {
			return nil, nil, err
		}
		content = bufio.NewReaderSize(z, headSize)
	}
	if startsWith(content, "\xef\xbb\xbf") || startsWith(content, "\xff\xfe") || startsWith(content, "\xfe\xff") {
		content = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), headSize)
	}
	return content, release, nil
}

func startsWith(r *bufio.Reader, prefix string) bool {
	head, _ := r.Peek(len(prefix))
	return bytes.Equal(head, []byte(prefix))
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}
