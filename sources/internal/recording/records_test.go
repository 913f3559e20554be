package recording

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"stormtop/sources/page"
)

func TestUnknownRecordsAreSkipped(t *testing.T) {
	var recording bytes.Buffer
	e := Encoder{out: &recording}
	noon := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	note := page.Fetch{Time: noon.Add(2 * time.Second), Note: "kept"}
	err := e.Encode(page.Fetch{Time: noon})
	e.add(99, append(e.stamp(page.Fetch{Time: noon.Add(time.Second)}), "from a later release"...))
	if err := errors.Join(err, e.Encode(note), e.Flush()); err != nil {
		t.Fatal(err)
	}
	var got []page.Fetch
	err = Read(bufio.NewReader(&recording), func(f page.Fetch) error { got = append(got, f); return nil }, func(warning string) { t.Error(warning) })
	if err != nil || len(got) != 1 || got[0].Note != note.Note || !got[0].Time.Equal(note.Time) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func FuzzSeriesTable(f *testing.F) {
	f.Add(seriesTable([]page.Series{{Name: "a"}, {Name: "b_bucket", Labels: []page.Label{{Name: "le", Value: "1"}, {Name: "model", Value: "a"}}}}))
	f.Fuzz(func(t *testing.T, table []byte) {
		all, err := parseSeriesTable(table)
		if err != nil {
			return
		}
		if again, err := unpackSeries(packSeries(all)); err != nil || !slices.EqualFunc(all, again, page.SameSeries) {
			t.Errorf("%v came back as %v, %v", all, again, err)
		}
	})
}
