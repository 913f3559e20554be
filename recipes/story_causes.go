package recipes

import (
	"math"
	"slices"
	"time"

	"stormtop/metrics"
)

// A storyFactor says how to read a Factor, and which steps in it are more than noise.
type storyFactor struct {
	Factor
	of func(*storySample) float64
	// ratio is the least step, as larger / smaller. Means of lengths and step
	// times vary by less than this from one window to the next.
	ratio float64
	// counted marks a rate of random arrivals, whose step must also be 3
	// standard deviations of a Poisson count over one window.
	counted bool
}

func signalOf(signal metrics.Signal) func(*storySample) float64 {
	return func(s *storySample) float64 { return s.signals[signal] }
}

var (
	demandFactor   = storyFactor{Demand, signalOf(metrics.CallRate), 1.25, true}
	attemptsFactor = storyFactor{Attempts, signalOf(metrics.ArrivalRate), 1.25, true}
	slowdownFactor = storyFactor{StepSlowdown, signalOf(metrics.Slowdown), 1.4, false}
	answerFactor   = storyFactor{AnswerLength, func(s *storySample) float64 { return s.answerTokens }, 1.5, false}
	promptFactor   = storyFactor{PromptLength, func(s *storySample) float64 { return s.promptTokens }, 2, false}
	refusalFactor  = storyFactor{Refusing, signalOf(metrics.RefusalRate), 2, true}
	enginesFactor  = storyFactor{EngineCount, func(s *storySample) float64 { return s.engines }, 1.01, false}
)

// exceeds reports whether high stands out from low, both being means over window.
func (f storyFactor) exceeds(high, low float64, window time.Duration) bool {
	return high > f.ratio*low && (!f.counted || high-low > 3*math.Sqrt((high+low)/2/window.Seconds()))
}

func (f storyFactor) mean(samples []storySample) float64 {
	var mean integral
	for i := range samples {
		mean.add(f.of(&samples[i]), samples[i].window.Seconds())
	}
	return mean.sum / mean.seconds
}

// rise finds a step up from the baseline that began by the deadline. A step
// seen through a moving window is a ramp, half-way up when the step is at the
// window's middle, so that is where its start and end are read.
func (f storyFactor) rise(baseline, after []storySample, deadline time.Time) (Change, bool) {
	change, peak := Change{Factor: f.Factor, Before: f.mean(baseline)}, -1
	for i := range after {
		if s := &after[i]; !s.time.After(deadline.Add(s.window)) && f.of(s) > change.After {
			change.After, peak = f.of(s), i
		}
	}
	if peak < 0 || !f.exceeds(change.After, change.Before, after[peak].window) {
		return Change{}, false
	}
	half := (change.Before + change.After) / 2
	first := peak
	for first > 0 && f.of(&after[first-1]) > half {
		first--
	}
	change.Span = Span{after[first].middle(), after[len(after)-1].time}
	// It has reverted once it stays down for a window, or to the end.
	var low *storySample
	for i := peak; i < len(after) && (low == nil || after[i].time.Sub(low.time) < low.window); i++ {
		if v := f.of(&after[i]); v > half {
			low = nil
		} else if low == nil && metrics.Known(v) {
			low = &after[i]
		}
	}
	if low != nil && after[len(after)-1].time.Sub(low.time) >= low.window/2 {
		change.To, change.Reverted = low.middle(), true
	}
	return change, !change.From.After(deadline)
}

// tellOpening fills in the baseline, triggers, start and tipping point, and
// returns the tally at the start.
func (n *incidentNarrator) tellOpening(in *Incident) *tally {
	calm := n.calmSamples()
	baseline, after := n.opening[:calm], n.opening[calm:]
	in.From = n.noticed
	if in.Earlier {
		in.From, after = n.opening[0].time, n.opening
	} else if calm > 0 && baseline[calm-1].time.Sub(baseline[0].time) >= shortestWatch {
		var mean meanSignals
		for i := range baseline {
			mean.add(&baseline[i].signals)
		}
		in.Baseline = &Period{Span{baseline[0].time, baseline[calm-1].time}, mean.value()}
		in.Triggers = n.triggers(baseline, after)
	}
	if len(in.Triggers) > 0 && in.Triggers[0].From.Before(in.From) {
		in.From = in.Triggers[0].From
	}
	if len(in.Triggers) > 0 && !slices.ContainsFunc(in.Triggers, func(c Change) bool { return !c.Reverted }) {
		in.TriggerPassed = slices.MaxFunc(in.Triggers, func(a, b Change) int { return a.To.Compare(b.To) }).To
	}
	in.Tipping = tippingMoment(in, after)
	if in.Earlier {
		return &n.opening[0].tally
	}
	start := slices.IndexFunc(n.opening, func(s storySample) bool { return !s.time.Before(in.From) })
	return &n.opening[max(start-1, 0)].tally
}

// calmSamples is how many of the opening's samples precede the trouble: they
// end half a window before it was noticed, and before the queue last rose above its median.
func (n *incidentNarrator) calmSamples() int {
	calm := 0
	var queues []float64
	for ; calm < len(n.opening) && n.opening[calm].time.Before(n.noticed); calm++ {
		queues = append(queues, n.opening[calm].signals[metrics.TotalQueueDepth])
	}
	if calm == 0 {
		return 0
	}
	usual := slices.Sorted(slices.Values(queues))[calm/2]
	limit := n.noticed.Add(-n.opening[calm-1].window / 2)
	for calm > 0 && (queues[calm-1] > usual || n.opening[calm-1].time.After(limit)) {
		calm--
	}
	return calm
}

func (n *incidentNarrator) triggers(baseline, after []storySample) (found []Change) {
	load := demandFactor
	if !metrics.Known(load.mean(baseline)) {
		load = attemptsFactor
	}
	for _, f := range []storyFactor{load, slowdownFactor, answerFactor, promptFactor} {
		// Lengths are seen only as requests end, so allow a little lateness.
		if change, ok := f.rise(baseline, after, n.noticed.Add(after[0].window/2)); ok {
			found = append(found, change)
		}
	}
	slices.SortStableFunc(found, func(a, b Change) int { return a.From.Compare(b.From) })
	return found
}

// tippingMoment is when, behind a queue, a twentieth more of the arrivals than
// usual were abandoned or answered too late.
func tippingMoment(in *Incident, samples []storySample) *Moment {
	if in.Earlier {
		return nil
	}
	missed := func(s *metrics.Signals) (share float64) {
		for _, part := range []float64{s[metrics.AbandonRate] / s[metrics.ArrivalRate], s[metrics.LateShare]} {
			if metrics.Known(part) {
				share += part
			}
		}
		return share
	}
	usual := 0.0
	if in.Baseline != nil {
		usual = missed(&in.Baseline.Signals)
	}
	for i := range samples {
		if s := &samples[i]; s.signals[metrics.TotalQueueDepth] > 0 && missed(&s.signals) > usual+0.05 {
			return new(s.moment())
		}
	}
	return nil
}

// relief compares the incident's last sample with a typical one or, where a
// trigger has passed, with the level before that trigger.
func (n *incidentNarrator) relief(in *Incident) (found []Change) {
	typical := &n.main.typical.sample
	for _, f := range []storyFactor{demandFactor, refusalFactor, enginesFactor, slowdownFactor, answerFactor} {
		change := Change{Factor: f.Factor, Span: Span{typical.time, n.last.time}, Before: f.of(typical), After: f.of(&n.last)}
		for _, trigger := range in.Triggers {
			if trigger.Factor == f.Factor && trigger.Reverted {
				change.Before = trigger.Before
			}
		}
		high, low := change.Before, change.After
		if f.Factor == Refusing || f.Factor == EngineCount { // these help by rising
			high, low = low, high
		}
		if f.exceeds(high, low, n.last.window) {
			found = append(found, change)
		}
	}
	return found
}
