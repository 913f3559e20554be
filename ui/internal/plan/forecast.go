package plan

import (
	"fmt"
	"math"
	"strings"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

// A Section is rows under a sentence, which may be empty.
type Section struct {
	Title string
	Rows  []Row
}

func (s *Section) add(known bool, label, value, note string) {
	if known {
		s.Rows = append(s.Rows, Row{label, value, note})
	}
}

// Simulated is what a plan has beyond its Rows. The first section carries on from those.
func Simulated(p recipes.Plan) []Section {
	var today Section
	wait, sized := format.Seconds(p.MaxWait.Seconds()), p.Answer != nil && p.Answer.Target != forecast.Target{}
	today.add(metrics.Known(p.RateForWait) && !sized, "Safe rate", "~"+format.Rate(p.RateForWait), "95% of calls wait under "+wait)
	today.add(metrics.Known(p.Replicas) && !sized && p.WhatIf.Prompt+p.WhatIf.Answer == 0, "Replicas", format.Count(p.Replicas),
		fmt.Sprintf("for %s at that wait; now %d", format.Rate(p.Rate), p.Engines))
	today.add(metrics.Known(p.LongestStall), "Longest stall", "~"+format.Seconds(p.LongestStall), "a longer one can start a retry loop")
	today.add(math.IsInf(p.LongestStall, 1), "Longest stall", "any", "at today's rate it always heals")

	switch s, a := p.Survey, p.Answer; {
	case a != nil:
		return append([]Section{today, answer(a)}, Fixes("Any one of these would prevent the loop:", a.Fixes)...)
	case s != nil:
		today.Rows = append(today.Rows, largestSurge(s)...)
		title := fmt.Sprintf("Any one of these keeps even %s from leaving a loop. As things are, %s of calls fail on a calm day.",
			surge(s.Harsh.Surge), format.Share(s.CalmFailedShare.Value))
		return append([]Section{today}, Fixes(title, s.Fixes)...)
	}
	return []Section{today}
}

func largestSurge(s *forecast.Survey) []Row {
	const label = "Heals after"
	switch largest, length := s.LargestSurge, format.Seconds(forecast.PlausibleSeconds); {
	case math.IsInf(largest.Value, 1):
		return []Row{{label, "any surge", "of " + length + " that was tried"}}
	case largest.Value > s.Rate:
		times := fmt.Sprintf("%sx today's calls, for %s", format.Number(largest.Value/s.Rate), length)
		return []Row{{label, "~" + format.Rate(largest.Value), ranged(largest, format.Number, times)}}
	case largest.Value >= 0:
		return []Row{{label, "no surge", "even today's calls can tip it"}}
	}
	return nil
}

func answer(a *forecast.Answer) Section {
	s := Section{Title: "What if " + Scenario(a.Scenario, a.Change) + "?"}
	s.add(true, "Outcome", a.Outcome.String(), outcome(a))
	s.add(a.FailedShare.Known() && metrics.Known(a.Timeout), "Calls that fail", about(a.FailedShare.Value, format.Share),
		ranged(a.FailedShare, format.Share, "of those in the first "+format.Seconds(a.Seconds)))
	s.add(a.Surge.Seconds > 0 && a.LongestWait.Known(), "Longest wait", about(a.LongestWait.Value, format.Seconds), ranged(a.LongestWait, format.Seconds, "before an answered call starts"))
	var steady, spare string
	if a.Surge.Seconds > 0 {
		steady = "without the surge"
	}
	if a.Spare > 0 {
		spare = fmt.Sprintf(", with %d down", a.Spare)
	}
	s.add(a.FirstToken.Known(), "First token p95", about(a.FirstToken.Value, format.Seconds), ranged(a.FirstToken, format.Seconds, steady))
	s.add(a.Answer.Known(), "Answer p95", about(a.Answer.Value, format.Seconds), ranged(a.Answer, format.Seconds, steady))
	load := stats.Estimate{Value: a.Rate / a.Capacity.Value, Low: a.Rate / a.Capacity.High, High: a.Rate / a.Capacity.Low}
	s.add(true, "Capacity used", about(load.Value, format.Share), ranged(load, format.Share, "of ~"+format.Rate(a.Capacity.Value)))
	s.add(true, "Limit", string(a.Limit), "")

	sized := a.Replicas.Known()
	s.add(a.HighestRate.Known() && !sized, "Highest rate", "none", "even a nearly idle engine misses "+target(a.Target))
	s.add(sized, "Highest rate", about(a.HighestRate.Value, format.Rate), ranged(a.HighestRate, format.Number, "for 95% to get "+target(a.Target)+spare))
	s.add(sized, "Replicas", format.Count(a.Replicas.Value), ranged(a.Replicas, format.Count, "for that at "+format.Rate(a.Rate)+spare))
	return s
}

func outcome(a *forecast.Answer) string {
	text := [...]string{
		forecast.Untold: "it was not simulated", forecast.Fine: "few calls fail, and none waits a minute", forecast.Heals: "calls fail, and then it is well again",
		forecast.Fails: "answers take longer than callers wait", forecast.Loops: "calls would fit, but retries keep it down",
		forecast.Collapses:  "sessions evict one another from the cache, and go on doing so",
		forecast.Overloaded: "more calls come than it can serve",
	}[a.Outcome]
	switch {
	case a.Outcome != forecast.Heals:
	case a.Callers == forecast.Patient:
		text = "sessions evict one another, until enough of them have ended"
	case a.HealChance < 0.5:
		text = "calls fail, and still do after " + format.Seconds(a.Seconds)
	case a.LongestWait.Value >= tuning.LongWait:
		text = "calls wait up to " + format.Seconds(a.LongestWait.Value) + ", and then it is well again"
	}
	if tenths := math.Round(10 * a.RecoveryChance); tenths > 0 && tenths < 10 {
		text += fmt.Sprintf("; %.0f in 10 runs end well", tenths)
	}
	return text
}

// Scenario words one, as a clause.
func Scenario(s forecast.Scenario, c forecast.Change) string {
	parts := []string{"calls come at " + format.Rate(s.Rate)}
	add := func(given bool, text string, args ...any) {
		if given {
			parts = append(parts, fmt.Sprintf(text, args...))
		}
	}
	add(s.Surge.Seconds > 0, "with %s", surge(s.Surge))
	add(c.Prompt > 0, "prompts are %gx", c.Prompt)
	add(c.Answer > 0, "answers are %gx", c.Answer)
	add(c.KV > 0, "the KV cache is %gx", c.KV)
	add(c.Slots > 0, "on %d slots", c.Slots)
	add(c.Replicas == 1, "on 1 replica")
	add(c.Replicas > 1, "on %d replicas", c.Replicas)
	add(metrics.Known(s.Timeout), "and %s", Callers(s.Callers))
	return strings.Join(parts, ", ")
}

// Callers words them, as a clause.
func Callers(c forecast.Callers) string {
	text := "callers wait " + format.Seconds(c.Timeout)
	switch {
	case c.Attempts == 1:
		return text + " and never retry"
	case c.KeepReading:
		return text + fmt.Sprintf(" and make %d attempts without closing any", c.Attempts)
	}
	return text + fmt.Sprintf(" and make %d attempts", c.Attempts)
}

func surge(s forecast.Surge) string {
	var what []string
	if s.Rate > 0 {
		what = append(what, "a surge to "+format.Rate(s.Rate))
	}
	if s.Slowdown > 0 {
		what = append(what, "steps "+format.Number(s.Slowdown)+"x slower")
	}
	return strings.Join(what, " and ") + " for " + format.Seconds(s.Seconds)
}

func target(t forecast.Target) string {
	var parts []string
	for i, seconds := range [...]float64{t.Wait, t.FirstToken, t.Whole} {
		if seconds > 0 {
			parts = append(parts, [...]string{"a start", "a first token", "an answer"}[i]+" within "+format.Seconds(seconds))
		}
	}
	return strings.Join(parts, " and ")
}

// Fixes is a section of the settings that worked, or none.
func Fixes(title string, fixes []forecast.Fix) []Section {
	s := Section{Title: title}
	for _, fix := range fixes {
		label, value := "Attempts", format.Count(fix.Value)
		switch fix.Setting {
		case forecast.Budget:
			label, value = "Retry budget", format.Share(fix.Value)
		case forecast.Cap:
			label = "Cap in flight"
		case forecast.Timeout:
			label, value = "Timeout", format.Seconds(fix.Value)
		case forecast.Attempts:
		}
		s.add(fix.Value > 0, label, value, fmt.Sprintf("%s of calls fail in the surge, and %s on a calm day",
			about(fix.FailedShare.Value, format.Share), about(fix.CalmFailedShare.Value, format.Share)))
	}
	switch {
	case len(fixes) == 0:
		return nil
	case len(s.Rows) == 0:
		s.Title = "No cap, retry budget, timeout or number of attempts is enough by itself: it needs more room."
	}
	return []Section{s}
}

func about(v float64, write func(float64) string) string {
	text := write(v)
	if text[0] == '<' || v == 0 {
		return text
	}
	return "~" + text
}

// ranged gives an estimate's range, if it has one, and a remark.
func ranged(e stats.Estimate, write func(float64) string, remark string) string {
	text := write(e.Low) + " to " + write(e.High)
	if !metrics.Known(e.High) {
		text = "at least " + write(e.Low)
	}
	if write(e.Low) == write(e.High) {
		return remark
	}
	return strings.TrimSuffix(text+"; "+remark, "; ")
}
