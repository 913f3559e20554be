// Package recipes diagnoses a node from its signals, tells the story of a
// recording, and plans capacity.
package recipes

import (
	"stormtop/metrics"
	"stormtop/recipes/internal/diagnose"
	"stormtop/recipes/internal/remedy"
)

// The verdicts of a node or pool that has no finding.
const (
	Healthy = diagnose.Healthy
	Idle    = diagnose.Idle
	Unknown = diagnose.Unknown
)

// A Snapshot is the diagnosis after one round. It is immutable plain data.
// Its Pools are in order, worst first.
type Snapshot struct {
	metrics.Node
	Findings []Finding // the headline first
}

// The diagnosis's own types.
type (
	Finding     = diagnose.Finding
	Severity    = diagnose.Severity
	Confidence  = diagnose.Confidence
	Explanation = diagnose.Explanation
	Entry       = diagnose.Entry
	Action      = remedy.Action
)

// The severities and confidences.
const (
	Info, Warning, Critical = diagnose.Info, diagnose.Warning, diagnose.Critical
	Confirmed, Likely       = diagnose.Confirmed, diagnose.Likely
)
