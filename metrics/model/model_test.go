package model

import (
	"math"
	"math/rand/v2"
	"testing"

	"stormtop/internal/tuning"
)

// The prices of an H100, with context in shares of its KV cache.
var h100 = Work{steps: 6.1e-3, decoded: 2.4e-6, prefilled: 23.6e-6, context: 0.055e-6 * 465_952}

// fitted is a fit to seconds of steps at batches up to the given one, with 4% noise.
func fitted(largestBatch float64) (f fit) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		batch := largestBatch * (0.2 + 0.8*random.Float64())
		w := stepOf(batch, 2*random.Float64(), 0.5+random.Float64())
		perSecond := 1 / w.dot(h100)
		for i := range w {
			w[i] *= perSecond
		}
		f.add(w, 1+0.04*random.NormFloat64(), 1, 1)
		f.solve(0.01, tuning.StepNoise)
	}
	return f
}

// stepOf scales the usual prefill and context of a batch.
func stepOf(batch, prefill, contexts float64) Work {
	return Work{steps: 1, decoded: batch, prefilled: 5 * batch * prefill, context: batch * contexts / 380}
}

func TestTheFitPricesABatchThatItNeverSaw(t *testing.T) {
	f, full := fitted(60), stepOf(380, 1, 1)
	got, want := f.cost(full), full.dot(h100)
	if math.Abs(got.Value/want-1) > 0.05 || got.Low > want || got.High < want {
		t.Errorf("%+v, want %v", got, want)
	}
}

func TestNoPriceIsNegative(t *testing.T) {
	var f fit
	for i := range 50 { // steps seem to get faster with more prefill
		f.add(Work{steps: 100, decoded: 1000, prefilled: float64(100 * i), context: 2}, 1-0.005*float64(i), 1, 1)
		f.solve(math.NaN(), tuning.StepNoise)
	}
	if f.price[prefilled] != 0 || min(f.price[steps], f.price[decoded], f.price[context]) < 0 {
		t.Errorf("prices %v", f.price)
	}
}
