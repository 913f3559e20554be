// Package incident is the fifth stage. It keeps a pool's one incident, from the first
// warning until the pool is well: what began it, what it costs, and what ended it.
package incident

import (
	"cmp"
	"math"
	"slices"
	"time"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/remedy"
)

// An Incident is immutable, like the snapshot that carries it.
type Incident struct {
	ID, Pool   string
	Start, End time.Time // Start reaches back to the trigger; End is the latest moment of trouble
	Earlier    bool      // it was under way when we began to look
	Ending     Ending

	Main    condition.Finding // the gravest so far that explains the others, as last seen
	Cause   metrics.Factor    // while Main led; zero if none stood out
	Loop    bool              // it sustains itself now
	Deaths  int               // of the engine that has gone down most often
	Culprit string            // the caller or engine that brought most of the added load, if one stands out

	Triggers []Change  // the weightiest first
	Tipped   time.Time // when callers began to give up; zero if that was not seen
	Remedies []string  // that were put in force
	Relief   []Change  // what had changed when it ended, the weightiest first

	Opening, Closing metrics.Totals // the pool's, at Start and at End
}

// An Ending is how an incident ended. The JSON report uses these strings.
type Ending string

// The endings.
const (
	Ongoing      Ending = "ongoing"
	Recovered    Ending = "recovered"
	AfterRestart Ending = "restarted" // recovered, and an engine had restarted
	OutOfSight   Ending = "unseen"    // the findings lapsed for lack of data
)

// Open reports whether there is an incident, and the pool is not yet well.
func (in *Incident) Open() bool { return in != nil && in.Ending == Ongoing }

// Cost is what was counted during it.
func (in *Incident) Cost() metrics.Totals { return in.Closing.Since(in.Opening) }

// A Log follows one pool's incidents and remedies. The zero value is ready.
type Log struct {
	latest *Incident
	marks  []mark // since the pool was last at ease
	causes causes
	trial  trial
	advice remedy.Advice
}

// A mark is a moment at which an incident may turn out to have begun.
type mark struct {
	time    time.Time
	totals  metrics.Totals
	load    metrics.Load
	held    float64
	tipping bool
}

// Step takes in a round. It returns the incident, which may be nil, and the findings
// with those about a remedy added. One that has ended is kept for a grace, in which a relapse reopens it.
func (l *Log) Step(v *condition.View, found []condition.Finding, seenWell bool) (*Incident, remedy.Advice, []condition.Finding) {
	now := v.Node.Time
	lead := trouble(found, now)
	if l.latest != nil && now.Sub(l.latest.End) > grace(l.latest, v, lead) {
		l.latest, l.advice = nil, remedy.Advice{}
	}
	l.mark(v)
	if l.latest == nil && lead.ID != "" {
		l.open(v, lead)
	}
	if l.latest != nil {
		l.settleAdvice(v)
	}
	stages := l.trial.step(remedy.Advisor{View: v, Advice: l.advice}, seenWell)
	l.advice.Progress = l.trial.progress
	if l.latest != nil {
		l.latest = l.follow(*l.latest, v, found, lead)
	}
	return l.latest, l.advice, slices.Concat(found, stages)
}

// grace is how long after its end an incident can be reopened. An engine that keeps dying is one incident.
func grace(in *Incident, v *condition.View, lead condition.Finding) time.Duration {
	if in.Main.ID == "down" && (lead.ID == "" || lead.ID == "down") && in.Deaths > 0 {
		return tuning.Relapse * time.Second
	}
	return max(time.Minute, 2*v.Judged)
}

// trouble is the finding that opens an incident or keeps it open. A restart is shown for a while, but takes only a moment.
func trouble(found []condition.Finding, now time.Time) condition.Finding {
	for _, f := range found {
		if f.Severity > condition.Info || f.ID == condition.Restarted && f.Since.Equal(now) {
			return f
		}
	}
	return condition.Finding{}
}

// mark remembers the moments since the pool last held no more than usual, with nothing amiss. Trouble shows within three windows.
func (l *Log) mark(v *condition.View) {
	now := v.Node.Time
	amiss := v.Any(func(e *metrics.Engine) bool { return e.Silence.For > 0 || v.Source(e.Target).Failures > 0 })
	if v.Queue.Usual && !amiss && v.Signs[metrics.Failing] < stats.Plausible {
		l.marks = l.marks[:0]
	}
	for len(l.marks) > 0 && now.Sub(l.marks[0].time) > 3*v.Judged {
		l.marks = l.marks[1:]
	}
	l.marks = append(l.marks, mark{now, v.Totals, v.Load, v.Held(), tipping(v)})
}

func tipping(v *condition.View) bool {
	return max(v.Signs[metrics.TimingOut], v.Signs[metrics.Late]) >= stats.Plausible
}

func (l *Log) open(v *condition.View, lead condition.Finding) {
	first := l.marks[0]
	if v.Behind() || v.Has[metrics.TimingOut] && !v.Queue.Usual { // it began where the rise since stands out most from a random walk
		rise := func(m mark) float64 { return (v.Held() - m.held) / math.Sqrt(v.Node.Time.Sub(m.time).Seconds()+1) }
		for _, m := range l.marks {
			if !lead.Earlier && v.Node.Time.Sub(m.time) >= v.Queue.Standing && rise(m) > rise(first) {
				first = m
			}
		}
	}
	l.latest = &Incident{
		ID: v.Name + "-" + first.time.UTC().Format("20060102T150405Z"), Pool: v.Name,
		Start: first.time, Earlier: lead.Earlier, Main: lead, Opening: first.totals,
	}
	if at := slices.IndexFunc(l.marks, func(m mark) bool { return m.tipping && !m.time.Before(first.time) }); at >= 0 && !lead.Earlier {
		l.latest.Tipped = l.marks[at].time
	}
	l.causes = causes{opened: v.Node.Time, last: first, calm: first.load}
}

// settleAdvice keeps the cap until it is plainly too loose, or far too tight to fill the batch,
// and the caller until another makes most of the repeats.
func (l *Log) settleAdvice(v *condition.View) {
	held, batch := &l.advice.InFlight, v.GoodBatch/v.Signals[metrics.SamplesPerCall]
	switch limit := (remedy.Advisor{View: v}).CapByFormula(); {
	case v.Has[metrics.Evicting]:
		if !l.advice.Seated && metrics.Known(limit) {
			*held, l.advice.Seated = stats.Or(remedy.Advisor{View: v}.CapBySimulation(), limit), true
		}
	case limit < *held*tuning.Busy || limit > *held && *held < batch/tuning.Outlier && l.advice.Progress == 0:
		*held = limit
	}
	if c := v.Culprit(); c != nil && (l.advice.Blamed == "" && v.Coping != condition.Recovering || c.Repeats() > 0) {
		l.advice.Blamed = c.Name
	}
}

// follow returns the incident as it is after this round.
func (l *Log) follow(in Incident, v *condition.View, found []condition.Finding, lead condition.Finding) *Incident {
	if lead.ID == "" && (v.State != condition.Recovering || in.Ending == Recovered || in.Ending == AfterRestart) {
		if in.Loop = false; v.State != condition.Unseen && in.Open() {
			in.Ending = Recovered
			l.causes.end(&in, v)
			if v.Any(func(e *metrics.Engine) bool { return e.RestartedAt.After(in.Start) }) {
				in.Ending = AfterRestart
			}
		}
		return &in
	}
	in.End, in.Closing, in.Ending, in.Relief, in.Loop = v.Node.Time, v.Totals, Ongoing, nil, v.SustainsItself()
	// Restarting the proxy is a common remedy for load, so its death takes over only if it lasts.
	brief := lead.ID == "down" && !v.Any(condition.IsDown) && in.Cause != 0 && lead.Severity == in.Main.Severity && v.Node.Time.Sub(lead.Since) < time.Minute
	if condition.Compare(lead, in.Main) < 0 && !brief || lead.Severity == in.Main.Severity && slices.ContainsFunc(found, func(f condition.Finding) bool { return f.ID == in.Main.ID }) {
		in.Main, in.Cause = lead, v.Cause
		if len(lead.Engines) == 1 && len(v.Engines) > 1 {
			in.Culprit = lead.Engines[0]
		}
	}
	for _, e := range v.Where(condition.IsDown) {
		in.Deaths = max(in.Deaths, v.Source(e.Target).Deaths)
	}
	in.Culprit = cmp.Or(l.advice.Blamed, in.Culprit)
	if in.Tipped.IsZero() && !in.Earlier && tipping(v) {
		in.Tipped = v.Node.Time
	}
	for _, title := range l.trial.inForce {
		if !slices.Contains(in.Remedies, title) {
			in.Remedies = append(slices.Clip(in.Remedies), title)
		}
	}
	l.causes.follow(&in, v)
	return &in
}
