package history

import "time"

// A closeUp is the tracks of a short stretch, read back from the archive. In a
// long file it stands in for the fine buckets that later ones have displaced.
type closeUp struct {
	from, to time.Time
	tracks   map[Subject]*track
}

// These bound a close-up's memory, and the time to read it.
const closeUpSamples, closeUpSubjects = 600, 16

// trackFor returns the most detailed track of a subject over a span, or nil.
func (h *History) trackFor(subject Subject, end time.Time, span time.Duration) *track {
	t, from := h.tracks[subject], end.Add(-span)
	if t == nil || !h.archive.whole || !t.tiers[0].lost(from.UnixNano()) ||
		span > closeUpSamples*h.latest.Interval || len(h.tracks) > closeUpSubjects {
		return t
	}
	if from.Before(h.closeUp.from) || end.After(h.closeUp.to) {
		// It reaches ahead, since the next frame is most likely a little later.
		if h.readCloseUp(from, end.Add(span/2)) != nil {
			return t // the player reports an archive that cannot be read
		}
	}
	return h.closeUp.tracks[subject]
}

func (h *History) readCloseUp(from, to time.Time) error {
	c := closeUp{from: from, tracks: map[Subject]*track{}}
	first, err := h.Find(from)
	if err != nil {
		return err
	}
	for n := first; n <= h.Last() && c.to.Before(to); n++ {
		s, err := h.At(n)
		if err != nil {
			return err
		}
		addToTracks(c.tracks, s, h.maxDepth)
		c.to = s.Time
	}
	h.closeUp = c
	return nil
}
