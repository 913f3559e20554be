package output

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"stormtop/internal/spool"
	"stormtop/sources/internal/recording"
	"stormtop/sources/page"
)

// A Backlog keeps recent fetches, already encoded, so that an
// incident can be saved after it has happened. The zero value is ready, and any
// goroutine may use it.
type Backlog struct {
	mu       sync.Mutex
	encoder  *recording.Encoder
	segments []segment
	spool    spool.Spool
	latest   time.Time // of a sample
}

// A backlog stays within the usual size, which is about an hour of one node, unless
// that would leave too little of a large fleet to show how trouble began. What exceeds the usual goes to a temporary file.
const (
	// Limit: the samples that the save key has, once they cover 20 minutes. The oldest go.
	usualBacklog = 1536 << 10
	// Limit: the same for a fleet, in a temporary file. The oldest go.
	largestBacklog = 256 << 20
	largestHeld    = 24 << 20 // if there is no temporary space
	leastBacklog   = 20 * time.Minute
)

// A segment is the blocks from one keyframe to the next, and needs no other.
type segment struct {
	start      time.Time
	blocks     []spool.Block
	size, held int
}

type blockWriter struct{ *Backlog }

func (b blockWriter) Write(data []byte) (int, error) {
	var block spool.Block
	if _, held := b.weigh(); held+len(data) <= 2*usualBacklog && len(data) < usualBacklog/16 {
		block = spool.Hold(data)
	} else {
		block, _ = b.spool.Put(data) // it is then held
	}
	last := &b.segments[len(b.segments)-1]
	last.blocks, last.size, last.held = append(last.blocks, block), last.size+block.Size, last.held+block.Held()
	return len(data), nil
}

func (b *Backlog) weigh() (size, held int) {
	for _, s := range b.segments {
		size, held = size+s.size, held+s.held
	}
	return size, held
}

// Add keeps a fetch, and forgets the oldest if there is no room.
func (b *Backlog) Add(f page.Fetch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.encoder == nil {
		b.encoder = recording.NewEncoder(blockWriter{b}, b.startSegment)
	}
	if f.Target != "" {
		b.latest = f.Time
	}
	_ = b.encoder.Encode(f) // segments cannot fail
}

func (b *Backlog) startSegment(start time.Time) {
	for size, held := b.weigh(); size > largestBacklog || held > largestHeld ||
		size > usualBacklog && len(b.segments) > 1 && start.Sub(b.segments[1].start) >= leastBacklog; size, held = b.weigh() {
		b.segments = slices.Delete(b.segments, 0, 1)
	}
	b.segments = append(b.segments, segment{start: start})
}

// Save writes the backlog to a new recording and says how much time it covers.
// A slow disk does not hold up Add.
func (b *Backlog) Save(path string) (span time.Duration, err error) {
	b.mu.Lock()
	if b.encoder != nil {
		_ = b.encoder.Flush()
	}
	saved, latest := slices.Clone(b.segments), b.latest
	b.mu.Unlock()
	if latest.IsZero() {
		return 0, errors.New("there is nothing to save yet")
	}
	file, err := createFile(path)
	if err != nil {
		return 0, err
	}
	_, err = io.WriteString(file, recording.Header)
	for _, s := range saved {
		for _, block := range s.blocks {
			var data []byte
			if err == nil {
				data, err = block.Bytes()
			}
			if err == nil {
				_, err = file.Write(data)
			}
		}
	}
	return latest.Sub(saved[0].start), cmp.Or(err, file.Sync(), file.Close())
}
