package main

import (
	"cmp"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/input"
	"stormtop/sources/page"
)

// stragglerWait is how far a fetch can lag behind later ones in a file, which lists them as they ended.
const stragglerWait = time.Minute

// A cut passes on the fetches in a window, those of the lead-in before it, and the earlier hints, which still hold.
type cut struct {
	*window
	leadIn time.Duration
	write  func(page.Fetch) error
	count  func(target string, at time.Time)

	held            []page.Fetch // hints and notes, until it is known where the cut begins
	first           time.Time    // of the samples that were written
	scraped, marked bool
}

func (c *cut) take(f page.Fetch) error {
	switch {
	case !c.to.IsZero() && f.Time.Sub(c.to) > stragglerWait:
		return errSpanEnded
	case !c.to.IsZero() && f.Time.After(c.to):
		return nil
	case c.first.IsZero() && f.Target == "":
		c.held = append(c.held, f)
		return nil
	case c.isEarly(f):
		return nil
	case c.first.IsZero():
		if err := c.begin(f.Time); err != nil {
			return err
		}
	}
	if !c.scraped && f.Target != "" && dialect.Read(f).Product != metrics.AccessLog { // an access log's past needs no mark
		if c.scraped, c.marked = true, f.Time.Before(c.from); c.marked {
			if err := c.write(input.CutMark(f.Time, c.from)); err != nil {
				return err
			}
		}
	}
	if !f.Time.Before(c.from) || c.scraped && !c.marked {
		c.count(f.Target, f.Time)
	}
	return c.write(f)
}

func (c *cut) isEarly(f page.Fetch) bool { return c.from.Sub(f.Time) > c.leadIn }

func (c *cut) begin(at time.Time) (err error) {
	c.first = at
	for _, f := range c.held {
		switch {
		case !c.isEarly(f):
		case f.Note == "":
			f.Time = at
		default:
			continue
		}
		err = cmp.Or(err, c.write(f))
	}
	return err
}
