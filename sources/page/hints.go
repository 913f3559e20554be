package page

import (
	"math"
	"time"

	"stormtop/metrics"
)

// SavedHints are hints as recordings and scrape logs spell them.
type SavedHints struct {
	ClientTimeout  float64           `json:"client_timeout_s,omitempty"`
	ClientAttempts int               `json:"client_attempts,omitempty"`
	Slots          int               `json:"slots,omitempty"`
	Routes         map[string]string `json:"routes,omitempty"`
}

// SavedHintsOf spells hints for a file.
func SavedHintsOf(h metrics.Hints) *SavedHints {
	return &SavedHints{h.ClientTimeout.Seconds(), h.ClientAttempts, h.Slots, h.Routes}
}

// Hints reads them back, without what is negative.
func (s *SavedHints) Hints() metrics.Hints {
	return metrics.Hints{
		ClientTimeout:  DurationOf(s.ClientTimeout),
		ClientAttempts: max(0, s.ClientAttempts),
		Slots:          max(0, s.Slots),
		Routes:         s.Routes,
	}
}

// Hinted reports whether any hint is given.
func Hinted(h metrics.Hints) bool {
	return h.ClientTimeout != 0 || h.ClientAttempts != 0 || h.Slots != 0 || len(h.Routes) > 0
}

// DurationOf converts seconds from a file, which may be negative or absurdly many.
func DurationOf(seconds float64) time.Duration {
	return time.Duration(math.Round(min(max(0, seconds), 1e9) * float64(time.Second)))
}
