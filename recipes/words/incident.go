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
	metrics.MoreCalls: "more calls", metrics.MoreTries: "retries", metrics.LongerPrompts: "longer prompts", metrics.FewerHits: "fewer cache hits", metrics.MoreEvictions: "evictions from the cache",
	metrics.LongerAnswers: "longer answers", metrics.SlowerSteps: "slower steps", metrics.FewerEngines: "fewer engines",
}

// Cause names a factor as the cause of an incident. It is empty for none.
func Cause(f metrics.Factor) string { return causes[f] }

var factors = [...]struct {
	name  string
	write func(float64) say.Figure
	unit  string
}{
	metrics.MoreCalls:     {"calls", say.Rate, ""},
	metrics.MoreAttempts:  {"calls, counting any retries,", say.Rate, ""},
	metrics.LongerPrompts: {"the mean prompt", say.Whole, " tokens"},
	metrics.FewerHits:     {"cache hits", say.Percent, " of prompt tokens"},
	metrics.LongerAnswers: {"the mean answer", say.Whole, " tokens"},
	metrics.SlowerSteps:   {"step time", func(v float64) say.Figure { return say.Number(v, "") }, " times the usual"},
	metrics.FewerEngines:  {"the number of working engines", say.Whole, ""},
	metrics.FewerRefusals: {"refusals", say.Rate, ""},
}

// Change is a trigger or a relief as a clause.
func Change(c incident.Change) string {
	f := factors[c.Factor]
	return say.Sentence("%s %s from %s to %s", f.name, cmp.Or(say.If(c.After < c.Before, "fell"), "rose"), f.write(c.Before), f.write(c.After)) + f.unit
}

// Cost says how many calls some totals show lost, and how many tokens wasted.
func Cost(t metrics.Totals) string {
	return loss(t, t.Lost, t.Calls, "calls", "lost") + " " + loss(t, t.WastedTokens, t.Tokens, "generated tokens", "wasted")
}

// A total that covers less of the time than these is qualified, or withheld.
const MostOfTheTime, LittleOfTheTime = 0.95, 0.05

func loss(t metrics.Totals, part, whole metrics.Total, noun, verb string) string {
	untold, seen, share := fmt.Sprintf("How many %s were %s cannot be told", noun, verb), t.Coverage(part), say.Sentence(" (%s)", say.Percent(part.Of(whole)))
	switch none := part.Sum < 0.5; {
	case seen < LittleOfTheTime, seen < 0.5 && none:
		return untold + "."
	case seen < MostOfTheTime && none:
		return fmt.Sprintf("%s for %s of the time; in the rest, none was.", untold, say.Percent(1-seen))
	case seen < MostOfTheTime:
		return fmt.Sprintf("%s for %s of the time; at least ~%s were.", untold, say.Percent(1-seen), say.Count(part.Sum))
	case !(part.Sum <= whole.Sum):
		return fmt.Sprintf("~%s %s were %s, some of which came before this period.", say.Count(part.Sum), noun, verb)
	case whole.Sum < 0.5:
		return "There were no " + noun + "."
	case none:
		return fmt.Sprintf("Of ~%s %s, none was seen to be %s.", say.Count(whole.Sum), noun, verb)
	}
	return fmt.Sprintf("Of ~%s %s, ~%s were %s%s.", say.Count(whole.Sum), noun, say.Count(part.Sum), verb, share)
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
	if len(in.Relief) > 0 {
		after = " after " + Change(in.Relief[0])
	}
	return "Well again" + after + "."
}
