package metrics

import (
	"time"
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
	NewestFirst   SwitchKind = "newest-first" // the order of the proxy's queue
	InFlightCap   SwitchKind = "cap"

	NoSwitch SwitchKind = "none"   // the proxy was read, and has none
	Unread   SwitchKind = "unread" // it could not be read
)
