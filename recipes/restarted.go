package recipes

import (
	"time"

	"stormtop/metrics"
)

var restarted = recipe{
	Entry: Entry{
		ID: "restarted", Title: "Restarted", Severity: "warning",
		Fires:    "An engine's start time moves forward or its counters start again. It stays for three windows. A gap after which the counters carry on is no restart.",
		Needs:    "A page from before the restart.",
		FooledBy: "An address that switches to another replica, on an engine that gives no start time; the second switch corrects it.",
		Do:       "Find out why in the log of the previous process.",
	},
	prompt: true,
	judge: func(t *trial) ruling {
		return ruleIf(len(t.enginesWhere(t.justRestarted)) > 0, Warning, Confirmed)
	},
	explain: func(v view) Explanation {
		engines := v.enginesWhere(v.justRestarted)
		if len(engines) == 0 {
			return Explanation{Summary: "An engine restarted."}
		}
		at := engines[0].RestartedAt
		return Explanation{
			Summary:  sentence("%s came back from a restart %s ago. Requests in flight were lost, and its cache is cold.", namesOf(engines), seconds(max(1, v.node.Time.Sub(at).Seconds()))),
			Action:   "read the previous process's log",
			Evidence: []string{"Its counters started again at " + at.UTC().Format(time.TimeOnly) + " UTC. No rate spans that moment."},
			Remedies: []string{"Read the end of the previous log (kubectl logs --previous, or journalctl), and dmesg for an out-of-memory kill or an Xid error."},
		}
	},
}

func (v view) justRestarted(e *metrics.Engine) bool {
	return !e.RestartedAt.IsZero() && v.node.Time.Sub(e.RestartedAt) <= 3*v.Judged
}
