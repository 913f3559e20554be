package enginelog

import (
	"bytes"
	"hash/maphash"
	"time"

	"stormtop/internal/tuning"
)

// timeouts tells them from other aborts. Users who press stop leave at all ages, and a client that is killed
// ends its calls at once. A timeout ends calls at one age, again and again.
type timeouts struct {
	arrived, earlier map[uint64]time.Time // by request; the older of two generations is forgotten

	age          time.Duration // of the latest aborts in a row
	first        time.Time
	run, counted float64 // their number, and those of them that have been returned
}

var seed = maphash.MakeSeed()

func idOf(message []byte) uint64 {
	_, rest := nextWord(message)
	_, rest = nextWord(rest)
	id, _ := nextWord(rest)
	return maphash.Bytes(seed, bytes.TrimRight(id, ".:"))
}

func (t *timeouts) arrive(message []byte, at time.Time) {
	const generation = 10_000
	if t.arrived == nil || len(t.arrived) == generation {
		t.arrived, t.earlier = map[uint64]time.Time{}, t.arrived
	}
	t.arrived[idOf(message)] = at
}

// abort returns how many aborts it shows to have been timeouts.
func (t *timeouts) abort(message []byte, at time.Time) (count float64) {
	id := idOf(message)
	arrived := latest(t.arrived[id], t.earlier[id])
	age := at.Sub(arrived)
	if (age - t.age).Abs() > time.Second { // times are in whole seconds
		t.age, t.first, t.run, t.counted = age, at, 0, 0
	}
	if t.run++; arrived.IsZero() || age < period || arrived.Before(t.first.Add(-time.Second)) || t.run < tuning.Strays {
		return 0
	}
	count, t.counted = t.run-t.counted, t.run
	return count
}
