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
	mostHeld      = 64 << 20  // of a pipe, while its form is in doubt: ten seconds of 50,000 access lines a second
)

// A form is what kind of file something is.
type form uint8

const (
	unsorted form = iota
	archiveForm
	recordingForm
	engineLogForm
	jsonForm
	tableForm
	scrapeLogForm
	accessLogForm
	transcriptForm // any other text
)

// formats are tried in order on the start of a file.
var formats = [...]func(head []byte) bool{
	archiveForm: isArchive, jsonForm: jsonpage.Matches, recordingForm: recording.Matches, engineLogForm: enginelog.Matches, tableForm: table.Matches, scrapeLogForm: scrapelog.Matches,
}

// isLog reports whether a file adds to the scrapes beside it, and is read only as far as they reach.
func (f *savedFile) isLog() bool { return f.form == engineLogForm || f.form == accessLogForm }

// errGathered ends the reading of a table that is to be joined with others.
var errGathered = errors.New("gathered")

func (f *savedFile) readTable(content *bufio.Reader, emit func(page.Fetch) error) error {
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
	file := table.File{Name: displayName(f.name), Modified: f.modified, Mapped: f.columns, Warn: f.warn}
	if info, err := os.Stat(f.path); err == nil {
		file.Size = info.Size()
	}
	return file
}

// A savedFile is one file of an input.
type savedFile struct {
	path     string
	source   func() (io.ReadCloser, error) // nil unless it is in an archive
	name     string                        // within the input
	modified time.Time
	read     *atomic.Int64 // counts the bytes taken from it
	warn     func(string)
	columns  map[string]string
	log      accesslog.Options
	gather   func(table *bufio.Reader) error // nil unless there may be other tables

	form  form         // known once it has been opened
	alone bool         // no other file shows an engine
	proxy string       // whose access log it is
	rest  []*savedFile // further parts of the same log
}

// open gives a file's text, or a recording's bytes.
func (f *savedFile) open() (content *bufio.Reader, release func(), err error) {
	file := io.NopCloser(os.Stdin)
	if f.source != nil {
		file, err = f.source()
	} else if f.path != "-" {
		file, err = os.Open(f.path)
	}
	if err != nil {
		return nil, nil, cmp.Or(errors.Unwrap(err), err)
	}
	closeFile := func() { file.Close() }
	content, closeContent, err := unpack(countingReader{file, f.read})
	if err != nil {
		closeFile()
		return nil, nil, err
	}
	release = func() { closeContent(); closeFile() }
	head, err := content.Peek(headSize)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		release()
		return nil, nil, err
	}
	if !bytes.Contains(head, []byte("\n")) && bytes.Contains(head, []byte("\r")) && !recording.Matches(head) && !isArchive(head) {
		content = bufio.NewReaderSize(transform.NewReader(content, runes.Map(returnAsNewline)), headSize)
	} else if arrayOfObjects.Match(head) && !jsonpage.Matches(head) && !table.Matches(head) {
		content = bufio.NewReaderSize(newArrayLines(content), headSize)
	}
	if f.form == unsorted {
		content = f.sort(content)
	}
	return content, release, nil
}

// quiet is the file for a reading that neither warns nor counts as progress.
func (f savedFile) quiet() *savedFile {
	f.read, f.warn, f.rest = new(atomic.Int64), func(string) {}, slices.Clone(f.rest)
	for i, part := range f.rest {
		f.rest[i] = part.quiet()
	}
	return &f
}

// look reads a regular file once more.
func (f *savedFile) look(read func(content io.Reader)) {
	again := f.quiet()
	again.form = transcriptForm
	if content, release, err := again.open(); err == nil { // the reading proper will tell of an error
		defer release()
		read(content)
	}
}

// sort learns the file's form, and returns its content from the start.
func (f *savedFile) sort(content *bufio.Reader) *bufio.Reader {
	head, _ := content.Peek(headSize)
	if at := slices.IndexFunc(formats[:], func(matches func([]byte) bool) bool { return matches != nil && matches(head) }); at >= 0 {
		f.form = form(at)
		return content
	}
	if f.form, f.proxy = transcriptForm, callerlog.ProxyOf(head, f.log); f.proxy == "" {
		return content
	}
	// A busy engine prints thousands of access lines between its statistics.
	f.form = accessLogForm
	search := func(r io.Reader) {
		if enginelog.HasStatistics(r) {
			f.form = engineLogForm
		}
	}
	if info, err := os.Stat(f.path); f.source != nil || err == nil && info.Mode().IsRegular() && f.path != "-" {
		f.look(search)
		return content
	}
	var seen bytes.Buffer
	search(io.TeeReader(io.LimitReader(content, mostHeld), &seen))
	return bufio.NewReaderSize(io.MultiReader(&seen, content), headSize)
}

// decode passes on the fetches of a file in one of the formats, or the turns of a transcript.
func (f *savedFile) decode(onFetch func(page.Fetch) error, onTurn func(*transcript.Turn) error) error {
	content, release, err := f.open()
	if err != nil {
		return err
	}
	defer release()
	switch head, _ := content.Peek(512); {
	case f.form == jsonForm:
		return transcript.Read(jsonpage.Unwrap(content), f.modified, onTurn, f.warn)
	case f.form == recordingForm:
		return recording.Read(content, onFetch, f.warn)
	case f.form == tableForm:
		return f.readTable(content, onFetch)
	case f.form == scrapeLogForm:
		return scrapelog.Read(content, onFetch, f.warn)
	case f.isLog():
		return f.readLog(content, onFetch)
	case bytes.Count(head, []byte{0}) > 1:
		return errors.New("it is not a recording or text; an archive must be a tar or a zip, named by itself")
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
