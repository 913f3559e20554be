package callers

import (
	"math"
	"slices"

	"stormtop/internal/stats"
	"stormtop/sources/accesslog"
)

// A resend has the caller, path and size of an earlier attempt, and starts soon
// after the moment at which that one was given up: when it ended badly, or, if
// the caller does not close, when it passed the timeout. Sizes also repeat by
// chance, so each rule has a control: the same match before that moment.
const (
	// backoff is the seconds within which the SDKs make their first four resends.
	backoff = 4.5
	// longestPause is the longest Retry-After that they obey.
	longestPause = 60
	// A rule is believed when its matches reach this many times its control, and
	// span this many sizes. A probe that repeats one request has one size.
	overControl, sizesToBelieve = 3, 10
	// gapStep is the seconds in a bucket of gaps between overlapping attempts.
	gapStep, shortestTimeout, longestTimeout = 0.5, 2, 600
)

type attempt struct {
	start, end float64 // Unix seconds
	before     int32   // tries of its call before it
	bad, used  bool
}

// recentAttempts holds attempts by their key. It forgets the older of two
// generations, when that has outlived any resend or the newer is full.
type recentAttempts struct {
	now, earlier map[uint64][]attempt
	since        float64
	longest      float64 // seconds that an attempt of the newer took
}

func (r *recentAttempts) of(key uint64) []attempt {
	if attempts, ok := r.now[key]; ok {
		return attempts
	}
	return r.earlier[key]
}

func (r *recentAttempts) add(key uint64, same []attempt, a attempt) {
	const mostKeys, mostOfOneKey = 20_000, 16
	if r.now == nil || len(r.now) >= mostKeys || a.end-r.since > min(r.longest, longestTimeout)+longestPause+backoff {
		*r = recentAttempts{now: map[uint64][]attempt{}, earlier: r.now, since: a.end}
	}
	r.longest = max(r.longest, a.end-a.start)
	r.now[key] = append(slices.Delete(same, 0, max(0, len(same)+1-mostOfOneKey)), a)
}

// A matcher finds one caller's resends where the log has no retry count.
type matcher struct {
	close rule
	drain rule // its gap is from a start: the timeout of a caller that does not close
	pause rule // its gap is from an end: the wait of a caller that backs off for long
}

type rule struct {
	gaps             map[int]float64
	gap              float64 // the commonest, in seconds
	matches, control float64
	sizes            []int64 // the latest distinct ones that matched
	believed         bool
}

// match returns how many tries came before the line, as far as a believed rule shows,
// and whether it could repeat an earlier line at all.
func (m *matcher) match(l *accesslog.Line, bad bool, recent *recentAttempts, key uint64) (before int, paired bool) {
	this := attempt{start: float64(l.Start.UnixMilli()) / 1e3, end: float64(l.End.UnixMilli()) / 1e3, bad: bad}
	slack := 0.05 // a proxy logs the close a moment after the caller made it
	if l.Coarse {
		slack = 1
	}
	same := recent.of(key)
	var first *attempt
	var by *rule
	chance := make([]*rule, 0, 3)
	for i := range same {
		a, r, givenUp, within := &same[i], &m.close, same[i].end, backoff
		if !a.bad {
			if gap := this.start - a.start; gap > shortestTimeout && gap < min(a.end-a.start+backoff, longestTimeout) {
				m.drain.countGap(gap)
			}
			// The control must fit between the attempt's start and its timeout.
			if r, givenUp, within = &m.drain, a.start+m.drain.gap, min(backoff, m.drain.gap); m.drain.gap == 0 || givenUp > a.end {
				continue
			}
		} else if gap := this.start - a.end; gap > backoff && !a.used {
			if gap < longestPause+backoff {
				m.pause.countGap(gap)
			}
			if r, givenUp, within = &m.pause, a.end+m.pause.gap, min(backoff, m.pause.gap-backoff); within < slack {
				continue
			}
		}
		switch after := this.start - givenUp + slack; {
		case after >= 0 && after <= within && !a.used && (first == nil || by == &m.pause && !by.believed):
			first, by = a, r
		case after < 0 && after >= -within:
			if !slices.Contains(chance, r) {
				chance = append(chance, r)
			}
		}
	}
	for _, r := range chance {
		if l.Retry <= 0 {
			r.control++
		}
	}
	if by == &m.pause && !by.believed { // over so long a span, most matches are chance
		by.count(l.Size)
		first = nil
	}
	if first != nil {
		first.used, this.before = true, first.before+1
		if l.Retry <= 0 && by.count(l.Size) {
			before = int(this.before)
		}
	}
	recent.add(key, same, this)
	return before, first != nil
}

func (r *rule) countGap(seconds float64) {
	if r.gaps == nil {
		r.gaps = map[int]float64{}
	}
	r.gaps[int(seconds/gapStep)]++
}

// settleGap starts the rule's evidence again if its gap has moved.
func (r *rule) settleGap() {
	commonest := -1
	for step, count := range r.gaps {
		if count > r.gaps[commonest] || count == r.gaps[commonest] && step < commonest {
			commonest = step
		}
	}
	if gap := float64(commonest) * gapStep; commonest >= 0 && math.Abs(gap-r.gap) > 1 {
		*r = rule{gaps: r.gaps, gap: gap}
	} else if commonest >= 0 {
		r.gap = min(r.gap, gap) // later resends back off longer
	}
}

func (r *rule) count(size int64) (believed bool) {
	if r.matches++; !slices.Contains(r.sizes, size) {
		r.sizes = append(r.sizes[max(0, len(r.sizes)+1-sizesToBelieve):], size)
	}
	return r.believed
}

// conclude returns the matches that have just come to be believed.
func (m *matcher) conclude() (resends float64) {
	for _, r := range [...]*rule{&m.close, &m.drain, &m.pause} {
		r.settleGap()
		proven := len(r.sizes) == sizesToBelieve && r.matches >= overControl*stats.Count(r.control).High
		if proven && !r.believed {
			resends += math.Floor(r.matches - r.control)
		}
		r.believed = proven || r.believed && r.matches > overControl*r.control/2
	}
	return resends
}

func (m *matcher) fade(keep float64) {
	for _, r := range [...]*rule{&m.close, &m.drain, &m.pause} {
		r.matches, r.control = r.matches*keep, r.control*keep
		for step := range r.gaps {
			if r.gaps[step] *= keep; r.gaps[step] < 0.5 {
				delete(r.gaps, step)
			}
		}
	}
}
