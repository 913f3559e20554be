package report

import (
	"encoding/json"
	"io"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/plan"
)

// These types encode as the timeline does: unknown is null, times are UTC, text is cleaned.
type (
	number  float64
	instant time.Time
	text    string
	signals metrics.Signals
)

func (n number) MarshalJSON() ([]byte, error)  { return appendNumber(nil, float64(n)), nil }
func (i instant) MarshalJSON() ([]byte, error) { return appendTime(nil, time.Time(i)), nil }
func (t text) MarshalJSON() ([]byte, error)    { return appendString(nil, string(t)), nil }
func (s signals) MarshalJSON() ([]byte, error) {
	return appendSignals(nil, (*metrics.Signals)(&s)), nil
}

func texts(list []string) []string { return mapped(list, format.Clean) }

// An object's keys are spelt out here, so that renaming a Go field cannot change them.
type object = map[string]any

// JSON writes the story as one object.
func JSON(w io.Writer, story *recipes.Story) error { return writeJSON(w, storyObject(story)) }

func writeJSON(w io.Writer, o object) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(o)
}

func storyObject(story *recipes.Story) object {
	t := newTeller(story)
	t.zone = time.UTC
	t.dated = t.crossesMidnight(story.Span)
	return spanning(story.Span, object{
		"title":        text(t.title()),
		"inconclusive": story.Inconclusive,
		"interval_s":   number(story.Interval.Seconds()),
		"incidents":    mapped(story.Incidents, t.incidentObject),
		"pools":        mapped(story.Pools, poolObject),
		"sources": mapped(story.Sources, func(s recipes.SourceStory) object {
			return object{"target": text(s.Target), "product": text(s.Product), "failing_s": number(s.Failing.Seconds())}
		}),
		"notes":     mapped(story.Notes, func(n recipes.Note) object { return object{"time": instant(n.Time), "text": text(n.Text)} }),
		"gaps":      mapped(story.Gaps, func(gap recipes.Span) object { return spanning(gap, object{}) }),
		"not_shown": texts(t.blindSpots()),
		"omitted":   object{"incidents": story.OmittedIncidents, "notes": story.OmittedNotes, "gaps": story.OmittedGaps},
	})
}

func spanning(span recipes.Span, o object) object {
	o["from"], o["to"] = instant(span.From), instant(span.To)
	return o
}

func poolObject(pool recipes.PoolStory) object {
	held := object{}
	for verdict, d := range pool.Verdicts {
		held[verdict] = number(d.Seconds())
	}
	return object{
		"name": text(pool.Name), "product": text(pool.Product), "proxy": text(pool.Proxy), "engines": pool.Engines,
		"doubt": text(pool.Doubt), "verdicts_s": held, "signals": signals(pool.Mean), "totals": totalsObject(pool.Totals),
	}
}

func (t *teller) incidentObject(in recipes.Incident) object {
	return spanning(in.Span, object{
		"pool":          text(in.Pool),
		"verdict":       in.Main.ID,
		"severity":      in.Main.Severity.String(),
		"confidence":    in.Main.Confidence,
		"summary":       text(t.summary(&in)),
		"began_earlier": in.Earlier,
		"baseline":      periodObject(in.Baseline),
		"triggers":      mapped(in.Triggers, changeObject),
		"tipping":       momentObject(in.Tipping),
		"peak":          momentObject(in.Peak),
		"sustained":     periodObject(&in.Sustained),
		"diagnosis": object{
			"time": instant(in.ExplainedAt), "summary": text(in.Explanation.Summary),
			"evidence": texts(in.Explanation.Evidence), "remedies": texts(mapped(advice(in.Explanation), step.line)),
		},
		"findings": mapped(in.Episodes, func(e recipes.Episode) object {
			return spanning(recipes.Span{From: e.Since, To: e.Until}, object{"id": e.ID, "severity": e.Severity.String(), "confidence": e.Confidence})
		}),
		"callers": json.RawMessage(appendList(nil, in.Callers, appendCaller)),
		"ending":  in.Ending,
		"relief":  mapped(in.Relief, changeObject),
		"totals":  totalsObject(in.Totals),
		"rerun":   plan.AnswerObject(in.Rerun),
		"margins": object{
			"engines": number(in.Margins.Engines), "engines_for_peak": number(in.Margins.EnginesForPeak),
			"tipping_queue": number(in.Margins.TippingQueue), "self_healing_per_s": number(in.Margins.SelfHealingRate),
		},
	})
}

func periodObject(p *recipes.Period) object {
	if p == nil {
		return nil
	}
	return spanning(p.Span, object{"signals": signals(p.Signals)})
}

func momentObject(m *recipes.Moment) object {
	if m == nil {
		return nil
	}
	return object{"time": instant(m.Time), "signals": signals(m.Signals)}
}

func changeObject(c recipes.Change) object {
	return spanning(c.Span, object{"factor": c.Factor, "before": number(c.Before), "after": number(c.After), "reverted": c.Reverted})
}

func totalsObject(t recipes.Totals) object {
	total := func(t recipes.Total) object { return object{"sum": number(t.Sum), "coverage": number(t.Coverage)} }
	return object{
		"calls": total(t.Calls), "lost_calls": total(t.LostCalls), "repeated_executions": total(t.RepeatedExecutions),
		"tokens": total(t.Tokens), "wasted_tokens": total(t.WastedTokens),
		"lost_call_share": number(t.LostShare), "wasted_token_share": number(t.WastedShare), "calls_include_retries": t.Inflated,
	}
}
