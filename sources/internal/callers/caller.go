package callers

import (
	"math"
	"net/http"

	"stormtop/sources/accesslog"
	"stormtop/sources/page"
)

// The numbers of one caller.
const (
	Attempts       = iota // that have ended, refused ones included
	Resends               // the part of Attempts that repeats an earlier one
	Refused               // the part of Attempts that the proxy answered by itself
	RefusedResends        // in both
	Answered              // the part of Attempts that the caller got an answer from
	GivenUp               // the part of Attempts that got none, and seemed the caller's last; it falls if a resend follows
	Seconds               // that those which were not refused took
	Timeout               // in seconds; zero if unknown
	Tries                 // the most that a call has lately made
	Evidence              // 0 if resends could not be seen, 1 if by the matcher, 2 if by the SDK's count
	Unnamed               // 1 if no switch would know the caller by its name
	Waiting               // requests that have had no byte of an answer yet; only sockets show them
	Uncounted             // 1 if the log would show a retry count, and its resends carry none
	Bytes                 // of the requests that were not refused
	Errors                // the part of Attempts that was let in, and ended in an error or at the timeout

	numbers
)

// Series names them. Recordings store these strings.
var Series = [numbers]string{
	page.CallerAttempts, "stormtop_caller_resends_total", page.CallerRefused,
	"stormtop_caller_refused_resends_total", "stormtop_caller_answered_total", "stormtop_caller_given_up_total",
	page.CallerSeconds,
	"stormtop_caller_timeout_seconds", "stormtop_caller_tries", "stormtop_caller_evidence", "stormtop_caller_unnamed",
	"stormtop_caller_waiting", "stormtop_caller_uncounted", page.CallerSize, "stormtop_caller_errors_total",
}

// A caller is the totals under one name, and its habits, which are fading sums.
type caller struct {
	key, name string
	unnamed   bool
	values    [numbers]float64

	weight, counted, matchable float64 // lines, and those with a retry count or with a size and a start
	bad, resent                float64 // lines that ended badly, and resends
	matched                    float64 // resends that only the matcher found
	guessed, paired            float64 // lines with a guessed count above 0, and those that could repeat another
	logsCount                  bool
	tries                      [16]float64 // lines, by how many tries came before
	givenUp                    [16]float64 // calls that were taken for given up after so many earlier tries
	toldTimeout                float64
	left, stay, staySquared    float64 // hang-ups, and the sums of their ages
	matcher
}

func (c *caller) add(l *accesslog.Line, recent *recentAttempts, key uint64) {
	took := 0.0
	if !l.Start.IsZero() {
		took = max(0, l.End.Sub(l.Start).Seconds())
	}
	bad := endedBadly(l)
	before := c.triesBefore(*l, bad, recent, key)
	before = min(before, len(c.tries)-1)
	c.weight++
	c.values[Attempts]++
	c.tries[before]++
	resend := float64(min(before, 1))
	c.values[Resends], c.resent = c.values[Resends]+resend, c.resent+resend
	if l.Timeout > 0 {
		c.toldTimeout = l.Timeout
	}
	if l.Status/100 == 2 && !l.Left && !l.Cut && !c.tooLate(took) {
		c.values[Answered]++
	} else if float64(before+1) >= c.values[Tries] || !bad && l.Status/100 != 2 {
		c.values[GivenUp]++
		c.givenUp[before]++
	}
	if before > 0 && c.givenUp[before-1] >= 1 { // that was not the last try after all
		c.values[GivenUp]--
		c.givenUp[before-1]--
	}
	if l.Left {
		c.left, c.stay, c.staySquared = c.left+1, c.stay+took, c.staySquared+took*took
	}
	if bad {
		c.bad++
	}
	if l.Refused {
		c.values[Refused]++
		c.values[RefusedResends] += resend
	} else {
		if timeout := c.values[Timeout]; l.Cut || !l.Left && l.Status >= http.StatusInternalServerError || l.Left && timeout > 0 && math.Abs(took-timeout) < timeout/10 {
			c.values[Errors]++
		}
		c.values[Seconds] += took
		c.values[Bytes] += float64(max(0, l.Size))
	}
}

// triesBefore goes by the SDK's count, or else by the matcher. A guessed count could be
// any small number, so it must first have agreed with the matcher.
func (c *caller) triesBefore(l accesslog.Line, bad bool, recent *recentAttempts, key uint64) int {
	guess := l.Guessed && l.Retry > 0
	if guess && (c.paired < linesToJoin || c.paired < 2*(c.guessed-c.paired)) {
		l.Retry = -1
	}
	if c.logsCount = l.HasRetry; l.Retry >= 0 {
		c.counted++
	}
	if l.Size <= 0 || l.Start.IsZero() || l.Refused {
		return max(0, l.Retry)
	}
	c.matchable++
	// An application may retry around its SDK, whose count then starts again.
	matched, paired := c.match(&l, bad, recent, key)
	if guess {
		if c.guessed++; paired {
			c.paired++
		}
	}
	c.matched += float64(min(1, matched))
	return max(l.Retry, matched)
}

// endedBadly reports whether an SDK would try again.
func endedBadly(l *accesslog.Line) bool {
	switch l.Status {
	case 0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return l.Left || l.Cut || l.Status >= http.StatusInternalServerError
}

// tooLate is for a caller that resends without closing. For any other, a long
// answer may be a stream, whose timeout is for each read.
func (c *caller) tooLate(took float64) bool {
	return c.resent > 2*c.bad+linesToJoin && c.values[Timeout] > 0 && took > c.values[Timeout]
}

// conclude sets the numbers that are not totals.
func (c *caller) conclude() {
	c.values[Resends] += c.matcher.conclude()

	// Hang-ups at one age are timeouts. Users who press stop leave at all ages.
	mean := c.stay / c.left
	switch spread := math.Sqrt(max(0, c.staySquared/c.left-mean*mean)); {
	case c.toldTimeout > 0:
		c.values[Timeout] = c.toldTimeout
	case c.drain.believed:
		c.values[Timeout] = c.drain.gap
	case c.left > linesToJoin && spread < mean/10:
		c.values[Timeout] = mean
	}

	// A rare long chain is chance.
	c.values[Tries] = 1
	for before, lines := range c.tries {
		if before > 0 && lines > max(linesToJoin-0.5, min(c.tries[before-1], max(c.bad, c.resent))/4) && c.values[Tries] == float64(before) {
			c.values[Tries]++
		}
	}

	c.values[Evidence], c.values[Unnamed], c.values[Uncounted] = 0, 0, 0
	// A gateway's own SDK says 0 on every try, whatever its callers repeat.
	if c.logsCount && c.matched > max(linesToJoin, c.resent-c.matched) {
		c.values[Uncounted] = 1
	}
	switch {
	case c.counted > c.weight/2 && c.values[Uncounted] == 0:
		c.values[Evidence] = 2
	case c.close.believed || c.drain.believed || c.pause.believed || c.matchable > c.weight/2 && c.close.control < c.matchable/10:
		c.values[Evidence] = 1
	}
	if c.unnamed {
		c.values[Unnamed] = 1
	}
}

func (c *caller) fade(keep float64) {
	for _, sum := range [...]*float64{&c.weight, &c.counted, &c.matchable, &c.bad, &c.resent, &c.matched, &c.guessed, &c.paired, &c.left, &c.stay, &c.staySquared} {
		*sum *= keep
	}
	for i := range c.tries {
		c.tries[i] *= keep
		c.givenUp[i] *= keep
	}
	c.matcher.fade(keep)
}
