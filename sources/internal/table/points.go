package table

import (
	"encoding/binary"
	"math"
	"time"
)

type point struct {
	at    time.Duration // since 1970
	value float64
}

// A packing is points in a few bytes each, so that a table takes less memory than its text. Each is the change in
// the time step, and the change in a value of up to four decimals, or else the value's own bits.
type packing struct {
	bytes []byte
	count int
	state // after the last point
}

type state struct {
	at, step time.Duration
	scaled   int64
}

const decimals = 1e4

func (p *packing) add(next point) {
	step := next.at - p.at
	p.bytes, p.at, p.step, p.count = binary.AppendVarint(p.bytes, int64(step-p.step)), next.at, step, p.count+1
	if scaled := int64(math.Round(next.value * decimals)); math.Abs(next.value) < 1e11 && float64(scaled)/decimals == next.value {
		p.bytes, p.scaled = binary.AppendVarint(p.bytes, 2*(scaled-p.scaled)), scaled
	} else {
		p.bytes = binary.NativeEndian.AppendUint64(binary.AppendVarint(p.bytes, 1), math.Float64bits(next.value))
	}
}

func pack(points []point) (p packing) {
	for _, next := range points {
		p.add(next)
	}
	return p
}

func (p *packing) unpack() []point { return p.unpackInto(make([]point, p.count)) }

func (p *packing) unpackInto(points []point) []point {
	points = points[:0]
	for c := p.cursor(); c.next(); {
		points = append(points, c.now)
	}
	return points
}

// A cursor reads a packing in order.
type cursor struct {
	rest        []byte
	before, now point
	read        int
	state
}

func (p *packing) cursor() cursor { return cursor{rest: p.bytes} }

func (c *cursor) next() bool {
	if len(c.rest) == 0 {
		return false
	}
	change, n := binary.Varint(c.rest)
	code, m := binary.Varint(c.rest[n:])
	c.step += time.Duration(change)
	c.at, c.rest, c.before, c.read = c.at+c.step, c.rest[n+m:], c.now, c.read+1
	if code == 1 {
		c.now, c.rest = point{c.at, math.Float64frombits(binary.NativeEndian.Uint64(c.rest))}, c.rest[8:]
	} else {
		c.scaled += code / 2
		c.now = point{c.at, float64(c.scaled) / decimals}
	}
	return true
}

// valueAt takes times in order. Between two points it interpolates, unless some are missing there.
func (c *cursor) valueAt(t, usualStep time.Duration) float64 {
	for c.read == 0 || c.now.at < t {
		if !c.next() {
			return math.NaN()
		}
	}
	a, b := c.before, c.now
	if b.at == t {
		return b.value
	} else if c.read == 1 || b.at-a.at > 5*usualStep/2 {
		return math.NaN()
	}
	return a.value + (b.value-a.value)*float64(t-a.at)/float64(b.at-a.at)
}
