package recipes

import (
	"slices"
	"time"

	"stormtop/metrics"
)

// table lists every diagnosis. Among findings of one severity, the earlier
// explains the later and so is the headline. A condition may depend on those above it.
var table = []*recipe{
	&stalled,
	&metastableLoop,
	&down,
	&retryStorm,
	&imbalance,
	&gatewayQueue,
	&overload,
	&slowdown,
	&kvPressure,
	&lateWork,
	&shedding,
	&duplicateExecution,
	&tipping,
	&restarted,
	&recovering,
	&saturated,
	&abandonedWork,
}

// A recipe is one diagnosis.
type recipe struct {
	Entry
	needs   []need
	judge   func(*trial) ruling
	explain func(view) Explanation
	prompt  bool // it ends as soon as its condition does, without a hold
}

// An Entry is a diagnosis as the manual describes it.
type Entry struct {
	ID, Title string
	Severity  string
	Fires     string // when it fires
	Needs     string // what data it needs
	FooledBy  string
	Do        string
}

// Manual describes every diagnosis.
func Manual() []Entry {
	entries := make([]Entry, len(table))
	for i, r := range table {
		entries[i] = r.Entry
	}
	return entries
}

func recipeIndex(id string) int {
	return slices.IndexFunc(table, func(r *recipe) bool { return r.ID == id })
}

// A ruling is a condition's result. Its zero value is "no".
type ruling struct {
	severity   Severity
	confidence Confidence
}

func ruleIf(condition bool, severity Severity, confidence Confidence) ruling {
	if condition {
		return ruling{severity, confidence}
	}
	return ruling{}
}

// A view is one pool and the node around it.
type view struct {
	*metrics.Pool
	node     *metrics.Node
	findings []Finding // of every pool
}

func (v view) has(ids ...string) bool {
	return slices.ContainsFunc(v.findings, func(f Finding) bool { return f.Pool == v.Name && slices.Contains(ids, f.ID) })
}

// hold is how long a change must last to be more than noise.
func (v view) hold() time.Duration { return max(v.Judged/4, v.node.Interval) }

// count is how many events a rate amounts to over the window.
func (v view) count(rate metrics.Signal) float64 { return v.Signals[rate] * v.Window.Seconds() }

// A trial is a view under judgement by one recipe.
type trial struct {
	view
	active bool // in the previous round
}

// threshold gives a condition hysteresis.
func (t *trial) threshold(toRaise, toHold float64) float64 {
	if t.active {
		return toHold
	}
	return toRaise
}
