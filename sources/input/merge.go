package input

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

const (
	// logPast is how much of an access log from before the scrapes still bears on their diagnosis.
	logPast   = 10 * time.Minute
	wrongZone = "if the times of either have no zone, set TZ to theirs"
)

// readMerged merges the input's files by time. Only those that overlap are open together.
func (in *Input) readMerged(emit func(page.Fetch) error) error {
	all, err := in.survey()
	defer func() {
		for _, m := range all {
			if m.stop != nil {
				m.stop()
			}
		}
	}()
	if err != nil {
		return err
	}
	waiting, err := assignRosters(slices.Clone(all))
	if err != nil {
		return err
	}
	// Outside the scrapes, a log would show their targets as silent and move the start of the timeline.
	scrapes, begun := 0, false
	var firstScrape time.Time
	for _, m := range waiting {
		if !m.isLog() {
			scrapes, firstScrape = scrapes+1, cmp.Or(firstScrape, m.start)
		}
	}
	if len(waiting) > 0 && !slices.ContainsFunc(waiting, func(m *member) bool { return m.form != accessLogForm }) {
		slices.MaxFunc(waiting, func(a, b *member) int { return cmp.Compare(a.size, b.size) }).alone = true
	}
	hasScrapes, hasLogs := scrapes > 0, scrapes < len(waiting)
	var open []*member
	var doubles doubles
	var ended *member // the latest engine's log that has
	for !hasScrapes || scrapes > 0 {
		var m *member
		if len(open) > 0 {
			m = slices.MinFunc(open, func(a, b *member) int { return a.head.Time.Compare(b.head.Time) })
		}
		switch {
		case len(waiting) > 0 && (m == nil || waiting[0].start.Before(m.head.Time)):
			m, waiting, open = waiting[0], waiting[1:], append(open, waiting[0])
			if m.form == engineLogForm && ended != nil && m.start.Sub(ended.last) < time.Minute {
				m.warn("it begins as " + displayName(ended.name) + " ends, and is taken for another engine's; if they are one log, join them with cat")
			}
			if m.next != nil {
				continue
			}
			m.next, m.stop = iter.Pull(m.fetches)
		case m == nil:
			return nil
		case m.form == accessLogForm && !begun && firstScrape.Sub(m.head.Time) > logPast:
		case m.form == accessLogForm && !begun: // it has no engine to show as silent, and tells what came before
			if err := emit(m.head); err != nil {
				return err
			}
		case m.isLog() && hasScrapes && !begun:
			m.warnOfOverhang("begins before", m.head.Time.Sub(m.start))
		case hasScrapes && hasLogs && doubles.drop(m):
		default:
			begun = begun || m.head.Target != ""
			if err := emit(m.head); err != nil {
				return err
			}
		}
		var more bool
		m.last = cmp.Or(m.head.Time, m.last)
		if m.head, more = m.next(); !more {
			m.next, m.stop = nil, nil // they hold the file's buffers
			open = slices.DeleteFunc(open, func(other *member) bool { return other == m })
			switch {
			case !m.isLog():
				scrapes--
			case hasScrapes && !begun:
				m.warn(fmt.Sprintf("it is not used: it ends %s before the scrapes begin; %s", firstScrape.Sub(m.last).Round(time.Second), wrongZone))
			case m.form == engineLogForm:
				ended = m
			}
		}
	}
	for _, m := range waiting {
		m.warn("it is not used: it begins after the scrapes end; " + wrongZone)
	}
	for _, m := range open {
		m.overhung = false
		for end, more := m.head.Time, true; more && !m.overhung; m.head, more = m.next() {
			m.warnOfOverhang("ends after", m.head.Time.Sub(end))
		}
	}
	return nil
}

// doubles keeps an engine's log from counting as a second engine beside its pages, which show more.
type doubles struct {
	scrapedAt time.Time // when an engine's page was last good
	warned    bool
}

func (d *doubles) drop(m *member) bool {
	if dialect.Read(m.head).Servers == nil {
		return false
	}
	if !m.isLog() {
		d.scrapedAt = m.head.Time
	}
	double := m.isLog() && m.head.Time.Sub(d.scrapedAt) <= time.Minute
	if double && !d.warned {
		d.warned = true
		m.warn("an engine's log is left out where there are its metrics; name it alone to read it all")
	}
	return double
}

// warnOfOverhang speaks once enough of a log is left out to hide an incident.
func (m *member) warnOfOverhang(how string, by time.Duration) {
	if by > time.Minute && !m.overhung {
		m.overhung = true
		m.warn(fmt.Sprintf("it %s the scrapes, and that part is left out; name it alone to read it all", how))
	}
}
