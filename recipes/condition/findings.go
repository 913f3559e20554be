package condition

import (
	"cmp"
	"slices"
	"time"

	"stormtop/metrics"
)

// A view is one finding: what it shows of a condition, and how sure that is. None reads another.
type view struct {
	id         string
	severity   func(*View) Severity // zero if it is not found; nil if a later stage finds it
	confidence func(*View) Confidence
	engines    func(*View) []string
}

// table lists every finding. Among those of one severity the earlier is the
// headline, so states come before the symptoms that explain them.
var table = []view{
	{"stalled", when(Critical, (*View).stalled), (*View).stallConfidence, where(IsStalled)},
	{"metastable-loop", when(Critical, func(v *View) bool { return v.Loop }), (*View).RetryConfidence, hot},
	{"down", when(Critical, func(v *View) bool { return v.State == Down }), (*View).downConfidence, where(IsDown)},
	{"retry-storm", when(Critical, func(v *View) bool { return v.Storm }), (*View).RetryConfidence, hot},
	{"cache-collapse", (*View).collapse, likely, nil},
	{"overload", (*View).overload, nil, hot},
	{"shedding", ifFailing(func(v *View) bool { return v.refusing() && v.State < Stalled }), nil, nil},
	{"late-work", (*View).lateWork, likely, hot},
	{"calls-failing", when(Critical, func(v *View) bool {
		return v.State == Failing && !v.Overloaded && !v.refusing() && !v.Has[metrics.Late]
	}), nil, hot},

	{"imbalance", when(Warning, has(metrics.Uneven)), nil, hot},
	{"gateway-queue", when(Warning, func(v *View) bool { return v.Has[metrics.ProxyQueue] && !v.AllStalled() }), nil, nil},
	{"slowdown", when(Warning, func(v *View) bool { return v.Has[metrics.Slow] && !v.stalled() }), nil, (*View).slowEngines},
	{"kv-pressure", when(Warning, func(v *View) bool { return v.Has[metrics.KVShort] && !v.stalled() }), nil, hot},
	{"duplicate-execution", when(Warning, func(v *View) bool { return v.Retries.Counted && !v.Aftermath && !v.Storm && !v.stalled() }), nil, nil},
	{"tipping", when(Warning, func(v *View) bool { return v.Has[metrics.Tipping] && v.State < Failing && v.lateWork() == 0 }), likely, hot},

	{"recovering", when(Info, func(v *View) bool { return v.Coping == Recovering }), nil, nil},
	{"saturated", when(Info, (*View).saturated), nil, nil},
	{"held-up", when(Info, func(v *View) bool { return v.HeldUp }), likely, nil},
	{"abandoned-work", when(Info, func(v *View) bool { return v.Has[metrics.HangingUp] && !v.Troubled() && v.working() }), nil, nil},

	// These are no states, and so never the headline.
	{id: Fragile},
	{Restarted, when(Info, func(v *View) bool { return v.Any(v.JustRestarted) }), nil, func(v *View) []string { return v.Names(v.JustRestarted) }},
	{id: "remedy-hurting"}, {id: "remedy-not-enough"}, {id: "remedy-applied"}, {id: "remedy-working"}, {id: "safe-to-undo"},
}

// The findings that are a forecast and an event.
const Fragile, Restarted = "fragile", "restarted"

// IDs lists the findings in their order.
func IDs() (ids []string) {
	for _, row := range table {
		ids = append(ids, row.id)
	}
	return ids
}

func rank(id string) int { return slices.IndexFunc(table, func(row view) bool { return row.id == id }) }

// Compare orders findings, the headline first.
func Compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(rank(a.ID), rank(b.ID)))
}

// Leads reports whether the finding can be a headline.
func (f Finding) Leads() bool { return f.ID != "" && rank(f.ID) < rank(Fragile) }

// FollowsRemedy reports whether the finding says how a remedy is going.
func (f Finding) FollowsRemedy() bool { return rank(f.ID) > rank(Restarted) }

// findings of a pool that is held up are only those that the other side cannot cause.
func (v *View) findings() (found []Finding) {
	for _, row := range table {
		if row.severity == nil || v.HeldUp && !slices.Contains([]string{"down", "slowdown", "held-up", Restarted}, row.id) {
			continue
		}
		f := Finding{ID: row.id, Severity: row.severity(v), Confidence: Confirmed}
		if f.Severity == 0 {
			continue
		}
		if row.confidence != nil {
			f.Confidence = row.confidence(v)
		}
		if len(v.Engines) == 1 && (f.ID != "down" || v.Engines[0].Down) {
			f.Engines = []string{v.Engines[0].Name}
		} else if row.engines != nil {
			f.Engines = row.engines(v)
		}
		found = append(found, f)
	}
	slices.SortFunc(found, Compare)
	return found
}

func when(severity Severity, test func(*View) bool) func(*View) Severity {
	return func(v *View) Severity {
		if test(v) {
			return severity
		}
		return 0
	}
}

// ifFailing is a warning, and critical once calls get no answer.
func ifFailing(test func(*View) bool) func(*View) Severity {
	return func(v *View) Severity {
		if v.Coping == Failing {
			return when(Critical, test)(v)
		}
		return when(Warning, test)(v)
	}
}

func has(s metrics.Symptom) func(*View) bool { return func(v *View) bool { return v.Has[s] } }

func likely(*View) Confidence { return Likely }

func (v *View) refusing() bool { return v.Has[metrics.Refusing] && v.Signals[metrics.RefusalRate] > 0 }

// overload is critical too once few callers would wait so long, though none has been seen to fail.
func (v *View) overload() Severity {
	if v.Overloaded && v.Has[metrics.Hopeless] {
		return Critical
	}
	return ifFailing(func(v *View) bool { return v.Overloaded })(v)
}

// collapse is at least as grave as the overload that it explains.
func (v *View) collapse() Severity {
	if !v.Has[metrics.Evicting] || v.Coping < Congested {
		return 0
	}
	return max(Warning, v.overload(), when(Critical, has(metrics.Recurring))(v))
}

func (v *View) lateWork() Severity {
	return max(ifFailing(has(metrics.Late))(v), when(Warning, has(metrics.Orphaned))(v))
}

func (v *View) working() bool { return v.Coping == Calm && !v.stalled() && !v.Silent() }

// saturated leaves out the KV that a pair always has on its way.
func (v *View) saturated() bool {
	if v.Has[metrics.Backlog] {
		return v.Has[metrics.Pinned] && !v.Has[metrics.Draining] && v.working()
	}
	transferring := v.Side != "" && v.Signals[metrics.DeferredDepth] > v.Signals[metrics.QueueDepth]/2
	return v.Queue.Standing >= v.Judged/2 && !transferring && v.working()
}

// RetryConfidence says whether retries were counted or inferred.
func (v *View) RetryConfidence() Confidence {
	if v.Retries.Counted || v.Retries.Source == metrics.LoggedRetries && len(v.Callers) > 0 && v.Callers[0].Counts {
		return Confirmed
	}
	return Likely
}

// Carry completes a round's findings. Those that the last round had too keep their beginnings.
func Carry(v *View, found, last []Finding, seenWell bool) []Finding {
	for i := range found {
		f := &found[i]
		f.Pool, f.Severity, f.Since, f.Earlier = v.Name, max(f.Severity, Info), v.Node.Time, !seenWell
		if at := slices.IndexFunc(last, func(was Finding) bool { return was.ID == f.ID }); at >= 0 {
			f.Since, f.Earlier = last[at].Since, last[at].Earlier
		}
	}
	return found
}

// A Finding is one active diagnosis of one pool.
type Finding struct {
	ID, Pool   string
	Severity   Severity
	Confidence Confidence
	Since      time.Time
	Earlier    bool     // it may have begun before Since, when nobody was looking
	Caller     string   // whom it is about, if anyone
	Engines    []string // those that it is about; none if it is about a pool of several as a whole
}

// Severity says how soon someone must act. Greater is worse.
type Severity uint8

// The severities.
const (
	Info Severity = iota + 1
	Warning
	Critical
)

func (s Severity) String() string {
	return [...]string{"none", "info", "warning", "critical"}[s]
}

// Confidence says how direct a finding's evidence is.
type Confidence string

// The confidences.
const (
	Confirmed Confidence = "confirmed" // counted
	Likely    Confidence = "likely"    // inferred, or resting on a hint
)
