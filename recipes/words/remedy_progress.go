package words

import (
	"cmp"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
	"stormtop/recipes/remedy"
)

// The findings below say what a trial has come to. They are never the headline, but set its next step.
const needsRemedy = "What remedy-applied needs."

var remedyApplied = atStage(Entry{
	ID: incident.Applied, Title: "Remedy applied",
	Fires: "While the pool is in trouble, a switch of its proxy is turned on or found on (confirmed); " +
		"or the proxy begins to refuse or queue calls and the requests at the engines fall (likely). No harsher remedy is advised until a new one has had its time.",
	Needs:    "The proxy's page. stormtop doctor says which switches can be read.",
	FooledBy: "An nginx map file that was edited but not reloaded.",
	Do:       "Wait.",
}, func(v View) Explanation {
	return Explanation{
		Summary: say.Join(v.inForce(), say.Sentence("It takes up to %s to show whether that works.", say.Period(v.Settling()))),
		Action:  "wait, since the remedy has not had its time",
	}
})

var remedyWorking = atStage(Entry{
	ID: incident.Working, Title: "Remedy is working",
	Fires: "With a remedy in force, there is no storm, the queue is short, and the calls that are let in no longer time out. " +
		"Or, before rates can show that, the requests in the system have halved and fit in time, with no cap holding them there.",
	Needs:    needsRemedy,
	FooledBy: "An incident that ends by itself at the same time.",
	Do:       "Keep it on. Refused calls still fail, so the verdict may stay critical.",
}, func(v View) Explanation {
	e := Explanation{
		Title:   "Remedy is working: " + strings.Join(v.Titles(), "; "), // for timelines, which show only titles
		Summary: say.Join(v.inForce(), "It is working: the engine keeps up.", v.failing()),
		Action:  "the remedy is working; keep it on",
	}
	if s := &v.Signals; v.afterCollapse() {
		e.Summary = say.Join(v.inForce(), say.Sentence("The cache is back, at %s hits.", say.Percent(s[metrics.CacheHitShare])), say.Sentence("%s calls still wait.", say.Whole(s[metrics.TotalQueueDepth])))
		e.Action = "the cache is back; keep the remedy on" + say.If(s[metrics.TotalQueueDepth] > 0, " while "+say.Whole(s[metrics.TotalQueueDepth])+" still wait")
	} else if v.has(retryStorm.ID, overload.ID) {
		e.Summary = say.Join(v.inForce(), say.Sentence("It is working: the engine is down to %s requests.", say.Whole(v.Held())))
		e.Action += say.Sentence(" (rates still cover the last %s)", say.Period(v.Window))
	}
	return e
})

var remedyNotEnough = atStage(Entry{
	ID: incident.NotEnough, Title: "Remedy is not enough",
	Fires:    "A remedy has been in force for two timeouts or a window, whichever is longer, and a hold, and is not working. A backlog that is draining gets the time that it needs.",
	Needs:    needsRemedy,
	FooledBy: "Callers who retry without closing, whose old attempts take longer than a timeout to leave.",
	Do:       "Keep it on, and take the next step: a wider refusal or a tighter cap.",
}, func(v View) Explanation {
	e := Explanation{
		Summary:  say.Join(v.inForce(), "It is not enough.", v.failing(), v.queueSummary()),
		Actions:  v.Actions(),
		Remedies: say.List(v.Cap(), v.Replicas(v.Signals[metrics.CallRate])),
	}
	if v.Has[metrics.Evicting] {
		e.Remedies, e.Action = v.ForCollapse(), "the remedy is not enough; "+cmp.Or(remedy.FirstTitle(e.Actions), "the newest call must go first")
		return e
	}
	e.Action = "the remedy is not enough; " + cmp.Or(remedy.FirstTitle(e.Actions), v.CapAction(), "shed more calls, or add capacity")
	return e
})

var remedyHurting = Entry{
	ID: incident.Hurting, Title: "Remedy hurts someone else", Severity: "info",
	Fires:    "Under a remedy that touches everyone, a caller who lost under 5% of its calls before it is refused and loses more.",
	Needs:    "What remedy-applied needs, and the proxy's access log.",
	FooledBy: "A caller whom the incident was about to reach anyway.",
	Do:       "Stop the culprit alone if the proxy can, and then undo the wider remedy.",
	needs:    []need{needsProxy},
	explain: func(v View) Explanation {
		hurt := v.Found[slices.IndexFunc(v.Found, func(f condition.Finding) bool { return f.ID == incident.Hurting })].Caller
		e := Explanation{Summary: say.Join(v.inForce(), "It hurts "+say.Name(hurt)+", which was doing well."), Actions: v.AgainstCulprit()}
		next := "stop the retries at their source, or add capacity"
		for _, c := range v.Callers {
			if c.Name == hurt {
				e.Summary = say.Join(e.Summary, say.Sentence("%s of its calls fail now.", say.Percent(c.FailedShare)))
			}
		}
		switch wider := v.Wider(); {
		case wider != nil && v.has(incident.Applied):
			e.Actions, next = nil, "wait for the narrower one to work"
		case wider != nil && !v.has(incident.NotEnough):
			e.Actions = undos(wider, "Nobody, if the remedy for the culprit is enough by itself.")
		case e.Actions == nil && v.has(incident.NotEnough):
			e.Actions = v.Actions()
		}
		e.Action = "the remedy hurts " + say.Name(hurt) + "; " + cmp.Or(remedy.FirstTitle(e.Actions), next)
		e.Undos, e.Remedies = v.undoCommands(), say.List(v.Unstoppable())
		return e
	},
}

var safeToUndo = atStage(Entry{
	ID: incident.Safe, Title: "Safe to undo",
	Fires:    "A remedy has worked for a window, few attempts time out, no queue stands in the proxy, and it refuses under 5% of the load, so next to nothing would come back.",
	Needs:    "What remedy-applied needs. The refusal of a whole caller shows only in the access log.",
	FooledBy: "A caller that has only paused.",
	Do:       "Run the undo. A cap can also stay.",
}, func(v View) Explanation {
	return Explanation{
		Summary: say.Join(v.inForce(), "It holds back next to nothing now, so it is safe to undo."),
		Action:  "the remedy is safe to undo",
		Actions: undos(v.Applied(), "Nobody at this load. The next surge can start another storm."),
	}
})

func undos(applied []remedy.Action, hurts string) (all []remedy.Action) {
	for _, a := range applied {
		if a.Undo != "" {
			all = append(all, remedy.Action{Title: "undo: " + a.Title, Command: a.Undo, Undo: a.Command, Effect: "That setting is as it was before.", Hurts: hurts})
		}
	}
	return all
}

func atStage(entry Entry, explain func(View) Explanation) Entry {
	entry.Severity, entry.needs = "info", []need{needsProxy}
	entry.explain = func(v View) Explanation {
		e := explain(v)
		if entry.ID != incident.Safe {
			e.Undos = v.undoCommands()
		}
		return e
	}
	return entry
}

func (v View) inForce() string { return "In force: " + strings.Join(v.Titles(), "; ") + "." }

func (v View) undoCommands() (lines []string) {
	for _, applied := range v.Applied() {
		lines = append(lines, say.List(applied.Undo)...)
	}
	return lines
}

// afterCollapse reports whether any backlog is the sessions that a collapse left open.
func (v View) afterCollapse() bool {
	return v.Incident != nil && v.Incident.Cause == metrics.MoreEvictions
}
