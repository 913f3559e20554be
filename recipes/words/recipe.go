// Package words turns the conditions of a pool into one state and its findings.
// Each finding is one file: its test, its evidence and its remedies.
package words

import (
	"slices"
)

// table lists every diagnosis. Among findings of one severity the earlier is the
// headline, so states come before the conditions that explain them. A test may
// depend on those above it.
var table = []*recipe{
	&stalled, &metastableLoop, &down, &retryStorm, &overload, &shedding, &lateWork, &callsFailing,
	&imbalance, &gatewayQueue, &slowdown, &kvPressure, &duplicateExecution, &tipping,
	&recovering, &saturated, &heldUp, &abandonedWork, &fragile, &restarted,
	&remedyHurting, &remedyNotEnough, &remedyApplied, &remedyWorking, &safeToUndo,
}

// A recipe is one diagnosis.
type recipe struct {
	Entry
	needs    []need
	test     func(View) result
	explain  func(View) Explanation
	lingers  bool // its test reads gauges, which flicker, so it needs a latch of its own
	isItsOwn bool // the other side of a pair cannot cause it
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

// Rank orders findings of one severity. It is negative for an unknown ID.
func Rank(id string) int {
	return slices.IndexFunc(table, func(r *recipe) bool { return r.ID == id })
}

// Leads reports whether a finding can be a headline. A forecast, a restart and the progress of a remedy are no states.
func Leads(id string) bool { return Rank(id) < Rank(Fragile) }

// FollowsRemedy reports whether a finding says how a remedy is going.
func FollowsRemedy(id string) bool { return Rank(id) > Rank(restarted.ID) }

// A result is what a test found. Its zero value is nothing.
type result struct {
	severity   Severity
	confidence Confidence
}

func found(condition bool, severity Severity, confidence Confidence) result {
	if condition {
		return result{severity, confidence}
	}
	return result{}
}
