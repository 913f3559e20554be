// Package history remembers a run of snapshots in bounded memory, in three
// forms: whole snapshots to go back to, min/max tiers to chart, and events.
package history

import (
	"maps"
	"slices"
	"time"

	"stormtop/recipes"
)

// A History is the past of one live session or one file. It is not safe for concurrent use.
type History struct {
	archive archive
	journal journal
	latest  *recipes.Snapshot
	closeUp closeUp

	tracks     map[Subject]*track
	trackBytes int // what all tracks may weigh
	maxDepth   int // the most buckets in one tier
}

// What a live history keeps of whole snapshots: a base, and more for each
// source, since a fleet's snapshots are large. Those of a large fleet go to a temporary file.
const (
	// Limit: the screens that a live dashboard can go back to, about half an hour of one node. The oldest go.
	liveBytes          = 1 << 20
	liveBytesPerSource = 96 << 10
	maxLiveBytes       = 6 << 20 // in memory
	fleetSources       = (maxLiveBytes - liveBytes) / liveBytesPerSource
)

// Live returns a History that forgets its oldest snapshots. Its charts reach
// back a week, more coarsely with age.
func Live() *History {
	return &History{tracks: map[Subject]*track{}, trackBytes: 6 << 20, maxDepth: 720, journal: journal{limit: 1000}}
}

// Spooled returns a History that keeps every snapshot, in temporary files.
func Spooled() *History {
	return &History{
		archive: archive{whole: true}, journal: journal{limit: 50_000},
		tracks: map[Subject]*track{}, trackBytes: 56 << 20, maxDepth: 1 << 17,
	}
}

// Add takes the next snapshot.
func (h *History) Add(s *recipes.Snapshot) error {
	if err := h.archive.add(s); err != nil {
		return err
	}
	if !h.archive.whole {
		h.archive.trim(liveBytes + liveBytesPerSource*len(s.Sources))
	}
	h.latest = s
	h.journal.add(h.Last(), s)
	h.forgetTracks(addToTracks(h.tracks, s, h.depth()))
	return nil
}

// Precede takes a snapshot from before the first, which only the charts show.
func (h *History) Precede(s *recipes.Snapshot) { h.forgetTracks(addToTracks(h.tracks, s, h.depth())) }

// addToTracks returns how many subjects the snapshot has.
func addToTracks(tracks map[Subject]*track, s *recipes.Snapshot, depth int) (present int) {
	eachSubject(s, func(subject Subject, values []float64) {
		t := tracks[subject]
		if t == nil {
			t = &track{places: make([]uint8, len(values))}
			tracks[subject] = t
		}
		t.add(s.Time, s.Interval, values, depth)
		present++
	})
	return present
}

// forgetTracks drops those gone longest, since pods come and go under new names.
func (h *History) forgetTracks(present int) {
	if spare := max(present, 32); len(h.tracks) > present+spare {
		byAge := slices.SortedFunc(maps.Keys(h.tracks), func(a, b Subject) int { return h.tracks[a].latest.Compare(h.tracks[b].latest) })
		for _, subject := range byAge[:len(byAge)-present-spare/2] {
			delete(h.tracks, subject)
		}
	}
}

// depth is how many buckets a tier may hold, for all tracks to stay within their weight.
// Coarse tiers that have not filled leave their share to the fine ones.
func (h *History) depth() int {
	const bucketOverhead, rangeBytes, minDepth = 48, 8, 12
	var weight, deepest int
	for _, t := range h.tracks {
		for i := range t.tiers {
			weight += len(t.tiers[i].buckets) * (bucketOverhead + rangeBytes*int(t.columns))
			deepest = max(deepest, len(t.tiers[i].buckets))
		}
	}
	if weight <= h.trackBytes {
		return h.maxDepth
	}
	return max(minDepth, deepest-1)
}

// Latest returns the newest snapshot, or nil if there is none.
func (h *History) Latest() *recipes.Snapshot { return h.latest }

// First and Last are the numbers of the oldest and newest snapshots that are
// held. They, and the methods up to Find, need at least one snapshot.
func (h *History) First() int { return h.archive.blocks[0].first }

// Last is described with First.
func (h *History) Last() int { return h.archive.count - 1 }

// Start is the time of the oldest snapshot that is held.
func (h *History) Start() time.Time { return h.archive.blocks[0].time }

// At returns the snapshot with a number from First to Last.
func (h *History) At(n int) (*recipes.Snapshot, error) {
	if n == h.Last() {
		return h.latest, nil
	}
	return h.archive.at(n)
}

// Find returns the number of the last snapshot at or before t, or else First.
func (h *History) Find(t time.Time) (int, error) { return h.archive.find(t) }

// Trace returns one column of a subject over the span that ends at end, in n
// equal slots. It uses no sample later than end.
func (h *History) Trace(subject Subject, column int, end time.Time, span time.Duration, n int) []Range {
	slots := slices.Repeat([]Range{unknown}, max(n, 0))
	if t := h.trackFor(subject, end, span); t != nil && n > 0 {
		t.trace(column, end, span, slots)
	}
	return slots
}

// Events returns the events, oldest first. The caller must not change them.
func (h *History) Events() []*Event { return h.journal.events }

// Turns returns the changes of verdict, oldest first.
func (h *History) Turns() []Turn { return h.journal.turns }
