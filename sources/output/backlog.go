package output

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"stormtop/sources/internal/recording"
	"stormtop/sources/page"
)

// A Backlog keeps recent fetches in memory, already encoded, so that an
// incident can be saved after it has happened. The zero value is ready, and any
// goroutine may use it.
type Backlog struct {
	mu       sync.Mutex
	encoder  *recording.Encoder
	segments segments
	latest   time.Time // of a sample
}

// A backlog stays within the usual size, which is about an hour of one node, unless
// that would leave too little of a large fleet to show how trouble began.
const (
	usualBacklog   = 1536 << 10
	largestBacklog = 24 << 20
	leastBacklog   = 20 * time.Minute
)

// A segment is the blocks from one keyframe to the next, and needs no other.
type segment struct {
	start  time.Time
	blocks [][]byte // apart, since a fleet's segment is megabytes, and growing would copy it
	size   int
}

type segments []segment

func (s *segments) Write(block []byte) (int, error) {
	last := &(*s)[len(*s)-1]
	last.blocks, last.size = append(last.blocks, slices.Clone(block)), last.size+len(block)
	return len(block), nil
}

// Add keeps a fetch, and forgets the oldest if there is no room.
func (b *Backlog) Add(f page.Fetch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.encoder == nil {
		b.encoder = recording.NewEncoder(&b.segments, b.startSegment)
	}
	if f.Target != "" {
		b.latest = f.Time
	}
	_ = b.encoder.Encode(f) // segments cannot fail
}

func (b *Backlog) startSegment(start time.Time) {
	size := 0
	for _, s := range b.segments {
		size += s.size
	}
	for size > largestBacklog || size > usualBacklog && len(b.segments) > 1 && start.Sub(b.segments[1].start) >= leastBacklog {
		size -= b.segments[0].size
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
		if err == nil {
			_, err = file.Write(slices.Concat(s.blocks...))
		}
	}
	return latest.Sub(saved[0].start), cmp.Or(err, file.Sync(), file.Close())
}
