// Package recipes diagnoses a node from its signals, tells the story of a
// recording, and plans capacity.
package recipes

import (
	"stormtop/metrics"
	"stormtop/recipes/remedy"
	"stormtop/recipes/words"
)

// The verdicts of a node or pool that has no finding.
const (
	Healthy = words.Healthy
	Idle    = words.Idle
	Unknown = words.Unknown
)

// A Snapshot is the diagnosis after one round. It is immutable plain data.
// Its Pools are in order, worst first.
type Snapshot struct {
	metrics.Node
	Findings []Finding // the headline first
}

// The diagnosis's own types.
type (
	Finding     = words.Finding
	Severity    = words.Severity
	Confidence  = words.Confidence
	Explanation = words.Explanation
	Entry       = words.Entry
	Action      = remedy.Action
)

// The severities and confidences.
const (
	Info, Warning, Critical = words.Info, words.Warning, words.Critical
	Confirmed, Likely       = words.Confirmed, words.Likely
)
