package condition

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"stormtop/metrics"
)

func TestOnlyEnginesThatStandOutAreBlamed(t *testing.T) {
	for _, c := range []struct {
		name              string
		waiting, abandons []float64
		want              []string
	}{
		{"one of many", []float64{0, 2, 70, 1, 0, 3}, nil, []string{"pod-2"}},
		{"two, the worst first", []float64{50, 2, 70, 1, 0, 3}, nil, []string{"pod-2", "pod-0"}},
		{"all are behind", []float64{40, 55, 300, 35, 60, 45}, nil, nil},
		{"most are behind", []float64{70, 70, 70, 70, 0, 0}, nil, nil},
		{"no gap", []float64{18, 12, 9, 5, 2, 0}, nil, nil},
		{"a short queue", []float64{5, 0, 0, 0, 0, 0}, nil, nil},
		{"no queue, but its callers leave", make([]float64, 6), []float64{0, 0.1, 0, 0, 4, 0}, []string{"pod-4"}},
		{"the others are unseen", []float64{70, metrics.Unknown(), metrics.Unknown()}, nil, nil},
	} {
		pool := metrics.Pool{Name: "chat", Window: 10 * time.Second, Signals: metrics.Signals{metrics.ArrivalRate: 30, metrics.SamplesPerCall: 1, metrics.Capacity: 60}}
		for i, waiting := range c.waiting {
			e := metrics.Engine{Name: fmt.Sprint("pod-", i), Signals: metrics.Signals{metrics.QueueDepth: waiting, metrics.BatchSize: 16, metrics.ArrivalRate: 5}}
			if c.abandons != nil {
				e.Signals[metrics.AbandonRate] = c.abandons[i]
			}
			pool.Engines = append(pool.Engines, e)
		}
		if got := hot(&View{Pool: &pool}); !slices.Equal(got, c.want) {
			t.Errorf("%s: blamed %q, want %q", c.name, got, c.want)
		}
	}
}
