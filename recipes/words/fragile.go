package words

import (
	"fmt"

	"stormtop/internal/forecast"
	"stormtop/internal/say"
	"stormtop/internal/tuning"
)

// Fragile is the ID of the one finding that is a forecast, and no event.
const Fragile = "fragile"

var fragile = recipe{
	Entry: Entry{
		ID: Fragile, Title: "Would not recover from a surge", Severity: "info",
		Fires:    "The pool is healthy, but in simulation twice today's calls for a minute leave a retry loop. It is never the headline.",
		Needs:    "A capacity, and the callers' timeout and attempts: from --client-timeout and --client-attempts, or an access log.",
		FooledBy: "Callers who differ from one another, or a cap or retry budget that is already in place. It supposes that callers close an attempt before they retry.",
		Do:       "Run stormtop capacity, which sizes a cap, a retry budget and a timeout.",
	},
	needs: []need{needsTokens, needsTimeout},
	test: func(v View) result {
		limit := forecast.Plausible * 1.0
		if v.active {
			limit *= tuning.Mismatch // a quick simulation is no sharper
		}
		return found(v.Outlook.Simulated() && v.Outlook.Margin < limit && v.worst < Warning && v.state == Calm && v.QuietVerdict() == Healthy, Info, Likely)
	},
	explain: func(v View) Explanation {
		o := v.Outlook
		summary := say.Sentence("A minute at more than ~%s today's calls (%s) would leave a retry loop.", say.Times(o.Margin), say.Rate(o.Margin*o.Rate))
		if o.Margin <= 1 {
			summary = "Even today's calls could tip it into a retry loop."
		}
		return Explanation{
			Summary:  summary,
			Action:   "run stormtop capacity",
			Evidence: []string{fmt.Sprintf("Simulated at %s, with callers who give up after %s and make %d attempts.", say.Rate(o.Rate), say.Seconds(o.Callers.Timeout), o.Callers.Attempts)},
			Remedies: []string{"stormtop capacity sizes the attempts, retry budget, cap and timeout that would prevent it, with what each costs."},
		}
	},
}
