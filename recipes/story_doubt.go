package recipes

import (
	"fmt"
	"slices"

	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// doubts are the signs that a pool with no incident may still have had one.
// They matter for logs, tables and a few pages, which show less than scrapes do.
type doubts struct {
	samples              int
	full, silent, served bool
	ended                string  // how an engine was in the last sample, if that leaves it open
	quickest, slowest    float64 // seconds a token, by Little's law on the batch
}

const (
	// A queue that is flat over fewer samples may be so by chance.
	samplesForATrend = 5
	// A smaller batch varies too much between two looks to time its tokens, and a timeout is seldom twice the usual answer.
	timedBatch, crowdedBatch, muchSlower = 5, 30, 2
)

func (d *doubts) add(v words.View, verdict string) {
	pool := v.Pool
	d.samples++
	d.full = d.full || verdict == "saturated" || verdict == "recovering"
	d.silent = slices.ContainsFunc(pool.Engines, func(e metrics.Engine) bool { return e.Silence.For > 0 && !e.Silence.Stalled() })
	d.ended = ""
	for _, e := range pool.Engines {
		if p := v.Source(e.Target).Problem; p.Kind == metrics.Starting || p.Kind == metrics.Unreadable || p.Kind == metrics.Stopped && !d.served {
			d.ended = e.Name + ": " + p.Detail + "."
		}
	}
	d.served = d.served || metrics.Known(pool.Signals[metrics.BatchSize])
	batch := pool.Signals[metrics.BatchSize]
	if each := stats.Ratio(batch, pool.Signals[metrics.OutputTokenRate]); each > 0 && batch >= timedBatch {
		if d.quickest == 0 || each < d.quickest {
			d.quickest = each
		}
		if batch >= crowdedBatch {
			d.slowest = max(d.slowest, each)
		}
	}
}

func (d *doubts) first(mean *metrics.Signals) string {
	unseen := !metrics.Known(mean[metrics.AbandonRate])
	switch {
	case d.ended != "":
		return "At the end, nothing shows that it served. " + d.ended
	case d.full && d.samples < samplesForATrend:
		return "Requests were waiting, and so few samples cannot show whether that was harmless."
	case d.full && unseen:
		return "Requests were waiting, and the input does not show whether their callers gave up."
	case d.silent && unseen:
		return "The input ends with requests in flight and no tokens, which is how a hang begins."
	case mean[metrics.BatchSize] > 0 && !metrics.Known(mean[metrics.OutputTokenRate]) && unseen:
		return "No queue grew, but with no count of tokens a hang cannot be ruled out."
	case d.slowest > muchSlower*d.quickest && unseen:
		return fmt.Sprintf("In the larger batches a token took ~%.0f times as long, and the input does not show whether callers gave up.", d.slowest/d.quickest)
	}
	return ""
}
