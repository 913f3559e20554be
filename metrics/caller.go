package metrics

import (
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
)

// A Caller is the traffic under one name in an access log or on a gateway's page. Any number may be unknown.
type Caller struct {
	Name      string // the caller chose it, so it is outside text
	Key       string // the hash of its key at the gateway, if it has its own
	Unnamed   bool   // no switch would know it by Name, which is a pseudonym or the sum of the light callers
	Counts    bool   // its attempts carry the SDK's retry count
	Uncounted bool   // its resends are known to carry none

	Calls, Attempts, Refused float64 // a second; Attempts includes Refused
	ExecutionsPerCall        float64
	FailedShare              float64 // of its calls, refused ones included
	GivenUp                  float64 // calls a second; negative while resends show that earlier ones had not been
	Tries                    float64 // the most that one call has lately made
	Timeout                  float64 // seconds
	Share, Rise              float64 // of the engines' time; and how much more that is than in calm or, if that was not seen, than its share of the attempts
	Waiting                  float64 // requests that have had no answer yet; only sockets show them
}

// Repeats is the executions a second that repeat an earlier one.
func (c *Caller) Repeats() float64 {
	return max(0, c.Attempts-c.Refused) * max(0, 1-1/c.ExecutionsPerCall)
}

// Resends reports whether the caller repeats more than a retry budget would allow.
func (c *Caller) Resends() bool { return c.ExecutionsPerCall >= 1/(1-tuning.Repeats) }

// Culprit is the caller who makes most of the repeats, unless they are the proxy's, or else
// the one whose share of the engines' time has risen by all their headroom. It is nil if no one stands out.
func (p *Pool) Culprit() *Caller {
	if len(p.Callers) == 0 || p.Retries.Source == ProxyRetries {
		return nil
	}
	first, others := &p.Callers[0], 0.0
	for _, c := range p.Callers[1:] {
		others += stats.Or(c.Repeats(), 0)
	}
	if first.Repeats() > others && (p.Retries.Source == LoggedRetries || first.Resends()) || first.Rise > tuning.Slow {
		return first
	}
	return nil
}

// CallerTotals are what an access log has shown of one caller so far.
type CallerTotals struct {
	Name, Key                  string
	Unnamed, Counts, Uncounted bool    // as in Caller
	Matchable                  bool    // its resends would be found
	Errors                     float64 // attempts that were let in, and ended in an error or at its timeout

	Attempts, Resends, Refused, RefusedResends float64 // lines; the last are part of each of the others
	Answered, GivenUp                          float64 // calls that were answered in time, and those whose last try was not
	Seconds                                    float64 // that the attempts which were not refused took
	Size                                       float64 // of those, in bytes or in prompt tokens
	Timeout, Tries, Waiting                    float64 // as in Caller, but zero if unknown
}

// A Peer is who is behind an address's pseudonym. Only the live screen may show it.
type Peer struct {
	Address string
	Port    uint16 // that it calls
	Process string // if it is on this machine; outside text
	Own     bool   // our scrapes come from the same address
}

// LetIn is the attempts a second that were not refused, as a pool's attempts are.
func (c *Caller) LetIn() float64 { return c.Attempts - stats.Or(c.Refused, 0) }
