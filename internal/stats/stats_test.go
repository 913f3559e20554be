package stats

import (
	"math/rand/v2"
	"testing"
)

func TestIntervalsHoldTheTruth(t *testing.T) {
	const runs = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, mean := range []float64{3, 20, 400} {
		var counts, shares int
		for range runs {
			var n, k float64
			for at := random.ExpFloat64(); at < mean; at += random.ExpFloat64() {
				if n++; random.Float64() < 0.1 {
					k++
				}
			}
			if c := Count(n); c.Low <= mean && mean <= c.High {
				counts++
			}
			if s := Share(k, n); !(s.Low > 0.1 || s.High < 0.1) {
				shares++
			}
		}
		if min(counts, shares) < runs*93/100 || counts == runs {
			t.Errorf("mean %v: %d counts and %d shares of %d held", mean, counts, shares, runs)
		}
	}
}

func TestWhatIsAbsentProvesNothing(t *testing.T) {
	some := Around(5, 0.1)
	if Absent().Differs(some) || Absent().Plus(some).Known() || some.Over(Absent()).Known() || Share(0, 0).Exceeds(Exactly(0)) {
		t.Error("an absent estimate took part in a result")
	}
}

func TestASignNeedsProofBeyondItsError(t *testing.T) {
	for e, want := range map[Estimate]Sign{{14, 11, 17}: Proven, {12, 8, 16}: Plausible, {6, 3, 9}: Plausible, Exactly(4): NoSign, Absent(): NoSign} {
		if got := e.Above(10); got != want {
			t.Errorf("%v: %v, want %v", e, got, want)
		}
	}
}
