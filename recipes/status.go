package recipes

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
	switch s.Lead().Severity {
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

func (s *Snapshot) doubt() string {
	if unread := s.unread(); unread != "" {
		return unread
	}
	if s.Verdict() == Unknown {
		return s.Headline().Summary
	}
	for i := range s.Pools {
		v := s.View(&s.Pools[i])
		if tooSoon := v.TooSoon(); tooSoon != "" {
			return tooSoon
		}
		if s.PoolVerdict(v.Name) == Unknown {
			return "Too little is known about " + v.Name + "."
		}
	}
	return ""
}
