package metrics

// A slotCounter finds the batch limit, which few engines export: the plateau
// of running requests while others wait.
type slotCounter struct {
	peak          float64
	waits, atPeak float64 // recent readings with a queue, and those of them at the plateau
}

// Gauges read just after a finish, or lagging, sit this far under the limit.
const nearlyFull = 0.85

func (c *slotCounter) observe(v *Values) {
	running := v[Running]
	if running*nearlyFull > c.peak {
		c.waits, c.atPeak = 0, 0
	}
	c.peak = most(c.peak, running)
	if v[Waiting] > 0 && running > 0 && !kvExhausted(v[KVUsage], running) {
		const forgetting = 0.98
		c.waits, c.atPeak = c.waits*forgetting+1, c.atPeak*forgetting
		if running >= c.peak*nearlyFull {
			c.atPeak++
		}
	}
}

// settled reports whether enough queues were seen to say if there is a plateau.
func (c *slotCounter) settled() bool { return c.waits > 2.5 }

// slotLimit is the engine's batch limit, over all its ranks.
func (s *server) slotLimit(hints Hints) float64 {
	switch c := &s.slots; {
	case hints.Slots > 0:
		return float64(hints.Slots * max(1, len(s.latest.Ranks)))
	case s.latest.Values[SlotLimit] > 0:
		return s.latest.Values[SlotLimit]
	case c.settled() && c.atPeak > 0.8*c.waits:
		return c.peak
	}
	return Unknown()
}

// kvExhausted reports whether one more request of the mean size would not fit,
// allowing for the blocks that schedulers hold back.
func kvExhausted(usage, running float64) bool {
	const usable = 0.95
	return usage+usage/max(running, 2) >= usable
}
