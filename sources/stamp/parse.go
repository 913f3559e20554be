package stamp

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Parse reads a time in any usual spelling. Without a zone it is in near's
// zone, and without a date it is on the day that puts it closest to near.
func Parse(text string, near time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if midnight, err := time.ParseInLocation(time.DateOnly, text, near.Location()); err == nil {
		return midnight, nil
	}
	s, err := Find(text, near)
	switch {
	case errors.Is(err, ErrNone), err == nil && !s.Dated && s.Caveat == "" && s.Start > 0: // such as "yesterday 14:05"
		return time.Time{}, fmt.Errorf("%.40q is not a time such as 14:05:30 or 2026-12-25T14:05:30Z", text)
	case s.Caveat != "":
		return time.Time{}, fmt.Errorf("in %.40q, %s", text, s.Caveat)
	}
	return s.Time, err
}

// Plausible is false for a time that no server's clock showed, and that Unix nanoseconds may not hold.
func Plausible(t time.Time) bool { return t.Year() >= 1970 && t.Year() < 2200 }
