package words

import (
	"time"

	"stormtop/internal/say"
	"stormtop/metrics"
)

var restarted = recipe{
	Entry: Entry{
		ID: "restarted", Title: "Restarted", Severity: "info",
		Fires:    "An engine's start time moves forward or its counters start again. It is listed for three windows, and is never the headline. A gap after which the counters carry on is no restart.",
		Needs:    "A page from before the restart.",
		FooledBy: "An address that switches to another replica, on an engine that gives no start time; the second switch corrects it.",
		Do:       "Find out why in the log of the previous process.",
	},
	isItsOwn: true,
	test: func(v View) result {
		return found(len(v.enginesWhere(v.justRestarted)) > 0, Info, Confirmed)
	},
	explain: func(v View) Explanation {
		engines := v.enginesWhere(v.justRestarted)
		if len(engines) == 0 {
			return Explanation{Summary: "An engine restarted."}
		}
		at := engines[0].RestartedAt
		return Explanation{
			Summary:  say.Sentence("%s came back from a restart %s ago. Requests in flight were lost, and its cache is cold.", namesOf(engines), say.Seconds(max(1, v.Node.Time.Sub(at).Seconds()))),
			Action:   "read the previous process's log",
			Evidence: []string{"Its counters started again at " + at.UTC().Format(time.TimeOnly) + " UTC. No rate spans that moment."},
			Remedies: []string{"Read the end of the previous log (kubectl logs --previous, or journalctl), and dmesg for an out-of-memory kill or an Xid error."},
		}
	},
}

func (v View) justRestarted(e *metrics.Engine) bool {
	return !e.RestartedAt.IsZero() && v.Node.Time.Sub(e.RestartedAt) <= 3*v.Judged
}
