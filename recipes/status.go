package recipes

import (
	"fmt"
	"time"
)

// A Status is a verdict as a monitoring plugin's exit code.
type Status int

// The statuses.
const (
	StatusFine Status = iota
	StatusWarning
	StatusCritical
	StatusUnknown
)

func (s Status) String() string { return [...]string{"fine", "warning", "critical", "unknown"}[s] }

// Status sums the snapshot up for a machine. A finding counts however little
// was seen, but nobody looks twice at "fine", so that needs every target and
// pool to have been seen for long enough. doubt says what was not.
func (s *Snapshot) Status() (status Status, doubt string) {
	var worst Severity
	for _, f := range s.Findings {
		worst = max(worst, f.Severity)
	}
	switch worst {
	case Critical:
		return StatusCritical, ""
	case Warning:
		return StatusWarning, ""
	}
	if doubt := s.doubt(); doubt != "" {
		return StatusUnknown, doubt
	}
	return StatusFine, ""
}

// shortestWatch is the least time in which a standing queue can be told from a burst.
const shortestWatch = 10 * time.Second

func (s *Snapshot) doubt() string {
	for _, source := range s.Sources {
		switch {
		case source.Target == "nvml:": // GPU data only adds evidence to a finding
		case source.Stale && source.Problem.Kind == "":
			return source.Target + " does not answer in time."
		case source.Problem.Kind != "" && (source.Stale || source.LastGood.IsZero()):
			return fmt.Sprintf("%s cannot be read: %s.", source.Target, source.Problem.Detail)
		}
	}
	if needed := max(shortestWatch, 2*s.Interval); s.Elapsed < needed {
		return fmt.Sprintf("%s of data is too little; it takes at least %s.", s.Elapsed.Round(time.Second), needed)
	}
	if s.Verdict() == Unknown {
		return s.Headline().Summary
	}
	for i := range s.Pools {
		if pool := &s.Pools[i]; s.PoolVerdict(pool.Name) == Unknown {
			return "Too little is known about " + pool.Name + "."
		} else if hold := s.viewOf(pool).hold(); pool.Window < hold {
			return fmt.Sprintf("%s of data is too little for %s; it takes at least %s.", period(pool.Window), pool.Name, period(hold))
		}
	}
	return ""
}
