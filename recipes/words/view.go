// Package words is the last stage. It puts a pool's findings and incident into
// sentences, on demand, and has the manual's entry for each finding. It decides nothing.
package words

import (
	"cmp"
	"slices"

	"stormtop/internal/forecast"
	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
	"stormtop/recipes/remedy"
)

// A View is everything that is known about one pool.
type View struct {
	remedy.Advisor
	Found    []condition.Finding
	Incident *incident.Incident // may be nil
	Outlook  forecast.Outlook
}

// An Explanation is a verdict in words. It may quote text from a page.
type Explanation struct {
	Title    string // such as "Metastable retry loop"
	Summary  string // one or two plain sentences
	Action   string // the first remedy in a few words; may be empty
	Evidence []string
	Actions  []remedy.Action // least harmful first, and ahead of the Remedies
	Lines    string          // of configuration, which are the next step where there is no command
	Asks     bool            // the callers' timeout would show whether they fail
	Undos    []string        // commands for later, of the remedies in force
	Remedies []string        // those that are no command, in the order to try them
	Engines  []string        // those that a finding is about; none if it is about a pool of several as a whole
}

// An Entry is one finding: what the manual says of it, and how it is worded.
type Entry struct {
	ID, Title string
	Severity  string
	Fires     string // when it fires
	Needs     string // what data it needs
	FooledBy  string
	Do        string

	needs   []need
	explain func(View) Explanation
}

var recipes = map[string]*Entry{}

func init() {
	for _, r := range []*Entry{
		&stalled, &down, &slowdown, &restarted, &metastableLoop, &retryStorm, &cacheCollapse, &overload, &tipping, &recovering, &saturated, &fragile,
		&callsFailing, &shedding, &lateWork, &abandonedWork, &duplicateExecution, &kvPressure, &gatewayQueue, &imbalance, &heldUp,
		&remedyHurting, &remedyNotEnough, &remedyApplied, &remedyWorking, &safeToUndo,
	} {
		recipes[r.ID] = r
	}
}

// Manual describes every finding.
func Manual() (entries []Entry) {
	for _, id := range condition.IDs() {
		entries = append(entries, *recipes[id])
	}
	return entries
}

// Title is a finding's name for people.
func Title(id string) string { return recipes[id].Title }

// Explain words one of the pool's findings.
func (v View) Explain(f condition.Finding) Explanation {
	r := recipes[f.ID]
	if r == nil {
		return Explanation{Title: f.ID}
	}
	e := r.explain(v)
	e.Title, e.Engines = cmp.Or(e.Title, r.Title), f.Engines
	return v.onHotEngines(f, v.withActions(f.ID, v.onSide(f, e)))
}

func (v View) has(ids ...string) bool {
	return slices.ContainsFunc(v.Found, func(f condition.Finding) bool { return slices.Contains(ids, f.ID) })
}

// withActions adds the commands to a verdict about load. While a remedy is
// being tried, what to do next is that remedy's to say.
func (v View) withActions(id string, e Explanation) Explanation {
	switch id {
	case overload.ID:
		if v.Limit == metrics.FrontendLimit || v.has(imbalance.ID) {
			return e
		}
		fallthrough
	case metastableLoop.ID, retryStorm.ID, tipping.ID:
		e.Actions, e.Remedies = v.Actions(), append(say.List(v.Unstoppable()), e.Remedies...)
		// The usual words already name a cap and the proxy's retries, and say whether both are needed.
		if len(e.Actions) > 0 && e.Actions[0].Title != v.CapAction() && v.OwnRetries() == nil {
			e.Action = e.Actions[0].Title
		}
		if title, lines := v.ConfigLines(); e.Actions == nil && lines != "" && v.Cause != metrics.FewerHits && v.Side == "" {
			e.Action, e.Lines = title+say.If(v.NeedsCapacity(), ", or add capacity"), lines
			if v.StillBlamed() {
				e.Action = "stop " + v.Who(v.Blamed) + ", or " + title
			}
		}
		if v.Unprepared() && v.Storm && v.HasRoom() {
			e.Action, e.Actions, e.Lines = "the engine has room now; keep any remedy on while the rates catch up", nil, ""
		}
		e.Asks = v.Node.Hints.ClientTimeout == 0 && !metrics.Known(v.Signals[metrics.FailedShare])
	case cacheCollapse.ID:
		e.Actions = v.Actions()
		e.Action = cmp.Or(remedy.FirstTitle(e.Actions), e.Action)
	case duplicateExecution.ID:
		e.Actions = v.OwnRetries()
	case shedding.ID, callsFailing.ID, kvPressure.ID, gatewayQueue.ID, recovering.ID, saturated.ID, abandonedWork.ID, condition.Healthy, condition.Idle, condition.Unknown:
	default:
		return e
	}
	if e.Actions == nil { // nothing shows whether it was pasted
		e.Undos = append(e.Undos, say.List(v.LiftLimit(v.Blamed))...)
	}
	if at := slices.IndexFunc(v.Found, condition.Finding.FollowsRemedy); at >= 0 {
		if progress := recipes[v.Found[at].ID].explain(v); v.Found[at].ID != incident.Applied || v.Progress == remedy.Trying {
			e.Action, e.Actions, e.Lines = progress.Action, progress.Actions, ""
		}
	}
	return e
}
