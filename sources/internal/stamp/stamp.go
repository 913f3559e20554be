// Package stamp finds a time in a line of text or a file name, in the spellings
// that date(1) and people use.
package stamp

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Stamp is a time and where in the text it was found.
type Stamp struct {
	Time       time.Time
	Start, End int
	Dated      bool   // the text gave the day
	Doubt      string // what had to be assumed, if anything
}

// The errors that callers tell apart.
var (
	ErrNone      = errors.New("no time found")
	ErrAmbiguous = errors.New("could have the day or the month first; write it as YYYY-MM-DD")
)

var (
	// date +%s, with or without milliseconds, microseconds or nanoseconds.
	unixPattern = regexp.MustCompile(`(?:^|[^\d.]|\D\.)((1\d{9})(?:[.,](\d{1,9})|((?:\d{3}){1,3}))?)(?:\D|$)`)
	// As in file names: 20261225T140546Z, 2026-12-25_14-05-46.
	compactPattern = regexp.MustCompile(`(?:^|\D)((20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[Tt_ .-]?(\d\d)[-_.h]?(\d\d)(?:[-_.m]?(\d\d)(?:[.,](\d{1,9}))?)?([Zz]|[+-][01]\d(?:00|30|45))?)(?:\D|$)`)
	clockPattern   = regexp.MustCompile(`(?i)(?:^|[^\d:]|\d{4}:)((\d\d?)(?::|[時时시] ?)(\d\d)(?:(?::|[分분] ?)(\d\d)(?:[.,](\d{1,9}))?)?[秒초]?` +
		`(?:\pZ*([ap])\.?m\b\.?)?(?:\s*(?:utc|gmt)?([+-][01]?\d(?::?\d\d)?\b)|\s*(z))?)(?:\D|$)`)
)

// Find reads the time in text. With no zone it is in near's, and with no date
// it is on the day that puts it closest to near.
func Find(text string, near time.Time) (Stamp, error) {
	if m := compactPattern.FindStringSubmatchIndex(text); m != nil {
		part := groups(text, m)
		c := civil{
			year: number(part[2]), month: number(part[3]), day: number(part[4]),
			hour: number(part[5]), minute: number(part[6]), second: number(part[7]), nanosecond: nanoseconds(part[8]),
		}
		if t, ok := c.in(offsetZone(part[9], near.Location())); ok {
			return Stamp{Time: t, Start: m[2], End: m[3], Dated: true}, nil
		}
	}
	if m := clockPattern.FindStringSubmatchIndex(text); m != nil {
		return spelledOut(text, m, near)
	}
	if m := unixPattern.FindStringSubmatchIndex(text); m != nil {
		part := groups(text, m)
		seconds, _ := strconv.ParseInt(part[2], 10, 64)
		return Stamp{Time: time.Unix(seconds, int64(nanoseconds(part[3]+part[4]))), Start: m[2], End: m[3], Dated: true}, nil
	}
	return Stamp{}, ErrNone
}

// spelledOut reads a time of day, and looks for the date and zone around it.
func spelledOut(text string, clock []int, near time.Time) (Stamp, error) {
	part := groups(text, clock)
	before, after := text[:clock[2]], text[clock[3]:]
	c := civil{hour: number(part[2]), minute: number(part[3]), second: number(part[4]), nanosecond: nanoseconds(part[5])}
	if half := halfOfDay(part[6], before); half != "" && c.hour <= 12 {
		if c.hour %= 12; half == "p" {
			c.hour += 12
		}
	}
	s := Stamp{Start: clock[2], End: clock[3]}
	var err error
	if s.Dated, err = c.findDate(before+" | "+after, near); err != nil {
		return Stamp{}, err
	}
	zone := offsetZone(part[7]+part[8], nil)
	if zone == nil {
		zone, s.Doubt = namedZone(before, after, near)
	}
	if !s.Dated {
		c.year, c.month, c.day = dateOf(near.In(zone))
	}
	t, ok := c.in(zone)
	switch {
	case !ok:
		return Stamp{}, fmt.Errorf("%.60q is not a real date and time", text)
	case s.Dated:
		s.Start, s.End = dateStart(before), dateEnd(text, clock[3])
	case t.Sub(near) > 12*time.Hour:
		t = t.AddDate(0, 0, -1)
	case near.Sub(t) > 12*time.Hour:
		t = t.AddDate(0, 0, 1)
	}
	if !s.Dated && yearPattern.MatchString(before+" "+after) {
		s.Doubt = "the month is in a language that is not known, so the day may be wrong"
	}
	s.Time = t
	return s, nil
}

// halfOfDay is "a" or "p" on a 12-hour clock. East Asian locales put it first.
func halfOfDay(suffix, before string) string {
	for word, half := range map[string]string{"上午": "a", "午前": "a", "오전": "a", "下午": "p", "午後": "p", "오후": "p"} {
		if strings.Contains(before, word) {
			return half
		}
	}
	return strings.ToLower(suffix)
}

// civil is a time as a calendar and a wall clock show it.
type civil struct{ year, month, day, hour, minute, second, nanosecond int }

// in refuses what time.Date would quietly carry over, such as 31 April.
func (c civil) in(zone *time.Location) (time.Time, bool) {
	_, month, day := dateOf(time.Date(c.year, time.Month(c.month), c.day, 0, 0, 0, 0, time.UTC))
	ok := month == c.month && day == c.day && c.hour < 24 && c.minute < 60 && c.second <= 60
	return time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, c.nanosecond, zone), ok
}

func dateOf(t time.Time) (year, month, day int) { return t.Year(), int(t.Month()), t.Day() }

func groups(text string, match []int) []string {
	parts := make([]string, len(match)/2)
	for i := range parts {
		if match[2*i] >= 0 {
			parts[i] = text[match[2*i]:match[2*i+1]]
		}
	}
	return parts
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }
