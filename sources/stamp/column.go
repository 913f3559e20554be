package stamp

import (
	"strconv"
	"strings"
	"time"
)

// A Column reads times that follow one another in one spelling, far faster than [Find] alone. The zero value is ready.
type Column struct {
	text  string // the latest that Find read
	stamp Stamp
}

// Read moves the latest time on, if the text differs from it only in its minutes and seconds, or is a count of seconds too.
func (c *Column) Read(text string, near time.Time) (Stamp, error) {
	if since, ok := sinceText(c.text, text); ok {
		s := c.stamp
		s.Time = s.Time.Add(since)
		return s, nil
	}
	s, err := Find(text, near)
	if err == nil {
		c.text, c.stamp = strings.Clone(text), s
	}
	return s, err
}

func sinceText(from, to string) (time.Duration, bool) {
	head, a, tail := splitMinutes(from)
	toHead, b, toTail := splitMinutes(to)
	return b - a, a >= 0 && b >= 0 && head == toHead && tail == toTail
}

// splitMinutes cuts out what follows the hour, or the last digits of a Unix time. within is negative if there is neither.
func splitMinutes(text string) (head string, within time.Duration, tail string) {
	const digits = "0123456789"
	head, rest, found := strings.Cut(text, ":")
	minutes, seconds := "0", ""
	switch whole, fraction, _ := strings.Cut(text, "."); {
	case found && len(rest) >= len("04:05") && rest[2] == ':' && rest[0] < '6' && rest[3] < '6':
		tail = strings.TrimLeft(rest[3:], digits+".,")
		minutes, seconds = rest[:2], strings.Replace(rest[3:len(rest)-len(tail)], ",", ".", 1)
	case !found && len(whole) >= 10 && len(whole)%3 == 1 && (fraction == "" || len(whole) == 10):
		head, seconds = whole[:6], whole[6:10]+"."+whole[10:]+fraction
	}
	m, errMinutes := strconv.ParseUint(minutes, 10, 8)
	s, errSeconds := strconv.ParseFloat(seconds, 64)
	if errMinutes != nil || errSeconds != nil || strings.Trim(seconds, digits+".") != "" {
		return "", -1, ""
	}
	return head, time.Duration(m)*time.Minute + time.Duration(s*1e6+0.5)*time.Microsecond, tail
}
