package recording

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"time"

	"stormtop/sources/internal/block"
	"stormtop/sources/internal/delta"
	"stormtop/sources/page"
)

// An Encoder turns fetches into a recording's blocks, with one write for each.
//
// A target's first page in a block is written as its difference from the page
// that came with its layout, not from the block before. That costs a few bytes,
// and confines the loss of an ordinary block to that block.
type Encoder struct {
	out        io.Writer
	onKeyframe func(time.Time) // if set, called before a keyframe's first block is written

	keyframe time.Time
	targets  map[string]*encodedTarget
	packed   encodedTarget // the latest layout and its table, which replicas share
	layouts  uint64        // declared since the keyframe
	hints    []byte        // repeated in each keyframe

	payload []byte // of the open block
	blocks  int
	began   time.Time // the open block's first record
	clock   time.Time // its latest

	record, framed []byte // scratch
}

type encodedTarget struct {
	layout     *page.Layout
	table      []byte
	added      *addition // of the latest page; nil if it has none
	id         uint64
	base, last []float64 // base is nil until the layout is declared after a keyframe
	block      int       // that last is in
}

// NewEncoder writes blocks, but no header, to out. onKeyframe may be nil.
func NewEncoder(out io.Writer, onKeyframe func(time.Time)) *Encoder {
	return &Encoder{out: out, onKeyframe: onKeyframe}
}

// Encode adds a fetch to the open block, and first ends that if it is full.
func (e *Encoder) Encode(f page.Fetch) error {
	f.Time = f.Time.Round(0) // the monotonic clock stands still while a laptop sleeps
	newKeyframe := e.targets == nil || f.Time.Sub(e.keyframe).Abs() >= keyframeSpan
	if newKeyframe || f.Time.Sub(e.began).Abs() >= BlockSpan || len(e.payload) >= blockSize {
		if err := e.Flush(); err != nil {
			return err
		}
	}
	if newKeyframe {
		e.startKeyframe(f.Time)
	}
	if len(e.payload) == 0 {
		e.payload = binary.AppendVarint(e.payload, e.keyframe.UnixNano())
		e.began, e.clock = f.Time, e.keyframe
	}
	if page.Hinted(f.Hints) {
		e.hints, _ = json.Marshal(page.SavedHintsOf(f.Hints)) // numbers and strings cannot fail
	}
	if e.hints != nil && (newKeyframe || page.Hinted(f.Hints)) {
		e.add(hintsRecord, append(e.stamp(f), e.hints...))
	}
	if f.Note != "" {
		e.add(noteRecord, appendText(e.stamp(f), f.Note))
	}
	switch {
	case f.Layout != nil:
		e.addPage(f)
	case f.Target != "":
		record := appendText(appendDuration(e.stamp(f), f.Took), f.Target)
		e.add(problemRecord, appendText(appendText(record, string(f.Problem.Kind)), f.Problem.Detail))
	}
	return nil
}

func (e *Encoder) startKeyframe(t time.Time) {
	if e.targets == nil {
		e.targets = map[string]*encodedTarget{}
	}
	for name, target := range e.targets {
		if target.base == nil {
			delete(e.targets, name) // silent for a whole span, like a deleted pod
		}
		target.base = nil
	}
	e.keyframe, e.layouts = t, 0
	if e.onKeyframe != nil {
		e.onKeyframe(t)
	}
}

func (e *Encoder) addPage(f page.Fetch) {
	target := e.targets[f.Target]
	switch {
	case target == nil:
	case target.layout == f.Layout || slices.EqualFunc(target.layout.Series, f.Layout.Series, page.SameSeries):
		target.layout, target.added = f.Layout, nil
	case target.base == nil:
		target = nil
	case target.added == nil || target.added.layout != f.Layout:
		if target.added = findAddition(target.layout, f.Layout); target.added == nil {
			target = nil
		}
	}
	if target == nil {
		if e.packed.layout != f.Layout {
			e.packed = encodedTarget{layout: f.Layout, table: packSeries(f.Layout.Series)}
		}
		target = new(e.packed)
		e.targets[f.Target] = target
	}
	if target.added != nil {
		var record []byte
		record, f.Values = target.added.split(binary.AppendUvarint(e.stamp(f), target.id), f.Values)
		e.add(addedRecord, record)
	}
	before := target.last
	switch {
	case target.base == nil:
		target.id, target.base, before = e.layouts, f.Values, make([]float64, len(f.Values))
		e.layouts++
		record := binary.AppendUvarint(e.record[:0], target.id)
		e.add(layoutRecord, appendText(appendText(record, f.Target), target.table))
	case target.block != e.blocks:
		before = target.base
	}
	record := binary.AppendUvarint(appendDuration(e.stamp(f), f.Took), target.id)
	e.add(pageRecord, delta.Append(record, before, f.Values))
	target.last, target.block = f.Values, e.blocks
}

// stamp starts a record with the time since the one before.
func (e *Encoder) stamp(f page.Fetch) []byte {
	since := f.Time.Sub(e.clock)
	e.clock = f.Time
	return appendDuration(e.record[:0], since)
}

func (e *Encoder) add(kind byte, record []byte) {
	e.payload = appendText(append(e.payload, kind), record)
	e.record = record
}

// Flush ends the open block, if there is one.
func (e *Encoder) Flush() error {
	if len(e.payload) == 0 {
		return nil
	}
	e.framed = block.Append(e.framed[:0], e.payload)
	e.payload = e.payload[:0]
	e.blocks++
	_, err := e.out.Write(e.framed)
	return err
}

// Finish ends the recording, which needs no footer.
func (e *Encoder) Finish() error { return e.Flush() }
