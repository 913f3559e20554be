package stamp

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	yearFirst = regexp.MustCompile(`(?:^|\D)(20\d\d)(?:[-/_.年년] *(\d\d?) ?[-/_.月월] *(\d\d?)|(\d\d)(\d\d))(?:\D|$)`)
	yearLast  = regexp.MustCompile(`(?:^|[^\d.])(\d\d?)(?:[-/]|(\.)) ?(\d\d?)[-/.] ?(?:20)?(\d\d)(?:[^\d.]|$)`)
	year      = regexp.MustCompile(`(?:\b|_)(20\d\d)(?:\b|_)`)
	token     = regexp.MustCompile(`\pL+|\d+`)
	dateHead  = regexp.MustCompile(`(?i)(?:^|\PL)((?:mon|tue|wed|thu|fri|sat|sun)[ _,]|20\d\d[-/_.]?\d\d)`)
	dateTail  = regexp.MustCompile(`^(?:[ _][A-Z]{3,4})?(?:[ _]20\d\d)?`)
)

// monthNames are as the C library writes them in English, German, French,
// Spanish, Italian, Portuguese, Dutch, the Nordic languages, Polish and Russian.
var monthNames = [12]string{
	"jan january januar jän janv janvier ene enero gen sty янв",
	"feb february februar févr février febrero fev lut фев",
	"mar march mär märz mrz mars marzo mrt мар",
	"apr april avr avril abr abril kwi апр",
	"may mai mayo mag mei maj мая май",
	"jun june juni juin junio giu cze июн",
	"jul july juli juil juillet julio lug lip июл",
	"aug august août ago agosto sie авг",
	"sep sept september septembre septiembre set wrz сен",
	"oct october okt oktober octobre octubre ott out paź окт",
	"nov november novembre noviembre lis ноя",
	"dec december dez dezember déc décembre dic diciembre des gru дек",
}

// monthOf is zero for a word that names none.
func monthOf(word string) time.Month {
	return time.Month(1 + slices.IndexFunc(monthNames[:], func(names string) bool { return strings.Contains(" "+names+" ", " "+word+" ") }))
}

// findDate spells the date in text that holds no time of day, if it has one.
// Where the day or the month may come first, it gives both readings.
func findDate(text string, near time.Time) (date, other string) {
	if m := yearFirst.FindStringSubmatchIndex(text); m != nil {
		return expand(yearFirst, "$1-$2$4-$3$5", text, m), ""
	}
	if m := yearLast.FindStringSubmatchIndex(text); m != nil {
		if expand(yearLast, "$2", text, m) == "" { // with dots, the day is always first
			other = expand(yearLast, "$1/$3/20$4", text, m)
		}
		return expand(yearLast, "$3/$1/20$4", text, m), other
	}
	return findNamedMonth(text, near), ""
}

// findNamedMonth takes the last month, since "mar" is also Tuesday in French,
// Spanish and Italian, and the day that stands beside it.
func findNamedMonth(text string, near time.Time) string {
	words := slices.DeleteFunc(token.FindAllString(strings.ToLower(text), -1), func(word string) bool {
		return slices.Contains([]string{"st", "nd", "rd", "th", "of", "de"}, word)
	})
	for at, word := range slices.Backward(words) {
		month := monthOf(word)
		if month == 0 {
			continue
		}
		in := near.Year()
		switch m := year.FindStringSubmatch(text); {
		case m != nil:
			in, _ = strconv.Atoi(m[1])
		case month > near.Month()+1:
			in-- // December's log, read in January
		case month == time.January && near.AddDate(0, 0, 1).Year() > in:
			in++
		}
		for _, i := range []int{at + 1, at - 1} { // in this order, as a counter may come first: "7: Dec 25"
			if i < 0 || i == len(words) || len(words[i]) > 2 {
				continue
			}
			if day, _ := strconv.Atoi(words[i]); day > 0 {
				return fmt.Sprintf("%d %s %d", in, month, day)
			}
		}
		break
	}
	return ""
}

// dateStart and dateEnd find the edges of a date in a file's name, so that the
// rest can name the target.
func dateStart(before string) int {
	if m := dateHead.FindStringSubmatchIndex(before); m != nil {
		return m[2]
	}
	return 0
}

func dateEnd(text string, clockEnd int) int {
	return clockEnd + len(dateTail.FindString(text[clockEnd:]))
}
