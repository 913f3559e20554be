package words

import (
	"cmp"
	"fmt"
	"time"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/condition"
	"stormtop/recipes/incident"
)

// causes name each factor as a cause.
var causes = [...]string{
	metrics.MoreCalls: "more calls", metrics.MoreTries: "retries", metrics.LongerPrompts: "longer prompts", metrics.FewerHits: "fewer cache hits", metrics.MoreEvictions: "evictions",
	metrics.LongerAnswers: "longer answers", metrics.SlowerSteps: "slower steps", metrics.FewerEngines: "fewer engines",
}

// Cause names a factor as the cause of an incident. It is empty for none.
func Cause(f metrics.Factor) string { return causes[f] }

// factors have a label for beside a number, and a name and unit for a sentence.
var factors = [...]struct {
	label, name string
	write       func(float64) say.Figure
	unit        string
}{
	metrics.MoreCalls:     {"calls", "calls", say.Rate, ""},
	metrics.MoreAttempts:  {"attempts", "attempts", say.Rate, ""},
	metrics.MoreTries:     {"attempts/call", "attempts per call", func(v float64) say.Figure { return say.Number(v, "") }, ""},
	metrics.LongerPrompts: {"prompt length", "the mean prompt", say.Whole, " tokens"},
	metrics.FewerHits:     {"cache hits", "cache hits", say.Percent, ""},
	metrics.LongerAnswers: {"answer length", "the mean answer", say.Whole, " tokens"},
	metrics.SlowerSteps:   {"slowdown", "step time", say.Times, " the usual"},
	metrics.FewerEngines:  {"working engines", "the number of working engines", say.Whole, ""},
	metrics.FewerRefusals: {"refused", "refusals", say.Rate, ""},
}

// Change is a trigger or a relief as a clause.
func Change(c incident.Change) string {
	f := factors[c.Factor]
	return say.Sentence("%s %s from %s to %s", f.name, cmp.Or(say.If(c.After < c.Before, "fell"), "rose"), f.write(c.Before), f.write(c.After)) + f.unit
}

// Cost says how many calls some totals show lost, and how many tokens wasted.
func Cost(t metrics.Totals) string {
	calls, tokens := loss(t, t.Lost, t.Calls, "calls", "lost"), loss(t, t.WastedTokens, t.Tokens, "output tokens", "wasted")
	const untold = "The data does not show how many "
	if calls == "" && tokens == "" {
		return untold + "calls were lost, or output tokens wasted."
	}
	return cmp.Or(calls, untold+"calls were lost.") + " " + cmp.Or(tokens, untold+"output tokens were wasted.")
}

// A total that covers less of the time than these is qualified, or withheld.
const MostOfTheTime, LittleOfTheTime = 0.95, 0.05

// loss is empty if too little of the time could be counted to say anything.
func loss(t metrics.Totals, part, whole metrics.Total, noun, verb string) string {
	seen, few := t.Coverage(part), part.Sum < LittleOfTheTime*whole.Sum
	switch none := part.Sum < 0.5 || part.Sum < whole.Sum/1e4; {
	case seen < LittleOfTheTime, seen < 0.5 && (none || few):
		return ""
	case seen < MostOfTheTime && none:
		return fmt.Sprintf("No %s were %s in the %s of the time that could be counted.", noun, verb, say.Percent(seen))
	case seen < MostOfTheTime:
		return fmt.Sprintf("At least ~%s %s were %s; only %s of the time could be counted.", say.Count(part.Sum), noun, verb, say.Percent(seen))
	case !(part.Sum <= whole.Sum):
		return fmt.Sprintf("~%s %s were %s, some from before this period.", say.Count(part.Sum), noun, verb)
	case whole.Sum < 0.5:
		return "There were no " + noun + "."
	case none:
		return fmt.Sprintf("No %s were seen to be %s.", noun, verb)
	}
	return fmt.Sprintf("~%s of ~%s %s were %s%s.", say.Count(part.Sum), say.Count(whole.Sum), noun, verb, say.Sentence(" (%s)", say.Percent(part.Of(whole))))
}

// Account tells the pool's open incident so far, in a few lines. There are none without one.
func (v View) Account() []string {
	in := v.Incident
	if !in.Open() {
		return nil
	}
	began := cmp.Or(say.If(in.Earlier, "was under way"), "began") + " at " + in.Start.UTC().Format(time.TimeOnly) + " UTC"
	if len(in.Triggers) > 0 {
		began += ", when " + Change(in.Triggers[0])
	}
	return say.List(
		say.Join("Incident "+in.ID+" "+began+".", say.If(!in.TriggerPassed().IsZero(), "That has passed.")),
		say.Join(say.Sentence("Cause: %s.", causes[in.Cause]), say.Sentence("Culprit: %s.", v.Who(in.Culprit)), say.If(in.Loop, "It sustains itself.")),
		Cost(in.Cost()))
}

// recovery says that an incident has just ended, and what had changed.
func (v View) recovery() string {
	in := v.Incident
	if in == nil || in.Open() || in.Main.Severity <= condition.Info || v.Node.Time.Sub(in.End) > max(time.Minute, 2*v.Judged) {
		return ""
	}
	after := say.If(in.Ending == incident.AfterRestart, " after a restart")
	if after == "" && len(in.Relief) > 0 {
		after = " after " + Change(in.Relief[0])
	}
	return "Well again" + after + "."
}
