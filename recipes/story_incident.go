package recipes

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
	"stormtop/recipes/words"
)

// An incidentNarrator gathers the figures and the words that go with one incident.
type incidentNarrator struct {
	story   IncidentStory
	chart   storyChart
	profile *forecast.Profile // the latest at the engines' usual speed
	repeats float64           // the most a second that a caller has made

	// While the main finding has led. typical and candidate are the last two views whose number is a
	// power of two, so the earlier lies a quarter to half of the way in, clear of both onset and recovery.
	mean               meanSignals
	samples            uint
	typical, candidate words.View
}

// newIncidentNarrator starts from the samples since the last incident.
func newIncidentNarrator(v words.View, before []storySample) *incidentNarrator {
	n, in := &incidentNarrator{}, v.Incident
	n.story.FirstSign = v.Explain(in.Main).Summary
	var calm meanSignals
	for i := range before {
		sample := &before[i]
		if n.chart.add(sample); sample.Time.Equal(in.Tipped) {
			n.story.Tipping = new(sample.Moment)
		}
		if sample.Time.After(in.Start) {
			continue
		}
		if calm.add(sample); sample.Time.Sub(before[0].Time) >= condition.ShortestWatch && !in.Earlier {
			n.story.Baseline = &Period{Span{before[0].Time, sample.Time}, calm.value()}
		}
	}
	return n
}

func (n *incidentNarrator) add(v words.View, sample *storySample) {
	story, in := &n.story, v.Incident
	if in.Main.ID != story.Main.ID {
		n.mean, n.samples, n.candidate, story.Sustained.From = meanSignals{}, 0, v, sample.Time
	}
	story.Incident = *in
	n.chart.add(sample)
	for _, f := range v.Found {
		if f.Severity > Info || f.ID == "recovering" && in.Open() || !f.Leads() && f.ID != condition.Fragile && f.Since.Equal(sample.Time) {
			n.extend(v, f)
		}
	}
	if !in.Open() {
		return
	}
	if len(v.Found) > 0 && v.Found[0].ID == in.Main.ID || n.samples == 0 {
		n.mean.add(sample)
		story.Sustained.To = sample.Time
		if n.samples++; n.samples == 1 || bits.OnesCount(n.samples) == 1 && !slices.ContainsFunc(v.Found, Finding.FollowsRemedy) {
			n.typical, n.candidate = n.candidate, v
		}
	}
	if in.Main.ID == "down" && v.DownSource().Deaths > n.typical.DownSource().Deaths { // the last death knows of them all
		n.typical, n.candidate = v, v
	}
	if !v.Has[metrics.Slow] {
		n.profile = cmp.Or(v.Profile, n.profile)
	}
	if c := v.Culprit(); c != nil && stats.Or(c.Repeats(), 0)+c.Share > n.repeats {
		n.repeats, story.Callers, story.CallersAt = stats.Or(c.Repeats(), 0)+c.Share, v.Callers, sample.Time
	}
	if sample.Time.Equal(in.Tipped) {
		story.Tipping = new(sample.Moment)
	}
	if v.Behind() && sample.Signals[metrics.TotalQueueDepth] > cmp.Or(story.Peak, &Moment{}).Signals[metrics.TotalQueueDepth] {
		story.Peak = new(sample.Moment)
	}
}

// extend lengthens a finding's episode, or begins one. Past the limit, a finding that comes and goes is one long episode.
func (n *incidentNarrator) extend(v words.View, f Finding) {
	episodes := &n.story.Episodes
	for i := range slices.Backward(*episodes) {
		if e := &(*episodes)[i]; e.ID == f.ID && (!f.Since.After(e.Until) || len(*episodes) >= storyEpisodes) {
			if e.Until, e.Severity = v.Node.Time, max(e.Severity, f.Severity); f.Confidence == Confirmed {
				e.Confidence = Confirmed
			}
			return
		}
	}
	*episodes = append(*episodes, Episode{f, v.Node.Time, v.Explain(f).Title})
}

// finish tells the incident. final is the pool's latest sample.
func (n *incidentNarrator) finish(final Moment) IncidentStory {
	in, v := n.story, n.typical
	in.Chart, in.Final, in.Sustained.Signals = n.chart.points(), final, n.mean.value()
	in.Repeated = slices.ContainsFunc(in.Episodes, func(e Episode) bool { return e.ID == "retry-storm" || e.ID == "duplicate-execution" })
	in.Blurred = v.Retries.Source > metrics.ProxyRetries || v.Window > 0 && !metrics.Known(v.Signals[metrics.CallRate])
	in.Explanation, in.ExplainedAt, in.Blind = v.Explain(v.Incident.Main), v.Node.Time, v.Blind()
	if in.Callers == nil {
		in.Callers, in.CallersAt = v.Callers, v.Node.Time
	}

	// In a loop nearly every call uses all its tries, so they can be counted.
	hints := v.Node.Hints
	if attemptsOf(v.Pool, hints) == 0 && v.Loop && v.Retries.Counted && v.Retries.Ratio >= 1.5 {
		hints.ClientAttempts = int(math.Round(v.Retries.Ratio))
	}
	plan := OutlinePlan(v, hints, Goal{})
	in.Margins = Margins{float64(plan.Engines), metrics.Unknown(), plan.TippingQueue, metrics.Unknown()}
	if in.Repeated && in.Peak != nil && plan.Attempts > 1 {
		in.Margins.SelfHealingRate = plan.HealingRate
	}
	if at := slices.IndexFunc(in.Triggers, func(c incident.Change) bool { return c.Factor == metrics.MoreCalls }); at >= 0 {
		in.Margins.EnginesForPeak = math.Ceil(in.Margins.Engines * in.Triggers[at].After / plan.Low)
	}
	in.rerun = rerunOf(&in, n.profile, v, plan.Attempts)
	return in
}
