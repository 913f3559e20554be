package plan

import (
	"math"
	"strings"

	"stormtop/internal/forecast"
	"stormtop/internal/stats"
)

type object map[string]any

// with adds a number, and the ends of its range under keys that have _low and _high before the unit.
func (o object) with(key string, e stats.Estimate) object {
	name, unit := key, ""
	for _, suffix := range []string{"_per_s", "_s"} {
		if stem, ok := strings.CutSuffix(key, suffix); ok && unit == "" {
			name, unit = stem, suffix
		}
	}
	o[key], o[name+"_low"+unit], o[name+"_high"+unit] = number(e.Value), number(e.Low), number(e.High)
	return o
}

// AnswerObject is an answer for JSON, or nil.
func AnswerObject(a *forecast.Answer) map[string]any {
	if a == nil {
		return nil
	}
	o := object{
		"rate_per_s": number(a.Rate), "callers": callersObject(a.Callers), "outcome": a.Outcome.String(), "watched_s": a.Seconds,
		"surge": nil, "heals": nil, "heal_chance": nil, "fixes": fixObjects(a.Fixes),
	}.with("failed_call_share", a.FailedShare).with("longest_wait_s", a.LongestWait)
	if a.Surge.Seconds > 0 && a.Outcome != forecast.Untold {
		o["surge"] = object{"rate_per_s": number(max(a.Surge.Rate, a.Rate)), "slowdown": number(max(1, a.Surge.Slowdown)), "length_s": number(a.Surge.Seconds)}
		o["heals"], o["heal_chance"] = a.HealChance > 0.5, number(a.HealChance)
	}
	if a.Limit == "" { // a rerun
		return o
	}
	o["limit"] = a.Limit
	return o.with("capacity_per_s", a.Capacity).with("first_token_p95_s", a.FirstToken).with("answer_p95_s", a.Answer).
		with("highest_rate_per_s", a.HighestRate).with("replicas_needed", a.Replicas)
}

func callersObject(c forecast.Callers) object {
	return object{"timeout_s": number(c.Timeout), "attempts": c.Attempts, "keep_reading": c.KeepReading}
}

func fixObjects(fixes []forecast.Fix) []object {
	all := []object{}
	for _, fix := range fixes {
		if fix.Value > 0 {
			all = append(all, object{"setting": fix.Setting, "value": fix.Value}.
				with("failed_call_share", fix.FailedShare).with("calm_failed_call_share", fix.CalmFailedShare))
		}
	}
	return all
}

func surveyObject(s *forecast.Survey) object {
	if s == nil {
		return nil
	}
	var curve, cells []object
	for _, p := range s.Curve {
		curve = append(curve, object{"rate_per_s": number(p.Rate)}.with("first_token_p95_s", p.FirstToken).with("answer_p95_s", p.Answer))
	}
	for i, load := range s.Map.Loads {
		for j, surge := range s.Map.Surges {
			cells = append(cells, object{"rate_per_s": number(load), "surge_per_s": number(surge), "outcome": s.Map.Outcomes[i][j].String()})
		}
	}
	return object{
		"callers": callersObject(s.Callers), "surge_length_s": s.Map.Seconds, "heals_after_any_surge": math.IsInf(s.LargestSurge.Value, 1),
		"fixes": fixObjects(s.Fixes), "curve": curve, "map": cells,
	}.with("largest_surge_per_s", s.LargestSurge)
}
