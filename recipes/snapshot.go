// Package recipes runs the stages of the core to diagnose a node, tells the story
// of a recording, and plans capacity.
package recipes

import (
	"cmp"
	"slices"

	"stormtop/internal/forecast"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
	"stormtop/recipes/remedy"
	"stormtop/recipes/words"
)

// The verdicts of a node or pool that has no finding.
const (
	Healthy = condition.Healthy
	Idle    = condition.Idle
	Unknown = condition.Unknown
)

// A Snapshot is the diagnosis after one round. It is immutable plain data.
// Its Pools are in order, worst first.
type Snapshot struct {
	metrics.Node
	Findings []Finding       // the headline first
	Cases    map[string]Case // by pool
}

// A Case is what the later stages make of one pool's facts.
type Case struct {
	Condition condition.Condition
	Incident  *Incident // nil if there is none; one that has just ended is not Open
	Advice    remedy.Advice
	Outlook   forecast.Outlook // if a Lookout has one
}

// The stages' own types.
type (
	Finding     = condition.Finding
	Severity    = condition.Severity
	Incident    = incident.Incident
	Explanation = words.Explanation
	Entry       = words.Entry
	Action      = remedy.Action
)

// The severities and confidences.
const (
	Info, Warning, Critical = condition.Info, condition.Warning, condition.Critical
	Confirmed, Likely       = condition.Confirmed, condition.Likely
)

// View gathers what is known about one of the snapshot's pools.
func (s *Snapshot) View(pool *metrics.Pool) words.View {
	c := s.Cases[pool.Name]
	v := words.View{Incident: c.Incident, Outlook: c.Outlook}
	v.View, v.Advice = &condition.View{Pool: pool, Node: &s.Node, Condition: c.Condition}, c.Advice
	for _, f := range s.Findings {
		if f.Pool == pool.Name {
			v.Found = append(v.Found, f)
		}
	}
	return v
}

// A Suspect is an engine, with what it takes to say how it is.
type Suspect struct {
	*metrics.Engine
	Pool   *metrics.Pool
	Source metrics.Source
	Blame  Finding // the worst that singles it out, if any
}

// Failing counts a stalled engine, since its frozen queue gauge does not show its trouble.
func (e Suspect) Failing() bool {
	return e.Source.Problem.Kind != "" || e.Source.Stale || e.Silence.Stalled()
}

// Suspects lists some pools' engines, worst first: those that do not work, those that a finding names, then by their queues.
func (s *Snapshot) Suspects(pools []metrics.Pool) (all []Suspect) {
	sources := make(map[string]metrics.Source, len(s.Sources))
	for _, source := range s.Sources {
		sources[source.Target] = source
	}
	for i := range pools {
		pool := &pools[i]
		for j := range pool.Engines {
			e := Suspect{Engine: &pool.Engines[j], Pool: pool, Source: sources[pool.Engines[j].Target]}
			blames := func(f Finding) bool {
				return f.Pool == pool.Name && f.Severity > Info && slices.Contains(f.Engines, e.Name)
			}
			if at := slices.IndexFunc(s.Findings, blames); at >= 0 && len(pool.Engines) > 1 {
				e.Blame = s.Findings[at]
			}
			all = append(all, e)
		}
	}
	gravity := func(e Suspect) Severity {
		if e.Failing() {
			return Critical + 1 + e.Blame.Severity
		}
		return e.Blame.Severity
	}
	slices.SortStableFunc(all, func(a, b Suspect) int {
		return cmp.Or(cmp.Compare(gravity(b), gravity(a)), cmp.Compare(b.Signals[metrics.QueueDepth], a.Signals[metrics.QueueDepth]), cmp.Compare(a.Name, b.Name))
	})
	return all
}
