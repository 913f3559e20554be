package books

import (
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/metrics"
)

// A switchboard is every proxy's switches, and the looser states that each has been tightened from.
type switchboard struct {
	now  []metrics.Switch
	past map[string]map[switchID][]metrics.Switch // by proxy; the oldest first, and the present last
}

type switchID struct {
	Kind               metrics.SwitchKind
	key, route, caller string
}

// take replaces one proxy's switches. Nodes share the list, so it is never written to.
func (b *switchboard) take(read []metrics.Switch, at time.Time) {
	proxy := read[0].Target
	before, known := b.past[proxy]
	if read[0].Kind == metrics.Unread && known { // one failed look changes nothing
		return
	}
	b.now = slices.DeleteFunc(slices.Clone(b.now), func(s metrics.Switch) bool { return s.Target == proxy })
	after := map[switchID][]metrics.Switch{}
	for _, s := range read {
		id := switchID{s.Kind, s.Key, s.Route, s.Caller}
		past := before[id]
		if past == nil && known && s.Caller != "" { // a list has only those that it is on for
			past = []metrics.Switch{{Setting: metrics.Unknown()}}
		}
		for len(past) > 0 && strictness(s) < strictness(past[len(past)-1]) {
			past = past[:len(past)-1]
		}
		s.Was = metrics.Unknown()
		if last := len(past) - 1; last >= 0 && strictness(s) == strictness(past[last]) {
			s.Was, s.Since, past = past[last].Was, past[last].Since, past[:last]
		} else if last >= 0 {
			s.Was, s.Since = past[last].Setting, at
		}
		after[id], b.now = append(past, s), append(b.now, s)
	}
	if b.past == nil {
		b.past = map[string]map[switchID][]metrics.Switch{}
	}
	if read[0].Kind != metrics.Unread {
		b.past[proxy] = after
	}
}

func strictness(s metrics.Switch) float64 {
	if s.Kind == metrics.InFlightCap {
		return stats.Or(1/(1+s.Value), 0)
	}
	return stats.Or(s.Value, 0)
}
