package recording

import (
	"bytes"
	"encoding/binary"
	"slices"

	"stormtop/sources/internal/delta"
	"stormtop/sources/page"
)

// A few series that a large page has gained are recorded beside its layout
// instead of in a new one. A smaller page's layout is cheap, and declaring it
// again keeps the new series visible to the first release's reader too.
const (
	largeLayout     = 2000 // series
	mostAddedInEach = 10   // one in so many
)

// An addition is the series that a page has beyond its target's declared layout.
type addition struct {
	layout *page.Layout // with them
	places []int        // in that layout, ascending
	header []byte       // the places and the series, as they are recorded
}

// findAddition returns nil unless whole is a large declared layout and a few more series.
func findAddition(declared, whole *page.Layout) *addition {
	old, extra := declared.Series, len(whole.Series)-len(declared.Series)
	if len(old) < largeLayout || extra <= 0 || extra > len(old)/mostAddedInEach {
		return nil
	}
	a := &addition{layout: whole, header: binary.AppendUvarint(nil, uint64(extra))}
	var added []page.Series
	for i, s := range whole.Series {
		if len(old) > 0 && page.SameSeries(s, old[0]) {
			old = old[1:]
			continue
		}
		a.places, added = append(a.places, i), append(added, s)
		a.header = binary.AppendUvarint(a.header, uint64(i))
	}
	if len(old) > 0 {
		return nil
	}
	a.header = appendText(a.header, packSeries(added))
	return a
}

// readAddition takes a header off the record. It returns last if that has the same.
func readAddition(record *fields, declared *page.Layout, last *addition) (*addition, error) {
	whole := record.rest
	a := &addition{places: make([]int, record.count())}
	for i := range a.places {
		place := record.uvarint()
		if place > uint64(len(declared.Series)+i) || i > 0 && int(place) <= a.places[i-1] {
			return nil, errMalformed
		}
		a.places[i] = int(place)
	}
	table := record.bytes()
	a.header = bytes.Clone(whole[:len(whole)-len(record.rest)])
	if last != nil && bytes.Equal(a.header, last.header) {
		return last, nil
	}
	added, err := unpackSeries(table)
	if err != nil || len(added) != len(a.places) {
		return nil, errMalformed
	}
	a.layout = page.NewLayout(interleave(declared.Series, added, a.places))
	return a, nil
}

// split appends the addition's record, and returns the values of the declared series.
func (a *addition) split(record []byte, values []float64) (_ []byte, declared []float64) {
	added, from := make([]float64, len(a.places)), 0
	declared = make([]float64, 0, len(values)-len(added))
	for i, place := range a.places {
		added[i], declared, from = values[place], append(declared, values[from:place]...), place+1
	}
	return delta.Append(append(record, a.header...), make([]float64, len(added)), added), append(declared, values[from:]...)
}

// interleave puts each added item at its place among the others.
func interleave[T any](others, added []T, places []int) []T {
	all := make([]T, 0, len(others)+len(added))
	for i, place := range places {
		all = append(append(all, others[len(all)-i:place-i]...), added[i])
	}
	return slices.Clip(append(all, others[len(all)-len(added):]...))
}
