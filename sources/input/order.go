package input

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"stormtop/sources/page"
)

const (
	// A file lists fetches as they ended, so one can lag this far behind other targets'.
	longestLag = time.Minute
	// A target that is silent for this long is taken for a new one.
	targetMemory = 10 * time.Minute
)

// A timeKeeper makes one file's time run forward, since a diagnosis cannot go back.
//
// A fetch that is out of step waits for its target's next. If that one is in
// step with the one before, the time was wrong and the fetch is dropped.
// Otherwise the clock has stepped. A step forward is a gap; a step back is
// undone, by moving all later times so that they follow on.
type timeKeeper struct {
	emit func(page.Fetch) error
	warn func(string)

	targets        map[string]pace
	latest, pruned time.Time
	interval       time.Duration // the latest of any target
	shift          time.Duration
	waiting        []page.Fetch
}

// A pace is when a target was last fetched, and how long that was after the time before.
type pace struct {
	last     time.Time
	interval time.Duration
}

// inTimeOrder passes on the fetches that read gives.
func inTimeOrder(read func(emit func(page.Fetch) error) error, emit func(page.Fetch) error, warn func(string)) error {
	k := timeKeeper{emit: emit, warn: warn, targets: map[string]pace{}, interval: time.Second}
	err := read(func(f page.Fetch) error {
		k.waiting = append(k.waiting, f)
		return k.release(2 * (len(k.targets) + 1))
	})
	if err != nil {
		return err
	}
	return k.release(0)
}

// release leaves at most patience fetches waiting.
func (k *timeKeeper) release(patience int) error {
	for len(k.waiting) > 0 {
		f := k.waiting[0]
		f.Time = f.Time.Add(k.shift)
		keep := true
		if f.Target != "" && k.outOfStep(f) {
			var next time.Time
			if i := slices.IndexFunc(k.waiting[1:], func(later page.Fetch) bool { return later.Target == f.Target }); i >= 0 {
				next = k.waiting[1+i].Time.Add(k.shift)
			} else if len(k.waiting) <= patience {
				return nil
			}
			keep = k.settle(&f, next)
		}
		k.waiting = slices.Delete(k.waiting, 0, 1)
		if !keep {
			continue
		}
		k.note(f)
		if err := k.emit(f); err != nil {
			return err
		}
	}
	return nil
}

// earliest is the first time that would be in order for a target.
func (k *timeKeeper) earliest(target string) time.Time {
	if p, known := k.targets[target]; known {
		return p.last
	}
	return k.latest.Add(-longestLag)
}

func (k *timeKeeper) outOfStep(f page.Fetch) bool {
	p, known := k.targets[f.Target]
	return f.Time.Before(k.earliest(f.Target)) || known && f.Time.Sub(p.last) > 2*p.interval+time.Second
}

// settle reports whether to keep a fetch that is out of step. next is zero if its target has no more.
func (k *timeKeeper) settle(f *page.Fetch, next time.Time) (keep bool) {
	earliest, written := k.earliest(f.Target), f.Time.Add(-k.shift).UTC().Format(time.RFC3339)
	early, resumes := f.Time.Before(earliest), !next.Before(earliest)
	switch {
	case early && (resumes || next.IsZero()), resumes && next.Before(f.Time):
		k.warn("skipped a sample dated " + written + ", which is out of order")
		return false
	case early:
		due := k.latest.Add(k.interval)
		if p, known := k.targets[f.Target]; known && k.latest.Sub(p.last) <= p.interval {
			due = p.last.Add(k.interval)
		}
		k.shift += due.Sub(f.Time)
		f.Time = due
		k.warn(fmt.Sprintf("the clock goes back in time, to %s, so times from there on are shown %s later; "+
			"to merge several logs, name them all", written, k.shift.Round(time.Second)))
	}
	return true
}

func (k *timeKeeper) note(f page.Fetch) {
	if f.Target == "" {
		return
	}
	p, known := k.targets[f.Target]
	if known && f.Time.After(p.last) {
		p.interval = f.Time.Sub(p.last)
		k.interval = p.interval
	}
	p.last = f.Time
	k.targets[f.Target] = p
	if f.Time.After(k.latest) {
		k.latest = f.Time
	}
	if k.latest.Sub(k.pruned) > targetMemory {
		maps.DeleteFunc(k.targets, func(_ string, p pace) bool { return p.last.Before(k.pruned) })
		k.pruned = k.latest
	}
}
