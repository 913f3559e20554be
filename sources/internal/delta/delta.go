// Package delta encodes a page's values as their exact difference from an
// earlier page's.
//
// Most series do not change, and a histogram's cumulative buckets grow by
// nearly the same whole number as their neighbours. So a step is carried from
// one series to the next, and only changes to it are written.
package delta

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// An instruction is a uvarint: an operand, above one of these in the lowest two bits.
const (
	keep   = iota // leave that many series alone, and set the step to 0
	adjust        // change the step by that much (zigzag), and add it to one series
	repeat        // add the step to that many series
	flip          // XOR one series' bits with the operand%8+1 bytes that follow, moved up by operand/8 bytes
)

const maxStep = 1 << 53

// ErrCorrupt means that the instructions do not fit the page.
var ErrCorrupt = errors.New("values do not fit their layout")

// Append appends the instructions that turn before into after, which must be as long.
func Append(dst []byte, before, after []float64) []byte {
	var step int64
	for i := 0; i < len(after); {
		if n := run(before[i:], after[i:], 0); n > 0 {
			if i += n; i < len(after) {
				dst, step = instruct(dst, keep, uint64(n)), 0
			}
			continue
		}
		if n := run(before[i:], after[i:], step); n > 0 {
			dst = instruct(dst, repeat, uint64(n))
			i += n
			continue
		}
		if growth := after[i] - before[i]; math.Abs(growth) < maxStep && grew(before[i], after[i], int64(growth)) {
			change := int64(growth) - step
			dst, step = instruct(dst, adjust, uint64(change<<1^change>>63)), int64(growth)
		} else {
			dst = appendFlip(dst, math.Float64bits(before[i])^math.Float64bits(after[i]))
		}
		i++
	}
	return dst
}

func appendFlip(dst []byte, flipped uint64) []byte {
	shift := min(bits.TrailingZeros64(flipped)/8, 3) // more would need a second byte to say
	flipped >>= 8 * shift
	size := (bits.Len64(flipped) + 7) / 8
	dst = binary.LittleEndian.AppendUint64(instruct(dst, flip, uint64(8*shift+size-1)), flipped)
	return dst[:len(dst)-8+size]
}

func instruct(dst []byte, op, operand uint64) []byte {
	return binary.AppendUvarint(dst, operand<<2|op)
}

// run counts the leading series that grew by step.
func run(before, after []float64, step int64) int {
	for i := range after {
		if !grew(before[i], after[i], step) {
			return i
		}
	}
	return len(after)
}

// grew compares bits, so that NaN and -0 come back as they were.
func grew(before, after float64, step int64) bool {
	if step != 0 {
		if math.IsNaN(before) {
			return false // what a sum does to its bits depends on the processor
		}
		before += float64(step)
	}
	return math.Float64bits(before) == math.Float64bits(after)
}

// Apply carries out instructions on values, in place.
func Apply(values []float64, instructions []byte) error {
	var step int64
	for len(instructions) > 0 {
		instruction, size := binary.Uvarint(instructions)
		if size <= 0 || len(values) == 0 {
			return ErrCorrupt
		}
		instructions = instructions[size:]
		op, operand := instruction&3, instruction>>2
		switch {
		case op == adjust:
			step += int64(operand>>1) ^ -int64(operand&1)
			values[0] += float64(step)
			values = values[1:]
		case op == flip && operand < 32 && int(operand%8) < len(instructions):
			var flipped [8]byte
			instructions = instructions[copy(flipped[:], instructions[:operand%8+1]):]
			values[0] = math.Float64frombits(math.Float64bits(values[0]) ^ binary.LittleEndian.Uint64(flipped[:])<<(operand/8*8))
			values = values[1:]
		case op == flip || operand > uint64(len(values)):
			return ErrCorrupt
		case op == keep:
			values, step = values[operand:], 0
		default:
			for i := range values[:operand] {
				values[i] += float64(step)
			}
			values = values[operand:]
		}
	}
	return nil
}
