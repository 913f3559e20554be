package recipes

import "stormtop/metrics"

// A Monitor diagnoses rounds in time order. It owns all state and does no I/O.
type Monitor struct{}

// NewMonitor returns a Monitor whose hints override any that the rounds carry.
func NewMonitor(hints metrics.Hints) *Monitor { return &Monitor{} }

// Step takes in one round.
func (m *Monitor) Step(round metrics.Round) *Snapshot {
	return &Snapshot{Node: metrics.Node{Time: round.Time, Interval: round.Interval}}
}
