package delta

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
)

func roundTrip(t *testing.T, before, after []float64) (size int) {
	t.Helper()
	instructions, got := Append(nil, before, after), slices.Clone(before)
	err := Apply(got, instructions)
	if err != nil || !slices.EqualFunc(got, after, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
		t.Fatalf("%v to %v gave %v, %v", before, after, got, err)
	}
	return len(instructions)
}

func TestAwkwardValuesAreExact(t *testing.T) {
	awkward := []float64{0, math.Copysign(0, -1), 1, -1, 0.1, 1.1, 1 << 53, 1<<53 + 2, -1 << 53, 1e300, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, a := range awkward {
		for _, b := range awkward {
			roundTrip(t, []float64{0, a, a, b, 7}, []float64{1, b, a + 1, a, 7})
		}
	}
}

func TestHistogramTakesAByteForEachChangeOfStep(t *testing.T) {
	if size := roundTrip(t, []float64{5, 5, 50, 60, 60, 60, 60, 1}, []float64{5, 5, 52, 65, 65, 65, 65, 1}); size != 4 {
		t.Errorf("%d bytes, want 4", size)
	}
}

func FuzzDelta(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\xf0\x3f\x00\x00\x00\x00\x00\x00\x08\x40"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = Apply(make([]float64, 20), data) // must not panic
		var before, after []float64
		for ; len(data) >= 16; data = data[16:] {
			before = append(before, math.Float64frombits(binary.LittleEndian.Uint64(data)))
			after = append(after, math.Float64frombits(binary.LittleEndian.Uint64(data[8:])))
		}
		roundTrip(t, before, after)
	})
}
