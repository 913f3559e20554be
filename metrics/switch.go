package metrics

import (
	"slices"
	"time"

	"stormtop/internal/stats"
)

// A Switch is a setting of a proxy that can be changed while it runs. A kind
// that is set caller by caller has one Switch with no Caller, which says that it
// exists, and one for each caller that it is set for. Its texts are outside text.
type Switch struct {
	Target string // the proxy's
	Kind   SwitchKind
	At     string // the admin address, the socket or the configuration file; or why it is Unread
	Key    string // what the proxy calls it: a file, a server or a runtime key
	Route  string // of a cap
	Caller string

	Idle bool // a server that takes no calls now, such as a backup

	Value   float64   // a cap's limit, unknown if there is none; otherwise 1 for on and 0 for off
	Setting float64   // what to set so as to have it as it is now; unknown if that is to remove the setting
	Was     float64   // its Setting before it was last tightened
	Since   time.Time // when that was; zero if it has not been seen to
}

// A SwitchKind is what a switch does. Recordings store these strings.
type SwitchKind string

// The kinds of switch.
const (
	OwnRetriesOff SwitchKind = "own-retries" // the proxy stops retrying
	CallerResends SwitchKind = "caller-resends"
	CallerCalls   SwitchKind = "caller-calls"
	AllResends    SwitchKind = "all-resends"
	InFlightCap   SwitchKind = "cap"

	NoSwitch SwitchKind = "none"   // the proxy was read, and has none
	Unread   SwitchKind = "unread" // it could not be read
)

// A switchboard is every proxy's switches, and the looser states that each has been tightened from.
type switchboard struct {
	now  []Switch
	past map[string]map[switchID][]Switch // by proxy; the oldest first, and the present last
}

type switchID struct {
	kind               SwitchKind
	key, route, caller string
}

// take replaces one proxy's switches. Nodes share the list, so it is never written to.
func (b *switchboard) take(read []Switch, at time.Time) {
	proxy := read[0].Target
	before, known := b.past[proxy]
	if read[0].Kind == Unread && known { // one failed look changes nothing
		return
	}
	b.now = slices.DeleteFunc(slices.Clone(b.now), func(s Switch) bool { return s.Target == proxy })
	after := map[switchID][]Switch{}
	for _, s := range read {
		id := switchID{s.Kind, s.Key, s.Route, s.Caller}
		past := before[id]
		if past == nil && known && s.Caller != "" { // a list has only those that it is on for
			past = []Switch{{Setting: Unknown()}}
		}
		for len(past) > 0 && s.strictness() < past[len(past)-1].strictness() {
			past = past[:len(past)-1]
		}
		s.Was = Unknown()
		if last := len(past) - 1; last >= 0 && s.strictness() == past[last].strictness() {
			s.Was, s.Since, past = past[last].Was, past[last].Since, past[:last]
		} else if last >= 0 {
			s.Was, s.Since = past[last].Setting, at
		}
		after[id], b.now = append(past, s), append(b.now, s)
	}
	if b.past == nil {
		b.past = map[string]map[switchID][]Switch{}
	}
	if read[0].Kind != Unread {
		b.past[proxy] = after
	}
}

func (s Switch) strictness() float64 {
	if s.Kind == InFlightCap {
		return stats.Or(1/(1+s.Value), 0)
	}
	return stats.Or(s.Value, 0)
}
