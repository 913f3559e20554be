// Package block frames payloads so that a reader can detect damage and find
// its place again afterwards.
package block

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

// Marker begins every block. Its first byte occurs in no UTF-8 text.
const Marker = "\xf5STB"

// MaxPayload is the longest payload that a Scanner accepts.
const MaxPayload = 32 << 20

// After the marker come a checksum of all that follows it, and the payload's length.
const (
	checksumAt = len(Marker)
	lengthAt   = checksumAt + 4
	headerSize = lengthAt + 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Append appends to dst the block that holds payload.
func Append(dst, payload []byte) []byte {
	start := len(dst)
	dst = append(dst, Marker...)
	dst = binary.LittleEndian.AppendUint32(dst, 0)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(payload)))
	dst = append(dst, payload...)
	binary.LittleEndian.PutUint32(dst[start+checksumAt:], crc32.Checksum(dst[start+lengthAt:], castagnoli))
	return dst
}

// A Scanner yields the payloads of sound blocks and passes over everything else.
type Scanner struct {
	*bufio.Scanner
	// Skipped is the number of bytes that the last Scan passed over.
	Skipped int
}

// NewScanner returns a Scanner that reads r.
func NewScanner(r io.Reader) *Scanner {
	s := &Scanner{Scanner: bufio.NewScanner(r)}
	s.Buffer(make([]byte, 64<<10), 2*MaxPayload)
	s.Split(s.split)
	return s
}

// Scan advances to the next sound block.
func (s *Scanner) Scan() bool {
	s.Skipped = 0
	return s.Scanner.Scan()
}

func (s *Scanner) split(data []byte, atEOF bool) (advance int, payload []byte, err error) {
	for at := 0; ; at++ {
		next := bytes.Index(data[at:], []byte(Marker))
		if next < 0 {
			advance = len(data)
			if !atEOF {
				advance = max(0, advance-len(Marker)+1) // the rest may be the start of a marker
			}
			s.Skipped += advance
			return advance, nil, nil
		}
		at += next
		payload, short := open(data[at:])
		switch {
		case payload != nil:
			s.Skipped += at
			return at + headerSize + len(payload), payload, nil
		case short && !atEOF:
			s.Skipped += at
			return at, nil, nil
		}
	}
}

// open returns the payload of the block that data begins with. Otherwise short
// says whether more data could still make it whole.
func open(data []byte) (payload []byte, short bool) {
	if len(data) < headerSize {
		return nil, true
	}
	length := binary.LittleEndian.Uint32(data[lengthAt:])
	if length > MaxPayload {
		return nil, false
	}
	end := headerSize + int(length)
	if len(data) < end {
		return nil, true
	}
	if crc32.Checksum(data[lengthAt:end], castagnoli) != binary.LittleEndian.Uint32(data[checksumAt:]) {
		return nil, false
	}
	return data[headerSize:end], false
}
