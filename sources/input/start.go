package input

import (
	"cmp"
	"strings"
	"time"

	"stormtop/sources/internal/callers"
	"stormtop/sources/page"
)

// cutMark starts the note with which a cut begins, and is followed by a time. A note is what format 1 has room for.
const cutMark = "Earlier samples are only a lead-in; this cut begins at "

// CutMark is the fetch which says, ahead of a lead-in, where the cut itself begins.
func CutMark(at, start time.Time) page.Fetch {
	return page.Fetch{Time: at, Note: cutMark + start.UTC().Format(time.RFC3339Nano)}
}

// LongestLogPast is the most of an access log that is read from before the first scrape.
// Limit: --history of an access log. The older part is not read.
const LongestLogPast = time.Hour

// Start is where the timeline begins, and what offsets count from: a cut's own start, or else
// the first scrape. It is known once [Input.Fetches] has yielded anything.
func (in *Input) Start() time.Time { return in.start }

// findingStart holds fetches back until the start is known. An access log that comes first
// only informs the diagnosis, unless no scrape follows it.
func (in *Input) findingStart(read func(emit func(page.Fetch) error) error, emit func(page.Fetch) error) error {
	var held []page.Fetch
	var marked, firstLine time.Time
	in.start = time.Time{}
	begin := func(at time.Time) (err error) {
		if in.start = at; marked.After(at) {
			in.start = marked
		}
		for ; err == nil && len(held) > 0; held = held[1:] {
			err = emit(held[0])
		}
		return err
	}
	err := read(func(f page.Fetch) error {
		if text, isMark := strings.CutPrefix(f.Note, cutMark); isMark {
			marked, _ = time.Parse(time.RFC3339, text)
			return nil
		}
		if !in.start.IsZero() {
			return emit(f)
		}
		switch held = append(held, f); {
		case f.Target == "":
		case !callers.Made(f):
			return begin(f.Time)
		case firstLine.IsZero():
			firstLine = f.Time
		case f.Time.Sub(firstLine) > LongestLogPast+time.Minute:
			return begin(firstLine)
		}
		return nil
	})
	if in.start.IsZero() && !firstLine.IsZero() {
		return cmp.Or(begin(firstLine), err)
	}
	return err
}
