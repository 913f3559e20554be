package recording

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"io"

	"stormtop/internal/redact"
	"stormtop/sources/page"
)

const (
	maxSeriesTable = 32 << 20 // bytes, once inflated
	maxLabels      = 20 * page.MaxSeries
)

func packSeries(all []page.Series) []byte {
	var packed bytes.Buffer
	deflater, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid, and a Buffer cannot fail
	_, _ = deflater.Write(seriesTable(all))
	_ = deflater.Close()
	return packed.Bytes()
}

func unpackSeries(packed []byte) ([]page.Series, error) {
	inflated, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxSeriesTable))
	if err != nil || len(inflated) == maxSeriesTable {
		return nil, errMalformed
	}
	return parseSeriesTable(inflated)
}

// seriesTable lists a layout's series: first the distinct strings, then each
// series as their numbers. A number is written as its difference from the one
// in the same place of the series before, which makes histograms repeat exactly.
func seriesTable(all []page.Series) []byte {
	var words, rows []byte
	numbers := map[string]int{}
	var above []int
	add := func(place int, word string) {
		number, known := numbers[word]
		if !known {
			number, words = len(numbers), appendText(words, word)
			numbers[word] = number
		}
		if place == len(above) {
			above = append(above, 0)
		}
		rows, above[place] = binary.AppendVarint(rows, int64(number-above[place])), number
	}
	for _, s := range all {
		rows = binary.AppendUvarint(rows, uint64(len(s.Labels)))
		add(0, s.Name)
		for i, l := range s.Labels {
			add(1+2*i, l.Name)
			add(2+2*i, l.Value)
		}
	}
	return append(appendText(nil, words), rows...)
}

func parseSeriesTable(inflated []byte) (all []page.Series, err error) {
	table := fields{rest: inflated}
	var words []string
	for list := (fields{rest: table.bytes()}); len(list.rest) > 0 && len(words) < maxLabels; {
		words = append(words, list.text())
	}
	var above []int64
	word := func(place int) string {
		if place == len(above) {
			above = append(above, 0)
		}
		if above[place] += table.varint(); above[place] < 0 || above[place] >= int64(len(words)) {
			table = fields{broken: true}
			return ""
		}
		return words[above[place]]
	}
	for total := 0; len(table.rest) > 0; {
		count := table.count()
		if total += count; total > maxLabels || len(all) == page.MaxSeries {
			return nil, errMalformed
		}
		s := page.Series{Name: word(0), Labels: make([]page.Label, count)}
		for i := range s.Labels {
			s.Labels[i] = page.Label{Name: word(1 + 2*i), Value: word(2 + 2*i)}
		}
		all = append(all, s.RenameCaller(redact.Name)) // a file may hold names that were saved unchecked
	}
	if table.broken {
		return nil, errMalformed
	}
	return all, nil
}
