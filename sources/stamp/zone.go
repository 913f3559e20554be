package stamp

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// zoneMinutes holds the abbreviations that mean one offset. Go's time.Parse
// would silently take any that the local zone does not use as UTC.
var zoneMinutes = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "MET": 60, "MEZ": 60, "WAT": 60,
	"CEST": 120, "MEST": 120, "MESZ": 120, "EET": 120, "SAST": 120, "CAT": 120, "EEST": 180, "MSK": 180, "IDT": 180, "EAT": 180,
	"PKT": 300, "WIB": 420, "HKT": 480, "SGT": 480, "AWST": 480, "JST": 540, "KST": 540, "ACST": 570,
	"AEST": 600, "ACDT": 630, "AEDT": 660, "NZST": 720, "NZDT": 780,
	"HST": -600, "AKST": -540, "AKDT": -480, "PST": -480, "PDT": -420, "MST": -420, "MDT": -360,
	"CDT": -300, "EST": -300, "EDT": -240, "AST": -240, "ADT": -180,
}

var abbreviationPattern = regexp.MustCompile(`^[A-Z]{2,4}T$`)

// namedZone finds an abbreviation after the time of day, if there is one.
func namedZone(before, after string, near time.Time) (zone *time.Location, caveat string) {
	for _, word := range token.FindAllString(after, 4) {
		name := strings.ToUpper(word)
		if name == "CST" && strings.Contains(before, "年") {
			return time.FixedZone(name, 8*60*60), ""
		}
		for _, season := range []time.Time{near, near.AddDate(0, 6, 0), near.Local(), near.Local().AddDate(0, 6, 0)} {
			if own, offset := season.Zone(); own == name {
				return time.FixedZone(name, offset), ""
			}
		}
		if minutes, ok := zoneMinutes[name]; ok {
			return time.FixedZone(name, minutes*60), ""
		}
		if abbreviationPattern.MatchString(word) && name != "SAT" && monthOf(strings.ToLower(name)) == 0 {
			return time.UTC, fmt.Sprintf("the zone %s is ambiguous; set TZ to a place that uses it", name)
		}
	}
	return nil, ""
}
