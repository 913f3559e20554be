package analysis

import (
	"math"
	"testing"
)

func TestBootstrapMatchesTheBinomial(t *testing.T) {
	// Drawing six from three zeros and three ones gives no ones, or six, with
	// probability 1/64 each, which is under 2.5%; at most one has 7/64.
	got := bootstrap([]total{{0, 1}, {0, 1}, {0, 1}, {1, 1}, {1, 1}, {1, 1}}, 1)
	if want := (difference{0.5, 1.0 / 6, 5.0 / 6}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBootstrapKeepsBlocksWhole(t *testing.T) {
	// A hundred alike sets in each block are no more evidence than one.
	got := bootstrap([]total{{0, 100}, {0, 100}, {0, 100}, {100, 100}, {100, 100}, {100, 100}}, 1)
	if got.Low != 1.0/6 || got.High != 5.0/6 {
		t.Errorf("got %v", got)
	}
}

func TestFewBlocksGiveNoInterval(t *testing.T) {
	got := bootstrap([]total{{1, 1}, {8, 2}}, 1)
	if got.Mean != 3 || !math.IsNaN(float64(got.Low)) {
		t.Errorf("got %v", got)
	}
}
