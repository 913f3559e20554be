package block

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestScannerFindsItsPlaceAgain(t *testing.T) {
	cut := Append(nil, []byte("cut short"))
	stream := slices.Concat([]byte("junk"), Append(nil, []byte("a")), cut[:15], Append(nil, []byte(Marker)), Append(nil, nil), cut[:3])
	var got []string
	s := NewScanner(iotest.OneByteReader(bytes.NewReader(stream)))
	for s.Scan() {
		got = append(got, fmt.Sprintf("%d %q", s.Skipped, s.Bytes()))
	}
	if got, want := fmt.Sprint(strings.Join(got, ", "), "; ", s.Skipped), `4 "a", 15 "\xf5STB", 0 ""; 3`; got != want || s.Err() != nil {
		t.Errorf("got %s and error %v, want %s", got, s.Err(), want)
	}
}

func FuzzBlockAfterJunk(f *testing.F) {
	f.Add([]byte(Marker + "crc!\xff\xff\x00\x00"))
	f.Fuzz(func(t *testing.T, junk []byte) {
		var last string
		for s := NewScanner(bytes.NewReader(Append(slices.Clip(junk), []byte("sound")))); s.Scan(); {
			last = s.Text()
		}
		if last != "sound" {
			t.Errorf("the last block is %q", last)
		}
	})
}
