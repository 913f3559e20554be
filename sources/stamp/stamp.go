// Package stamp finds a time in a line of text or a file name, in the spellings
// that date(1) and people use. It picks the time out and puts it into English,
// dateutil reads it, and what dateutil would guess is refused or reported.
package stamp

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/markusmobius/go-dateutil/v2/parser"
)

// A Stamp is a time and where in the text it was found.
type Stamp struct {
	Time       time.Time
	Start, End int
	Dated      bool   // the text gave the day
	Zoned      bool   // and the zone
	Caveat     string // what had to be assumed, if anything
}

// The errors that callers tell apart.
var (
	ErrNone      = errors.New("no time found")
	ErrAmbiguous = errors.New("could have the day or the month first; write it as YYYY-MM-DD")
)

var (
	// date +%s, with or without milliseconds, microseconds or nanoseconds.
	unixTime = regexp.MustCompile(`(?:^|[^\d.]|\D\.)((1\d{9})(?:[.,](\d{1,9})|((?:\d{3}){1,3}))?)(?:\D|$)`)
	// As in file names: 20261225T140546Z, 2026-12-25_14-05-46.
	fileTime  = regexp.MustCompile(`(?:^|\D)((20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[Tt_ .-]?(\d\d)[-_.h]?(\d\d)(?:[-_.m]?(\d\d)(?:[.,](\d{1,9}))?)?([Zz]|[+-][01]\d(?:00|30|45))?)(?:\D|$)`)
	timeOfDay = regexp.MustCompile(`(?i)(?:^|[^\d:]|\d{4}:)((\d\d?)(?::|[時时시] ?)(\d\d)(?:(?::|[分분] ?)(\d\d)(?:[.,](\d{1,9}))?)?[秒초]?` +
		`(?:\pZ*([ap])\.?m\b\.?)?(?:\s*(?:utc|gmt)?([+-][01]?\d(?::?\d\d)?\b)|\s*(z))?)(?:\D|$)`)
	// East Asian locales put the half of the day first.
	halfOfDay = regexp.MustCompile(`(上午|午前|오전)|下午|午後|오후`)
)

// Find reads the time in text. With no zone it is in near's, and with no date
// it is on the day that puts it closest to near.
func Find(text string, near time.Time) (Stamp, error) {
	if m := fileTime.FindStringSubmatchIndex(text); m != nil {
		if t, err := read(expand(fileTime, "$2-$3-$4 $5:$6:0$7.${8}0 $9", text, m), near); err == nil {
			return Stamp{Time: t, Start: m[2], End: m[3], Dated: true, Zoned: m[18] >= 0}, nil
		}
	}
	if m := timeOfDay.FindStringSubmatchIndex(text); m != nil {
		return aroundTimeOfDay(text, m, near)
	}
	if m := unixTime.FindStringSubmatchIndex(text); m != nil {
		since, err := time.ParseDuration(expand(unixTime, "$2.$3${4}s", text, m))
		return Stamp{Time: time.Unix(0, 0).Add(since), Start: m[2], End: m[3], Dated: true, Zoned: true}, err
	}
	return Stamp{}, ErrNone
}

func expand(pattern *regexp.Regexp, template, text string, match []int) string {
	return string(pattern.ExpandString(nil, template, text, match))
}

// aroundTimeOfDay looks for the date and the zone on either side of a time of day.
func aroundTimeOfDay(text string, m []int, near time.Time) (Stamp, error) {
	before, after := text[:m[2]], text[m[3]:]
	s := Stamp{Start: m[2], End: m[3]}
	clock, offset := englishClock(text, m)
	if s.Zoned = offset != ""; !s.Zoned {
		var zone *time.Location
		if zone, s.Caveat = namedZone(before, after, near); zone != nil {
			near, s.Zoned = near.In(zone), s.Caveat == ""
		}
	}
	date, other := findDate(before+" | "+after, near)
	t, err := read(date+" "+clock+" "+offset, near)
	if err != nil {
		return Stamp{}, fmt.Errorf("%.60q is not a real date and time", text)
	}
	// Only a file saved on that very day tells day/month from month/day.
	if swapped, err := read(other+" "+clock+" "+offset, near); other != "" && err == nil && !swapped.Equal(t) && t.Sub(near).Abs() > 48*time.Hour {
		if t = swapped; t.Sub(near).Abs() > 48*time.Hour {
			return Stamp{}, fmt.Errorf("%s %w", other, ErrAmbiguous)
		}
	}
	if s.Dated = date != ""; s.Dated {
		s.Time, s.Start, s.End = t, dateStart(before), dateEnd(text, m[3])
		return s, nil
	}
	if year.MatchString(before + " " + after) {
		s.Caveat = "the month is in a language that is not known, so the day may be wrong"
	}
	s.Time = t.AddDate(0, 0, int(near.Sub(t).Round(24*time.Hour)/(24*time.Hour)))
	return s, nil
}

// englishClock spells a match of timeOfDay, and its offset from UTC if it has one.
func englishClock(text string, m []int) (clock, offset string) {
	half := expand(timeOfDay, "$6", text, m)
	if word := halfOfDay.FindStringSubmatch(text[:m[2]]); word != nil {
		half = map[bool]string{true: "a", false: "p"}[word[1] != ""]
	}
	if hour, _ := strconv.Atoi(expand(timeOfDay, "$2", text, m)); hour > 12 { // as from date '+%T %p'
		half = ""
	}
	if offset = expand(timeOfDay, "$7$8", text, m); len(offset) == len("+530") {
		offset = offset[:1] + "0" + offset[1:]
	}
	return expand(timeOfDay, "$2:$3:0$4.${5}0 ", text, m) + half, offset
}

// read takes the day and the zone from near if the text has none.
func read(english string, near time.Time) (time.Time, error) {
	result, err := parser.Parse(strings.ToUpper(english), time.Date(near.Year(), near.Month(), near.Day(), 0, 0, 0, 0, time.UTC), near.Year())
	if err != nil || result.Aware {
		return result.Instant(), err
	}
	wall := result.Time
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), near.Location())
	// When summer time ends an hour comes twice, and the nearer is meant.
	for _, twin := range []time.Time{t.Add(-time.Hour), t.Add(time.Hour)} {
		if twin.Hour() == t.Hour() && twin.Sub(near).Abs() < t.Sub(near).Abs() {
			return twin, nil
		}
	}
	return t, nil
}
