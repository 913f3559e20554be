package say

import (
	"math"
	"testing"
)

func TestFiguresClaimNoMoreThanIsSo(t *testing.T) {
	for got, want := range map[Figure]string{
		Percent(0.995): "99%", Percent(1): "100%", Percent(0.001): "<1%", Percent(0): "0%", Percent(math.NaN()): "",
		Count(66.4): "66", Count(12_500): "12.5k", Count(3e6): "3.0M", Seconds(95): "1m35s",
	} {
		if got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
