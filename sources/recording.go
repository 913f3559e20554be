package sources

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"time"
)

// The recording format, which docs/format.md specifies.
const (
	recordingMagic   = "stormtop recording "
	recordingVersion = 1
	recordingHeader  = recordingMagic + "1\n"

	blockSpan    = 5 * time.Second // a block's samples are closer together than this
	blockSize    = 1 << 20         // a block ends once it is this long
	keyframeSpan = 3 * time.Minute

	maxSeriesTable = 64 << 20 // bytes, once inflated
)

// The kinds of record in a block.
const (
	layoutRecord = iota + 1
	pageRecord
	problemRecord
	noteRecord
	hintsRecord
)

var errMalformed = errors.New("malformed record")

// RecordingName is the usual file name of a recording that starts at t.
func RecordingName(t time.Time) string { return t.UTC().Format(recordingNameLayout) }

const recordingNameLayout = "stormtop-20060102T150405Z.storm"

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// fields takes values off the front of a record. Once it has run out it gives
// zeros, so that a caller need check only at the end.
type fields struct {
	rest   []byte
	broken bool
}

func (f *fields) uvarint() uint64 {
	n, size := binary.Uvarint(f.rest)
	if size <= 0 {
		*f = fields{broken: true}
		return 0
	}
	f.rest = f.rest[size:]
	return n
}

func (f *fields) varint() int64 {
	n := f.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// count reads a number of items that each take at least a byte.
func (f *fields) count() int {
	n := f.uvarint()
	if n > uint64(len(f.rest)) {
		*f = fields{broken: true}
		return 0
	}
	return int(n)
}

func (f *fields) bytes() []byte {
	n := f.count()
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) text() string { return string(f.bytes()) }

// packSeries writes a layout's series table.
func packSeries(all []series) []byte {
	table := binary.AppendUvarint(nil, uint64(len(all)))
	for _, s := range all {
		table = binary.AppendUvarint(appendText(table, s.name), uint64(len(s.labels)))
		for _, l := range s.labels {
			table = appendText(appendText(table, l.name), l.value)
		}
	}
	var packed bytes.Buffer
	deflater, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid, and a Buffer cannot fail
	_, _ = deflater.Write(table)
	_ = deflater.Close()
	return packed.Bytes()
}

func unpackSeries(packed []byte) ([]series, error) {
	inflated, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxSeriesTable))
	if err != nil {
		return nil, errMalformed
	}
	table := fields{rest: inflated}
	count := table.count()
	if count > maxSeries {
		return nil, errMalformed
	}
	all := make([]series, count)
	for i := range all {
		all[i].name = table.text()
		for range table.count() {
			all[i].labels = append(all[i].labels, label{table.text(), table.text()})
		}
	}
	if table.broken {
		return nil, errMalformed
	}
	return all, nil
}
