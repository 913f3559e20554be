package words

import (
	"time"

	"stormtop/recipes/remedy"
)

// The verdicts of a node or pool that has no finding.
const (
	Healthy = "healthy"
	Idle    = "idle"
	Unknown = "unknown"
)

// A Finding is one active diagnosis of one pool.
type Finding struct {
	ID, Pool   string
	Severity   Severity
	Confidence Confidence
	Since      time.Time
	Earlier    bool   // it may have begun before Since, when nobody was looking
	Caller     string // whom it is about, if anyone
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

// An Explanation is a verdict in words. It may quote text from a page.
type Explanation struct {
	Title    string // such as "Metastable retry loop"
	Summary  string // one or two plain sentences
	Action   string // the first remedy in a few words; may be empty
	Evidence []string
	Actions  []remedy.Action // least harmful first, and ahead of the Remedies
	Undos    []string        // commands for later, of the remedies in force
	Remedies []string        // those that are no command, in the order to try them
	Engines  []string        // those that a finding is about; none if it is about a pool of several as a whole
}
