// Package clock keeps the time of a live session.
package clock

import (
	"sync"
	"time"
)

// A Clock is the time of a live session, which never runs backwards and never
// slower than the targets' counters.
//
// Neither system clock will do alone. The wall clock can step back, and the
// monotonic one stops while a laptop sleeps, so that an hour of counts would
// seem to fall in one second. A Clock follows the monotonic one, and adds every
// forward jump of the wall clock, which then shows as a gap.
type Clock struct {
	read func() (wall time.Time, monotonic time.Duration)

	mu        sync.Mutex
	now, wall time.Time
	monotonic time.Duration
}

// The two clocks are not read at one instant, so smaller differences are noise.
const leastClockJump = 100 * time.Millisecond

// New returns a Clock that starts at the wall time.
func New() *Clock {
	start := time.Now()
	return From(func() (time.Time, time.Duration) {
		now := time.Now()
		return now.Round(0), now.Sub(start)
	})
}

// From returns a Clock that follows other clocks than the system's.
func From(read func() (wall time.Time, monotonic time.Duration)) *Clock { return &Clock{read: read} }

// Now returns the session's time, in the whole milliseconds that files keep.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	wall, monotonic := c.read()
	switch passed := monotonic - c.monotonic; {
	case c.now.IsZero():
		c.now = wall
	case wall.Sub(c.wall) > passed+leastClockJump:
		c.now = c.now.Add(wall.Sub(c.wall))
	default:
		c.now = c.now.Add(passed)
	}
	c.wall, c.monotonic = wall, monotonic
	return c.now.Truncate(time.Millisecond)
}
