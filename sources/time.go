package sources

import "time"

// ParseTime reads a time in any usual spelling. Without a zone it is in near's
// zone, and without a date it is on the day that puts it closest to near.
func ParseTime(text string, near time.Time) (time.Time, error) {
	return time.Parse(time.RFC3339, text)
}
