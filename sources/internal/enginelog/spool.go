package enginelog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

const (
	spoolBytes  = 256 << 10 // about seven hours of one engine
	sampleBytes = 8 * (2 + len(dialect.LogValues{}))
)

// A spool keeps one engine's samples until the log has ended: the latest in memory, the rest in the overflow.
type spool struct {
	earlier []io.Reader
	latest  []byte
	spells  []*spell // which samples give by their place, from 1
}

// An overflow is a temporary file, made when it is first needed.
type overflow struct {
	file *os.File
	size int64
	err  error
}

func (s *spool) put(sample *sample, o *overflow) {
	var place int
	if sample.Spell != nil {
		if len(s.spells) == 0 || s.spells[len(s.spells)-1] != sample.Spell {
			s.spells = append(s.spells, sample.Spell)
		}
		place = len(s.spells)
	}
	s.latest = binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(s.latest, uint64(sample.Nanos)), uint64(place))
	for _, v := range sample.Values {
		s.latest = binary.NativeEndian.AppendUint64(s.latest, math.Float64bits(v))
	}
	if len(s.latest) >= spoolBytes {
		s.earlier, s.latest = append(s.earlier, o.keep(s.latest)), s.latest[:0]
	}
}

func (o *overflow) keep(data []byte) io.Reader {
	if o.file == nil && o.err == nil {
		if o.file, o.err = os.CreateTemp("", "stormtop-"); o.err == nil {
			_ = os.Remove(o.file.Name()) // so that it goes even if the process is killed
		}
	}
	if o.err == nil {
		_, o.err = o.file.Write(data)
	}
	o.size += int64(len(data))
	return io.NewSectionReader(o.file, o.size-int64(len(data)), int64(len(data)))
}

func (o *overflow) close() { _ = o.file.Close() }

// A cursor reads a spool back.
type cursor struct {
	*engine
	from *bufio.Reader
	head sample
}

func (c *cursor) next() error {
	data, err := c.from.Peek(sampleBytes)
	if err != nil {
		return err
	}
	c.head.Nanos, c.head.Spell = int64(binary.NativeEndian.Uint64(data)), nil
	if place := binary.NativeEndian.Uint64(data[8:]); place > 0 {
		c.head.Spell = c.spool.spells[place-1]
	}
	for i := range c.head.Values {
		c.head.Values[i] = math.Float64frombits(binary.NativeEndian.Uint64(data[16+8*i:]))
	}
	_, err = c.from.Discard(sampleBytes)
	return err
}

// merge passes on every engine's samples, the earliest first.
func merge(engines []*engine, emit func(page.Fetch) error) error {
	var open []*cursor // by the time of their heads
	advance := func(c *cursor) error {
		if err := c.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		at := len(open)
		for at > 0 && open[at-1].head.Nanos > c.head.Nanos {
			at--
		}
		open = slices.Insert(open, at, c)
		return nil
	}
	for _, e := range engines {
		if err := advance(&cursor{engine: e, from: bufio.NewReader(io.MultiReader(append(e.spool.earlier, bytes.NewReader(e.spool.latest))...))}); err != nil {
			return err
		}
	}
	for len(open) > 0 {
		c := open[0]
		open = slices.Delete(open, 0, 1)
		if err := emit(c.fetch(&c.head)); err != nil {
			return err
		}
		if err := advance(c); err != nil {
			return err
		}
	}
	return nil
}
