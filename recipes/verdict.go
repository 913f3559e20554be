package recipes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stormtop/metrics"
)

// Verdict is the headline finding's ID, or Healthy, Idle or Unknown.
func (s *Snapshot) Verdict() string {
	if len(s.Pools) == 0 {
		return Unknown
	}
	return s.PoolVerdict(s.Pools[0].Name)
}

// PoolVerdict is like Verdict, for one pool.
func (s *Snapshot) PoolVerdict(pool string) string {
	for _, f := range s.Findings {
		if f.Pool == pool {
			return f.ID
		}
	}
	if v, ok := s.viewNamed(pool); ok {
		return v.quietVerdict()
	}
	return Unknown
}

// Headline explains Verdict, whether or not it is a finding.
func (s *Snapshot) Headline() Explanation {
	switch {
	case len(s.Findings) > 0:
		return s.Explain(s.Findings[0])
	case len(s.Pools) == 0:
		return s.explainNoEngine()
	}
	v := s.viewOf(&s.Pools[0])
	e := v.explainQuiet()
	if failing := s.failingSources(); len(failing) > 0 && v.quietVerdict() != Unknown {
		e.Summary += " Not seen: " + failing[0] + "."
	}
	return e
}

// Explain words one of the snapshot's findings.
func (s *Snapshot) Explain(f Finding) Explanation {
	v, ok := s.viewNamed(f.Pool)
	at := recipeIndex(f.ID)
	if !ok || at < 0 {
		return Explanation{Title: f.ID}
	}
	e := table[at].explain(v)
	e.Title = table[at].Title
	return e
}

func (s *Snapshot) viewOf(pool *metrics.Pool) view { return view{pool, &s.Node, s.Findings} }

func (s *Snapshot) viewNamed(name string) (view, bool) {
	for i := range s.Pools {
		if s.Pools[i].Name == name {
			return s.viewOf(&s.Pools[i]), true
		}
	}
	return view{}, false
}

// quietVerdict is the verdict of a pool that has no finding.
func (v view) quietVerdict() string {
	s := &v.Signals
	switch {
	case v.Window == 0 || !metrics.Known(s[metrics.BatchSize]+s[metrics.QueueDepth]) || v.Queue.Congested() || v.silent():
		return Unknown
	case s[metrics.BatchSize] == 0 && !(s[metrics.TotalQueueDepth] > 0) && !(s[metrics.ArrivalRate] > 0) && !(s[metrics.OutputTokenRate] > 0):
		return Idle
	}
	return Healthy
}

// silent reports whether an engine may be stalled, but it is too soon to say.
func (v view) silent() bool {
	return slices.ContainsFunc(v.Engines, func(e metrics.Engine) bool {
		return e.Silence.For > 0 && (e.Silence.For >= e.Silence.Patience/2 || e.Silence.For >= v.Window)
	})
}

func (v view) explainQuiet() Explanation {
	s := &v.Signals
	switch v.quietVerdict() {
	case Idle:
		return Explanation{Title: "Idle", Summary: fmt.Sprintf("No request in the last %s.", period(v.Window))}
	case Unknown:
		return v.explainUnknown()
	}
	queue := "none waiting"
	if s[metrics.TotalQueueDepth] > 0 {
		queue = whole(s[metrics.TotalQueueDepth]) + " in a short queue"
	}
	return Explanation{
		Title: "Healthy",
		Summary: join(
			cmp.Or(
				sentence("Calls come at %s, %s of a capacity of ~%s.", rate(s[metrics.CallRate]), percent(s[metrics.CallRate]/s[metrics.Capacity]), rate(s[metrics.Capacity])),
				sentence("Calls come at %s.", rate(s[metrics.CallRate]))),
			sentence("%s running, %s.", whole(s[metrics.BatchSize]), queue),
			when(s[metrics.CallRate] > s[metrics.CapacityHigh], "If that lasts, it is overload.")),
		Evidence: v.flowEvidence(),
	}
}

func (v view) explainUnknown() Explanation {
	e := Explanation{Title: "Unknown", Summary: "Measuring: rates need a second scrape."}
	for _, engine := range v.Engines {
		switch source := v.source(engine.Target); {
		case engine.Alternating:
			e.Summary = engine.Name + " answers for several replicas in turn, so its counters cannot be compared."
			e.Action = "point stormtop at each pod, or use --prometheus"
			e.Remedies = []string{"This is a load-balanced address, such as a Kubernetes Service. Give each pod's own address, or use --prometheus."}
			return e
		case source.Stale && source.Problem.Kind != "":
			e.Summary = fmt.Sprintf("The metrics of %s cannot be read: %s. It may still be serving.", engine.Name, source.Problem.Detail)
		case source.Stale:
			e.Summary = fmt.Sprintf("%s is slow to answer: its last page is %s old.", engine.Name, period(v.node.Time.Sub(source.LastGood)))
		case engine.Silence.Stalled():
			e.Summary = engine.Name + " shows requests and makes no tokens, but its GPUs are idle: its gauges are probably stale."
		case engine.Silence.For > 0:
			e.Summary = fmt.Sprintf("No token from %s for %s with requests in flight: a long prefill, or the start of a stall.", engine.Name, period(engine.Silence.For))
		}
	}
	if v.Window > 0 && !v.silent() && !metrics.Known(v.Signals[metrics.BatchSize]+v.Signals[metrics.QueueDepth]) {
		e.Summary = "The page has no usable count of running or waiting requests."
	}
	if v.Queue.Congested() && !v.silent() {
		e.Summary = sentence("%s requests are waiting. Measuring whether the queue grows.", whole(v.Signals[metrics.TotalQueueDepth]))
	}
	return e
}

func (s *Snapshot) explainNoEngine() Explanation {
	e := Explanation{Title: "Unknown", Summary: "Waiting for the first scrape.", Evidence: s.failingSources()}
	switch {
	case len(e.Evidence) > 0:
		e.Summary = "No engine has answered. " + strings.Join(e.Evidence[:min(2, len(e.Evidence))], "; ") + "."
	case len(s.Routes) > 0:
		e.Summary = "Only a proxy has answered. A diagnosis needs the engine's page too."
	default:
		return e
	}
	e.Action = "give the engine's address, as in stormtop localhost:8000"
	e.Remedies = []string{"Give the address of the engine's metrics. SGLang needs --enable-metrics, and vLLM must not have --disable-log-stats."}
	return e
}

func (s *Snapshot) failingSources() (texts []string) {
	for _, source := range s.Sources {
		if source.Problem.Kind != "" && source.Stale {
			texts = append(texts, source.Target+": "+source.Problem.Detail)
		}
	}
	return texts
}

func (v view) source(target string) metrics.Source {
	for i := range v.node.Sources {
		if v.node.Sources[i].Target == target {
			return v.node.Sources[i]
		}
	}
	return metrics.Source{}
}
