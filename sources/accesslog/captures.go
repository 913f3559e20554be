package accesslog

import (
	"cmp"
	"regexp"
	"strings"
)

// documented matches {agent|retry|timeout|size}. A body is never as short as a retry count is
// low, and an SDK with no timeout sends a word for it.
var documented = regexp.MustCompile(`^[^|]*\|(1?\d|-)?\|([\d.]+|NOT_GIV\w*|None|-)?\|(\d+|-)?(\||$)`)

// A captureReader reads HAProxy's captured headers, which have no names. They are taken for the
// documented four only while the whole log has that shape. Any other is used by the place that the user gives.
type captureReader struct{ alike, unlike int }

func (c *captureReader) spread(r *record, namedPlace int) {
	text := strings.Trim(r[captures], "{}")
	parts := strings.Split(text, "|")
	if namedPlace > 0 && namedPlace <= len(parts) {
		r.set(ignored, true, parts[namedPlace-1])
	}
	if !documented.MatchString(text) {
		c.unlike++
		return
	}
	if parts[3] != "" {
		c.alike++
	}
	const strays = 10 // one caller's odd header must not cost the others their names
	if c.alike > strays*c.unlike {
		r.set(agent, false, parts[0])
		r.set(timeout, false, parts[2])
		r.set(bodySize, false, parts[3])
		r[guessedRetry] = cmp.Or(parts[1], "-")
	}
}
