package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/block"
	"stormtop/sources/internal/delta"
	"stormtop/sources/page"
)

// Matches also knows a recording whose first line is damaged or missing, by its blocks.
func Matches(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) || bytes.Contains(head, []byte(block.Marker))
}

// Read passes on each fetch, and warns of damage that it skips.
func Read(r *bufio.Reader, emit func(page.Fetch) error, warn func(string)) error {
	if err := readRecordingHeader(r); err != nil {
		return err
	}
	d := decoder{emit: emit, targets: map[string]*decodedTarget{}, layouts: map[uint64]*decodedTarget{}}
	blocks := block.NewScanner(r)
	for blocks.Scan() {
		if blocks.Skipped > 0 {
			warn(fmt.Sprintf("skipped %d damaged bytes %s", blocks.Skipped, d.place()))
		}
		err := d.decode(blocks.Bytes())
		if errors.Is(err, errMalformed) {
			warn("skipped the rest of a malformed block " + d.place())
		} else if err != nil {
			return err
		}
	}
	if d.orphans > 0 {
		warn(fmt.Sprintf("skipped %d samples whose keyframe was damaged", d.orphans))
	}
	switch err := blocks.Err(); {
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case err != nil || blocks.Skipped > 0:
		warn("the recording is cut off or damaged " + d.place())
	}
	return nil
}

// readRecordingHeader leaves a damaged header unread, to be skipped like any other damage.
func readRecordingHeader(r *bufio.Reader) error {
	head, _ := r.Peek(len(magic) + 8)
	var version int
	if n, _ := fmt.Sscanf(string(head), magic+"%d\n", &version); n == 1 && version > newestVersion {
		return fmt.Errorf("it is in recording format %d, and this stormtop reads up to format %d; use a newer stormtop", version, newestVersion)
	}
	if bytes.HasPrefix(head, []byte(Header)) {
		_, _ = r.Discard(len(Header)) // it has been peeked
	}
	return nil
}

// A decoder turns blocks back into fetches.
type decoder struct {
	emit func(page.Fetch) error

	keyframe int64
	targets  map[string]*decodedTarget
	layouts  map[uint64]*decodedTarget // declared since the keyframe
	known    map[string]*page.Layout   // by their tables
	hints    []byte
	blocks   int
	clock    int64     // of the latest record, in Unix nanoseconds
	latest   time.Time // of the latest fetch
	added    []float64 // the values of an addition, until its page comes
	addedTo  *decodedTarget
	orphans  int // pages of a layout that was lost
}

type decodedTarget struct {
	name       string
	id         uint64
	layout     *page.Layout
	added      *addition // the latest
	base, last []float64 // base is nil until the layout's first page
	block      int       // that last is in
}

func (d *decoder) place() string {
	if d.latest.IsZero() {
		return "at the start"
	}
	return "after " + d.latest.Format(time.RFC3339)
}

func (d *decoder) decode(payload []byte) error {
	records := fields{rest: payload}
	if keyframe := records.varint(); keyframe != d.keyframe {
		d.startKeyframe(keyframe)
	}
	d.blocks, d.addedTo = d.blocks+1, nil
	d.clock = d.keyframe
	for len(records.rest) > 0 {
		kind, record := records.uvarint(), fields{rest: records.bytes()}
		if records.broken {
			return errMalformed
		}
		f, err := d.decodeRecord(kind, &record)
		switch {
		case err != nil || record.broken:
			return errMalformed
		case f.Time.IsZero():
			continue
		}
		d.latest = f.Time
		if err := d.emit(f); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) startKeyframe(keyframe int64) {
	for name, target := range d.targets {
		if d.layouts[target.id] != target {
			delete(d.targets, name)
		}
	}
	clear(d.layouts)
	d.keyframe = keyframe
}

// decodeRecord returns the zero Fetch for a record that holds none.
func (d *decoder) decodeRecord(kind uint64, record *fields) (f page.Fetch, err error) {
	if kind == layoutRecord {
		return f, d.declare(record)
	}
	d.clock += int64(record.duration())
	f.Time = time.Unix(0, d.clock).UTC()
	switch kind {
	case pageRecord:
		return d.page(f, record)
	case problemRecord:
		f.Took, f.Target = record.duration(), record.text()
		f.Problem = metrics.Problem{Kind: metrics.ProblemKind(record.text()), Detail: record.text()}
	case addedRecord:
		return page.Fetch{}, d.addition(record)
	case noteRecord:
		f.Note = record.text()
	case hintsRecord:
		if bytes.Equal(record.rest, d.hints) {
			return page.Fetch{}, nil // a keyframe's repeat
		}
		var saved page.SavedHints
		err = json.Unmarshal(record.rest, &saved)
		f.Hints, d.hints = saved.Hints(), bytes.Clone(record.rest)
	default:
		return page.Fetch{}, nil // added by a later release
	}
	return f, err
}

func (d *decoder) declare(record *fields) error {
	id, name, table := record.uvarint(), record.text(), record.bytes()
	target := &decodedTarget{name: name, id: id}
	old := d.targets[name]
	if old != nil && d.layouts[old.id] == old {
		delete(d.layouts, old.id)
	}
	// Replicas and restarts bring the same layouts again, and binding a dialect to one is slow.
	const mostKnown = 64
	if target.layout = d.known[string(table)]; target.layout == nil {
		series, err := unpackSeries(table)
		if err != nil {
			return err
		}
		if d.known == nil || len(d.known) > max(mostKnown, 2*len(d.targets)) {
			d.known = map[string]*page.Layout{}
		}
		target.layout = page.NewLayout(series)
		d.known[string(table)] = target.layout
	}
	d.targets[name], d.layouts[id] = target, target
	return nil
}

func (d *decoder) page(f page.Fetch, record *fields) (page.Fetch, error) {
	f.Took = record.duration()
	target := d.layouts[record.uvarint()]
	switch {
	case target == nil:
		d.orphans++
		return page.Fetch{}, nil
	case target.base == nil:
		f.Values = make([]float64, len(target.layout.Series))
		target.base = f.Values
	case target.block != d.blocks:
		f.Values = slices.Clone(target.base)
	default:
		f.Values = slices.Clone(target.last)
	}
	f.Target, f.Layout = target.name, target.layout
	target.last, target.block = f.Values, d.blocks
	err := delta.Apply(f.Values, record.rest)
	if d.addedTo == target {
		f.Layout, f.Values = target.added.layout, interleave(f.Values, d.added, target.added.places)
	}
	d.addedTo = nil
	return f, err
}

func (d *decoder) addition(record *fields) (err error) {
	target := d.layouts[record.uvarint()]
	if target == nil {
		return nil // its page will count as lost
	}
	if target.added, err = readAddition(record, target.layout, target.added); err != nil {
		return err
	}
	d.addedTo, d.added = target, make([]float64, len(target.added.places))
	return delta.Apply(d.added, record.rest)
}
