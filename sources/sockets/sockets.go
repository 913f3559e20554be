package sockets

import (
	"errors"
	"maps"
	"math"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"stormtop/internal/redact"
	"stormtop/sources/accesslog"
	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

// Target is that of every Fetch.
const Target = "sockets:"

const (
	// Scrapes and health checks are smaller than this, and so are the headers that open a stream.
	leastBytes = 400
	// No engine answers inference sooner.
	leastWork = 50 * time.Millisecond
	// An answer that has paused this long is over.
	longestPause = 2 * time.Second
)

// A connection is what the kernel says of one.
type connection struct {
	id                       uint64
	peer, local              netip.Addr
	port                     uint16
	received, sent           int64 // bytes, over its life
	sinceReceived, sinceSent time.Duration
}

// A watched connection carries one request at a time.
type watched struct {
	connection
	name string // its address's pseudonym
	seen time.Time

	start      time.Time // of its request; zero if it has none
	size       int64
	sentBefore int64
}

// A Watch turns looks at the connections to some ports into lines, as a proxy would log them.
type Watch struct {
	mu      sync.Mutex
	front   atomic.Pointer[[]uint16] // the only ports that count, if some are a gateway's
	peers   map[string]*peer         // by pseudonym
	ownedAt time.Time                // when processes were last looked for

	list    func(each func(connection)) (listens bool, err error)
	tally   *callers.Tally
	open    map[uint64]*watched
	ended   []accesslog.Line
	looked  bool
	counted bool
}

// Open says why the connections to ports cannot be seen, if so. The Watch is nil unless that may change.
func Open(ports []uint16) (w *Watch, unseen error) {
	var k kernel
	w = newWatch(func(each func(connection)) (bool, error) { return k.list(ports, each) })
	listens, err := w.list(func(connection) {})
	if err != nil {
		return nil, err
	}
	if !listens {
		return w, errors.New("nothing listens on the targets' ports in this network namespace")
	}
	return w, nil
}

// Narrow leaves out all but a gateway's ports, if it has any on this machine.
func (w *Watch) Narrow(ports []uint16) { w.front.Store(&ports) }

// Narrowed reports whether Narrow was called.
func (w *Watch) Narrowed() bool { return w.front.Load() != nil }

func newWatch(list func(func(connection)) (bool, error)) *Watch {
	return &Watch{list: list, tally: callers.New(Target), open: map[uint64]*watched{}, peers: map[string]*peer{}}
}

// Fetch takes a look. It has no Target until a request has been seen, and if the look fails.
func (w *Watch) Fetch(now time.Time) page.Fetch {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.peers, func(_ string, p *peer) bool { return now.Sub(p.seen) > peerMemory })
	if _, err := w.list(func(c connection) { w.see(c, now) }); err != nil {
		return page.Fetch{}
	}
	var held []string
	for id, c := range w.open {
		if c.seen.Before(now) {
			w.closed(c, now)
			delete(w.open, id)
		} else if !c.start.IsZero() && c.size >= leastBytes && now.Sub(c.start) >= leastWork && c.sent-c.sentBefore < leastBytes {
			held = append(held, c.peer.String())
		}
	}
	slices.SortFunc(w.ended, func(a, b accesslog.Line) int { return a.Start.Compare(b.Start) })
	for i := range w.ended {
		w.tally.Add(&w.ended[i])
	}
	w.tally.SetWaiting(held)
	w.looked, w.counted, w.ended = true, w.counted || len(w.ended)+len(held) > 0, w.ended[:0]
	if !w.counted {
		return page.Fetch{}
	}

	// A caller that takes its answer and closes between two looks is just like one that gave up.
	f := w.tally.Fetch(now)
	for i, s := range f.Layout.Series {
		if s.Name == callers.Series[callers.Answered] || s.Name == callers.Series[callers.GivenUp] {
			f.Values[i] = math.NaN()
		}
	}
	return f
}

func (w *Watch) see(next connection, now time.Time) {
	if front := w.front.Load(); front != nil && len(*front) > 0 && !slices.Contains(*front, next.port) {
		delete(w.open, next.id)
		return
	}
	c := w.open[next.id]
	if c == nil {
		c = &watched{name: redact.Address(next.peer.String())}
		if w.open[next.id] = c; !w.looked && next.sent >= leastBytes {
			c.connection = next // its bytes are those of any number of requests
		}
	}
	if grown, at := next.received-c.received, now.Add(-next.sinceReceived); grown > 0 {
		if c.start.IsZero() || next.sent > c.sentBefore { // or else it is more of a long body
			w.reused(c, at)
			c.size, c.sentBefore = 0, c.sent
		}
		c.start, c.size = at, c.size+grown
	}
	if c.connection, c.seen = next, now; c.size >= leastBytes {
		w.meet(c)
	}
	if c.answering() && c.sinceSent >= longestPause {
		w.end(c, c.lastSent(), false)
	}
}

func (c *watched) lastSent() time.Time { return c.seen.Add(-c.sinceSent) }

func (c *watched) answering() bool {
	return !c.start.IsZero() && c.sent-c.sentBefore >= leastBytes && c.lastSent().Sub(c.start) >= leastWork
}

// reused ends a request that must have been answered, since another follows it.
func (w *Watch) reused(c *watched, at time.Time) {
	if c.answering() || c.sent == c.sentBefore || c.lastSent().Before(c.start) {
		w.end(c, at, false)
	}
}

// closed ends the request of a connection that has gone since the last look.
func (w *Watch) closed(c *watched, now time.Time) {
	if c.answering() && c.sinceSent >= longestPause/4 {
		w.end(c, c.lastSent(), false)
	} else {
		w.end(c, c.seen.Add(now.Sub(c.seen)/2), true)
	}
}

func (w *Watch) end(c *watched, at time.Time, left bool) {
	if !c.start.IsZero() && c.size >= leastBytes {
		l := accesslog.Line{Product: "sockets", Start: c.start, End: at, Coarse: true, Address: c.peer.String(), Size: c.size, Left: left, Retry: -1}
		if !left {
			l.Status = 200
		}
		w.ended = append(w.ended, l)
	}
	c.start = time.Time{}
}
