package recipes

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// Lead is the finding that makes the headline. It is zero if none does.
func (s *Snapshot) Lead() Finding {
	if len(s.Findings) > 0 && s.Findings[0].Leads() {
		return s.Findings[0]
	}
	return Finding{}
}

// Verdict is the headline finding's ID, or Healthy, Idle or Unknown.
func (s *Snapshot) Verdict() string {
	switch lead := s.Lead(); {
	case lead.ID != "":
		return lead.ID
	case len(s.Pools) == 0 || s.unread() != "":
		return Unknown
	}
	return s.PoolVerdict(s.Pools[0].Name)
}

// PoolVerdict is like Verdict, for one pool.
func (s *Snapshot) PoolVerdict(pool string) string {
	for _, f := range s.Findings {
		if f.Pool == pool && f.Leads() {
			return f.ID
		}
	}
	if v, ok := s.viewNamed(pool); ok {
		return v.QuietVerdict()
	}
	return Unknown
}

// Headline explains Verdict, whether or not it is a finding.
func (s *Snapshot) Headline() Explanation {
	switch lead := s.Lead(); {
	case lead.ID != "":
		return s.Explain(lead)
	case len(s.Pools) == 0:
		return s.explainNoEngine()
	}
	v := s.View(&s.Pools[0])
	e := v.ExplainQuiet()
	switch unread := s.unread(); {
	case unread != "" && v.QuietVerdict() != Unknown:
		e.Title, e.Summary = "Unknown", say.Join(unread, "The rest is "+v.QuietVerdict()+".", e.Summary)
	case s.clusterFault() != "":
		e.Summary = say.Join(unread, e.Summary)
	}
	return e
}

// Explain words one of the snapshot's findings.
func (s *Snapshot) Explain(f Finding) Explanation {
	if v, ok := s.viewNamed(f.Pool); ok {
		return v.Explain(f)
	}
	return Explanation{Title: f.ID}
}

func (s *Snapshot) viewNamed(name string) (words.View, bool) {
	for i := range s.Pools {
		if s.Pools[i].Name == name {
			return s.View(&s.Pools[i]), true
		}
	}
	return words.View{}, false
}

// unread names a target whose page is missing, if there is one.
func (s *Snapshot) unread() string {
	if fault := s.clusterFault(); fault != "" {
		return fault
	}
	for _, source := range s.Sources {
		switch {
		case source.Target == "nvml:": // GPU data only adds evidence to a finding
		case source.Problem.Told(): // its pool says so
		case source.Stale && source.Problem.Kind == "":
			return nameOf(source) + " does not answer in time."
		case source.Problem.Kind != "" && (source.Stale || source.LastGood.IsZero()):
			return fmt.Sprintf("%s cannot be read: %s.", nameOf(source), source.Problem.Detail)
		}
	}
	return ""
}

func isCluster(source metrics.Source) bool { return source.Product == "Kubernetes" }

// clusterFault comes before any pod's, which it may be the cause of.
func (s *Snapshot) clusterFault() string {
	if at := slices.IndexFunc(s.Sources, isCluster); at >= 0 && s.Sources[at].Stale {
		return say.Sentence("The Kubernetes API server fails: %s.", s.Sources[at].Problem.Detail)
	}
	return ""
}

// nameOf is what a target was named, or else its address.
func nameOf(source metrics.Source) string {
	if u, err := url.Parse(source.Target); err == nil && u.Fragment != "" {
		return u.Fragment
	}
	return source.Target
}

func (s *Snapshot) explainNoEngine() Explanation {
	e := Explanation{Title: "Unknown", Summary: "Waiting for the first scrape.", Evidence: s.failingSources()}
	inCluster := slices.ContainsFunc(s.Sources, isCluster)
	switch {
	case len(e.Evidence) > 0:
		e.Summary = "No engine has answered. " + strings.Join(e.Evidence[:min(2, len(e.Evidence))], "; ") + "."
	case len(s.Routes) > 0:
		e.Summary = "Only a proxy has answered. A diagnosis needs the engine's page too."
	case inCluster:
		e.Summary = "No pod has shown an engine's page yet."
	default:
		return e
	}
	if inCluster {
		e.Remedies = []string{"Pick the engines' pods with -n and -l. A pod can name its page's port in the annotation prometheus.io/port."}
		return e
	}
	e.Action = "wait if it is starting, or give its address, as in stormtop localhost:8000"
	e.Remedies = []string{"Give the address of the engine's metrics. SGLang needs --enable-metrics, and vLLM must not have --disable-log-stats."}
	return e
}

func (s *Snapshot) failingSources() (texts []string) {
	for _, source := range s.Sources {
		if source.Problem.Kind != "" && source.Stale {
			texts = append(texts, nameOf(source)+": "+source.Problem.Detail)
		}
	}
	return texts
}

// A Status is a verdict as a monitoring plugin's exit code.
type Status int

// The statuses.
const (
	StatusFine Status = iota
	StatusWarning
	StatusCritical
	StatusUnknown
)

func (s Status) String() string { return [...]string{"fine", "warning", "critical", "unknown"}[s] }

// Status sums the snapshot up for a machine. A finding counts however little
// was seen, but nobody looks twice at "fine", so that needs every target and
// pool to have been seen for long enough. doubt says what was not.
func (s *Snapshot) Status() (status Status, doubt string) {
	switch s.Lead().Severity {
	case Critical:
		return StatusCritical, ""
	case Warning:
		return StatusWarning, ""
	}
	if doubt := s.doubt(); doubt != "" {
		return StatusUnknown, doubt
	}
	return StatusFine, ""
}

func (s *Snapshot) doubt() string {
	if unread := s.unread(); unread != "" {
		return unread
	}
	if s.Verdict() == Unknown {
		return s.Headline().Summary
	}
	for i := range s.Pools {
		v := s.View(&s.Pools[i])
		if tooSoon := v.TooSoon(); tooSoon != "" {
			return tooSoon
		}
		if s.PoolVerdict(v.Name) == Unknown {
			return "Too little is known about " + v.Name + "."
		}
	}
	return ""
}
