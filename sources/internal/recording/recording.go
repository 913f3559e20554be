package recording

import (
	"encoding/binary"
	"errors"
	"time"
)

const (
	magic         = "stormtop recording "
	newestVersion = 1
	Header        = magic + "1\n"

	BlockSpan    = 5 * time.Second // a block's samples are closer together than this
	blockSize    = 1 << 20         // a block ends once it is this long
	keyframeSpan = 3 * time.Minute
)

// The kinds of record in a block.
const (
	layoutRecord = iota + 1
	pageRecord
	problemRecord
	noteRecord
	hintsRecord
	addedRecord
)

var errMalformed = errors.New("malformed record")

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// appendDuration writes a signed number of the coarsest unit that is exact, above
// two bits that give the unit: 1000 to that power, in nanoseconds.
func appendDuration(dst []byte, d time.Duration) []byte {
	unit := int64(0)
	for ; unit < 3 && d%1000 == 0; unit++ {
		d /= 1000
	}
	return binary.AppendVarint(dst, int64(d)<<2|unit)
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

func (f *fields) duration() time.Duration {
	n := f.varint()
	return time.Duration(n>>2) * [...]time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second}[n&3]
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
