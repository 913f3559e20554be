package analysis

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"

	"stormtop/metrics"
)

const (
	resamples = 10_000
	// With fewer blocks the interval is just their range, and far narrower than 95%.
	minBlocks = 5
)

// A total accumulates the known values among those added.
type total struct {
	sum   float64
	count int
}

func (t *total) add(value float64) {
	if metrics.Known(value) {
		t.sum += value
		t.count++
	}
}

// mean is unknown if nothing was added.
func (t total) mean() float64 { return t.sum / float64(t.count) }

// A number is written in JSON to four decimals, or as null if it is unknown.
type number float64

func (n number) known() bool { return metrics.Known(float64(n)) }

func (n number) MarshalJSON() ([]byte, error) {
	rounded := math.Round(float64(n)*1e4) / 1e4
	if !metrics.Known(rounded) {
		return []byte("null"), nil
	}
	return json.Marshal(rounded)
}

// A difference is a mean paired difference, with its 95% interval.
type difference struct {
	Mean number `json:"mean"`
	Low  number `json:"low"`
	High number `json:"high"`
}

// bootstrap gives the mean of all the blocks' values, and the 2.5th and 97.5th
// percentiles of that mean when whole blocks are drawn with replacement. It
// assumes that blocks are independent, but not that sets within a block are.
func bootstrap(blocks []total, seed uint64) difference {
	pool := func(pick func(i int) total) float64 {
		var all total
		for i := range blocks {
			block := pick(i)
			all.sum, all.count = all.sum+block.sum, all.count+block.count
		}
		return all.mean()
	}
	mean := number(pool(func(i int) total { return blocks[i] }))
	if len(blocks) < minBlocks {
		return difference{mean, number(metrics.Unknown()), number(metrics.Unknown())}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	means := make([]float64, resamples)
	for i := range means {
		means[i] = pool(func(int) total { return blocks[random.IntN(len(blocks))] })
	}
	slices.Sort(means)
	const tail = resamples / 40
	return difference{mean, number(means[tail]), number(means[resamples-1-tail])}
}
