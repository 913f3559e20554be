package sources

import (
	"math"
	"time"

	"stormtop/metrics"
)

// savedHints are hints as recordings and scrape logs spell them.
type savedHints struct {
	ClientTimeout  float64           `json:"client_timeout_s,omitempty"`
	ClientAttempts int               `json:"client_attempts,omitempty"`
	Slots          int               `json:"slots,omitempty"`
	Routes         map[string]string `json:"routes,omitempty"`
}

func savedHintsOf(h metrics.Hints) *savedHints {
	return &savedHints{h.ClientTimeout.Seconds(), h.ClientAttempts, h.Slots, h.Routes}
}

func (s *savedHints) hints() metrics.Hints {
	return metrics.Hints{
		ClientTimeout:  durationOf(s.ClientTimeout),
		ClientAttempts: max(0, s.ClientAttempts),
		Slots:          max(0, s.Slots),
		Routes:         s.Routes,
	}
}

func hinted(h metrics.Hints) bool {
	return h.ClientTimeout != 0 || h.ClientAttempts != 0 || h.Slots != 0 || len(h.Routes) > 0
}

// durationOf converts seconds from a file, which may be negative or absurdly many.
func durationOf(seconds float64) time.Duration {
	return time.Duration(math.Round(min(max(0, seconds), 1e9) * float64(time.Second)))
}
