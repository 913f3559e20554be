package books

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/metrics"
)

// A continuity is how a reading relates to the last one from the same address.
type continuity uint8

const (
	sameProcess continuity = iota
	restarted
	otherReplica // a load-balanced address, such as a Kubernetes Service
)

// Raw counters that only a different process can lower. Other roles may be
// differences of counters, which dip.
var anchors = [...]metrics.Role{metrics.OutputTokens, metrics.PromptTokens, metrics.Starts, metrics.Responses, metrics.Attempts, metrics.Successes}

// An identity notices when an address is answered by a different process.
type identity struct {
	last, former metrics.Values // the latest known values, of this process and the one before
	changedAt    float64
	seen         bool
}

// follow takes a reading made gap seconds after the last good one, at Unix time now.
func (id *identity) follow(v *metrics.Values, now, gap, interval float64, failed bool) continuity {
	if !id.seen {
		*id = identity{last: *v, former: metrics.NoValues(), changedAt: math.Inf(-1), seen: true}
		return sameProcess
	}
	c := id.compare(v, now, gap, interval, failed)
	if c != sameProcess {
		id.former, id.last, id.changedAt = id.last, *v, now
	}
	for role, value := range v {
		if stats.Known(value) {
			id.last[role] = value
		}
	}
	return c
}

func (id *identity) compare(v *metrics.Values, now, gap, interval float64, failed bool) continuity {
	// Start times derive from the boot time, which the kernel rounds.
	const rounding, clockSkew = 2, 120
	born := v[metrics.BornAt]
	switch younger := born - id.last[metrics.BornAt]; {
	case younger < -rounding:
		return otherReplica
	case younger > rounding && (failed || now-born < gap+clockSkew):
		return restarted
	case younger > rounding:
		return otherReplica // it was already running at our last look
	}

	// Without start times: no engine restarts twice in a few scrapes without
	// missing one, nor redoes its predecessor's whole life in that time.
	const fewScrapes = 10
	justChanged := !failed && now-id.changedAt <= fewScrapes*interval
	for _, role := range anchors {
		switch fell := v[role] < id.last[role]; {
		case fell && justChanged:
			return otherReplica
		case fell:
			return restarted
		case justChanged && !stats.Known(born) && v[role] >= id.former[role] && id.former[role] > 2*id.last[role] && id.last[role] > 0:
			return otherReplica
		}
	}
	return sameProcess
}
