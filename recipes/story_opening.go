package recipes

import (
	"slices"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/words"
)

// tellOpening fills in the start, baseline, triggers and tipping point, and
// returns the tally at the start.
func (n *incidentNarrator) tellOpening(in *Incident) *tally {
	if in.Earlier {
		in.From = n.opening[0].time
		return &n.opening[0].tally
	}
	in.From = n.queueBegan()

	// A trigger takes a while to be noticed, so the baseline stops short of that.
	margin := n.opening[sampleAt(n.opening, n.noticed)].window / 2
	calm := min(sampleAt(n.opening, in.From), sampleAt(n.opening, n.noticed.Add(-margin)))
	baseline, after := n.opening[:calm], n.opening[calm:]
	if calm > 0 && baseline[calm-1].time.Sub(baseline[0].time) >= words.ShortestWatch {
		var mean meanSignals
		for i := range baseline {
			mean.add(&baseline[i])
		}
		in.Baseline = &Period{Span{baseline[0].time, baseline[calm-1].time}, mean.value()}
	}
	in.Tipping = tippingMoment(in.Baseline, after)
	if in.Baseline != nil {
		n.tellTriggers(in, baseline, after, margin)
	}
	return &n.opening[max(sampleAt(n.opening, in.From)-1, 0)].tally
}

// queueBegan is when the requests that were held as the trouble was noticed rose
// above their median of the time before.
func (n *incidentNarrator) queueBegan() time.Time {
	at := sampleAt(n.opening, n.noticed)
	queues := make([]float64, at+1)
	for i := range queues {
		queues[i] = n.opening[i].signals[metrics.TotalQueueDepth] + n.opening[i].signals[metrics.BatchSize]
	}
	usual := slices.Sorted(slices.Values(queues))[at/2]
	for at > 0 && queues[at] > usual {
		at--
	}
	return n.opening[at].time
}

func (n *incidentNarrator) tellTriggers(in *Incident, baseline, after []storySample, margin time.Duration) {
	add := func(change Change, found bool) {
		if found {
			in.Triggers = append(in.Triggers, change)
		}
	}
	load := demandFactor
	if !metrics.Known(after[sampleAt(after, n.noticed)].signals[metrics.CallRate]) && in.Blurred {
		load = attemptsFactor
	}
	if after[sampleAt(after, n.noticed.Add(margin))].refusing {
		load.Factor = Attempts
	}
	// Lengths are seen only as requests end, so a step may be dated a little late.
	deadline := n.noticed.Add(margin)
	if in.Blurred {
		add(load.earlyRise(load.mean(baseline), after, in.From, n.noticed.Add(margin/2)))
	} else {
		add(load.rise(load.mean(baseline), after, deadline))
	}
	for _, f := range []storyFactor{slowdownFactor, answerFactor, promptFactor} {
		add(f.rise(f.mean(baseline), after, deadline))
	}
	if len(in.Triggers) == 0 {
		return
	}
	slices.SortStableFunc(in.Triggers, func(a, b Change) int { return a.From.Compare(b.From) })
	if first := in.Triggers[0].From; first.Before(in.From) {
		in.From = first
	}
	if !slices.ContainsFunc(in.Triggers, func(c Change) bool { return !c.Reverted }) {
		in.TriggerPassed = slices.MaxFunc(in.Triggers, func(a, b Change) int { return a.To.Compare(b.To) }).To
	}
}

// tippingMoment is when a twentieth more of the arrivals than
// usual were abandoned or answered too late.
func tippingMoment(baseline *Period, samples []storySample) *Moment {
	missed := func(s *metrics.Signals) (share float64) {
		for _, part := range []float64{s[metrics.AbandonRate] / s[metrics.ArrivalRate], s[metrics.LateShare]} {
			if metrics.Known(part) {
				share += part
			}
		}
		return share
	}
	usual := 0.0
	if baseline != nil {
		usual = missed(&baseline.Signals)
	}
	for i := range samples {
		if s := &samples[i]; missed(&s.signals) > usual+0.05 {
			return new(s.moment())
		}
	}
	return nil
}
