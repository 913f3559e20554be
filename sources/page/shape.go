package page

import (
	"hash/maphash"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"weak"

	"golang.org/x/sync/singleflight"
)

// A shape is all of a page but its values. It never changes, so the replicas
// of a model, whose pages list the same series, share one.
type shape struct {
	keys   []string // each sample line, up to its value
	hashes []uint64 // of each key's series, with all its labels
	merge  Merge
	layout *Layout

	callersAt    []int // the keys that count something for a gateway's caller, ascending
	callers      []callerSample
	namesCallers bool // which a page that was saved does not
}

var (
	shapes   sync.Map // a weak pointer to each that is in use, by a hash of its keys
	deriving singleflight.Group
)

// next returns the shape of a page with those keys. Only those that s lacks are parsed.
func (s *shape) next(keys [][]byte) (*shape, error) {
	var hash maphash.Hash
	hash.SetSeed(SeriesSeed)
	for _, key := range keys {
		_, _ = hash.Write(key) // it cannot fail
	}
	id := hash.Sum64()
	// Replicas change together, and would all parse the same keys at once.
	found, err, _ := deriving.Do(strconv.FormatUint(id, 36), func() (any, error) {
		if entry, ok := shapes.Load(id); ok {
			if known := entry.(weak.Pointer[shape]).Value(); known != nil {
				return known, nil
			}
		}
		made, err := s.derive(keys)
		if err == nil {
			entry := weak.Make(made)
			shapes.Store(id, entry)
			runtime.AddCleanup(made, func(id uint64) { shapes.CompareAndDelete(id, entry) }, id)
		}
		return made, err
	})
	if shared := found.(*shape); err != nil || slices.EqualFunc(shared.keys, keys, func(a string, b []byte) bool { return a == string(b) }) {
		return shared, err
	}
	return s.derive(keys) // another page has the same hash
}

func (s *shape) derive(keys [][]byte) (*shape, error) {
	places := make(map[string]int, len(s.keys))
	for i, key := range s.keys {
		if s.merge.into[i] >= 0 {
			places[key] = i
		}
	}
	made := &shape{keys: make([]string, len(keys)), hashes: make([]uint64, len(keys))}
	kept := make([]Series, len(keys))
	var fresh []int
	callers := map[int]callerSample{}
	for i, key := range keys {
		if at, known := places[string(key)]; known {
			made.keys[i], made.hashes[i], kept[i] = s.keys[at], s.hashes[at], s.layout.Series[s.merge.into[at]]
			if n, counts := slices.BinarySearch(s.callersAt, at); counts {
				callers[i] = s.callers[n]
			}
		} else {
			made.keys[i], fresh = string(key), append(fresh, i)
		}
	}
	for chunk := range slices.Chunk(fresh, 512) { // expfmt's result is many times the size of its input
		parsed, err := parseKeys(made.keys, chunk)
		if err != nil {
			return nil, err
		}
		for n, i := range chunk {
			made.hashes[i], kept[i] = parsed[n].Hash(), WithoutPersonalLabels(parsed[n])
			if sample, counts := callerOf(parsed[n]); counts {
				callers[i] = sample
			}
		}
	}
	merger := NewMerger(len(keys))
	for i := range kept {
		merger.Add(made.hashes[i], kept[i])
		if sample, counts := callers[i]; counts && merger.Merge.into[i] >= 0 {
			made.callersAt, made.callers = append(made.callersAt, i), append(made.callers, sample)
		}
	}
	made.namesCallers = slices.ContainsFunc(made.callers, func(c callerSample) bool { return c.who.name != "" })
	made.merge, made.layout = merger.Merge, NewLayout(merger.Series)
	return made, nil
}
