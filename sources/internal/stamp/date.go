package stamp

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	yearFirstPattern = regexp.MustCompile(`(?:^|\D)(20\d\d)(?:[-/_.年년] *(\d\d?) ?[-/_.月월] *(\d\d?)|(\d\d)(\d\d))(?:\D|$)`)
	yearLastPattern  = regexp.MustCompile(`(?:^|[^\d.])(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(20\d\d|\d\d)(?:[^\d.]|$)`)
	yearPattern      = regexp.MustCompile(`\b20\d\d\b`)
	tokenPattern     = regexp.MustCompile(`\pL+|\d+`)
	dateHeadPattern  = regexp.MustCompile(`(?i)(?:^|\PL)((?:mon|tue|wed|thu|fri|sat|sun)[ _,]|20\d\d[-/_.]?\d\d)`)
	dateTailPattern  = regexp.MustCompile(`^(?:[ _][A-Z]{3,4})?(?:[ _]20\d\d)?`)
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

var months = func() map[string]int {
	byName := map[string]int{}
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			byName[name] = i + 1
		}
	}
	return byName
}()

// findDate sets the year, month and day from text that holds no time of day.
func (c *civil) findDate(text string, near time.Time) (found bool, err error) {
	if m := yearFirstPattern.FindStringSubmatch(text); m != nil {
		c.year, c.month, c.day = number(m[1]), number(m[2]+m[4]), number(m[3]+m[5])
		return true, nil
	}
	if m := yearLastPattern.FindStringSubmatch(text); m != nil {
		c.year, c.day, c.month = 2000+number(m[4])%100, number(m[1]), number(m[3])
		if m[2] == "." {
			return true, nil
		}
		return true, c.settleOrder(m[1]+m[2]+m[3]+m[2]+m[4], near)
	}
	return c.findNamedMonth(text, near), nil
}

// settleOrder decides between day/month and month/day, which only an impossible
// month or a file saved on that very day can do.
func (c *civil) settleOrder(written string, near time.Time) error {
	isNear := func(month, day int) bool {
		return time.Date(c.year, time.Month(month), day, 12, 0, 0, 0, time.UTC).Sub(near).Abs() < 48*time.Hour
	}
	switch {
	case c.day > 12 || c.day == c.month || isNear(c.month, c.day) && c.month <= 12:
	case c.month > 12 || isNear(c.day, c.month):
		c.day, c.month = c.month, c.day
	default:
		return fmt.Errorf("%s %w", written, ErrAmbiguous)
	}
	return nil
}

// findNamedMonth takes the last month, since "mar" is also Tuesday in French,
// Spanish and Italian, and the day that stands beside it.
func (c *civil) findNamedMonth(text string, near time.Time) bool {
	var tokens []string
	at := -1
	for _, token := range tokenPattern.FindAllString(strings.ToLower(text), -1) {
		switch token {
		case "st", "nd", "rd", "th", "of", "de":
			continue
		}
		if months[token] > 0 {
			at = len(tokens)
		}
		tokens = append(tokens, token)
	}
	if at < 0 {
		return false
	}
	for _, i := range []int{at - 1, at + 1} { // the later wins, as a counter may come first: "7: Dec 25"
		if i >= 0 && i < len(tokens) && len(tokens[i]) <= 2 && number(tokens[i]) > 0 {
			c.month, c.day = months[tokens[at]], number(tokens[i])
		}
	}
	if c.year = number(yearPattern.FindString(strings.ReplaceAll(text, "_", " "))); c.year == 0 {
		if c.year = near.Year(); c.month > int(near.Month())+1 {
			c.year-- // December's log, read in January
		} else if c.month == 1 && near.Month() == time.December && near.Day() == 31 {
			c.year++
		}
	}
	return c.day != 0
}

// dateStart and dateEnd find the edges of a date in a file's name, so that the
// rest can name the target.
func dateStart(before string) int {
	if m := dateHeadPattern.FindStringSubmatchIndex(before); m != nil {
		return m[2]
	}
	return 0
}

func dateEnd(text string, clockEnd int) int {
	return clockEnd + len(dateTailPattern.FindString(text[clockEnd:]))
}
