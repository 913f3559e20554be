package condition

import (
	"time"
)

// A Finding is one active diagnosis of one pool.
type Finding struct {
	ID, Pool   string
	Severity   Severity
	Confidence Confidence
	Since      time.Time
	Earlier    bool     // it may have begun before Since, when nobody was looking
	Caller     string   // whom it is about, if anyone
	Engines    []string // those that it is about; none if it is about a pool of several as a whole
}

// Severity says how soon someone must act. Greater is worse.
type Severity uint8

// The severities.
const (
	Info Severity = iota + 1
	Warning
	Critical
)

func (s Severity) String() string {
	return [...]string{"none", "info", "warning", "critical"}[s]
}

// Confidence says how direct a finding's evidence is.
type Confidence string

// The confidences.
const (
	Confirmed Confidence = "confirmed" // counted
	Likely    Confidence = "likely"    // inferred, or resting on a hint
)
