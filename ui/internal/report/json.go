package report

import (
	"encoding/json"
	"io"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/incident"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/plan"
)

// These types encode as the timeline does: unknown is null, times are UTC, text is cleaned.
type (
	number   float64
	instant  time.Time
	text     string
	optional string // null if empty
	signals  metrics.Signals
)

func (n number) MarshalJSON() ([]byte, error)   { return appendNumber(nil, float64(n)), nil }
func (i instant) MarshalJSON() ([]byte, error)  { return appendTime(nil, time.Time(i)), nil }
func (t text) MarshalJSON() ([]byte, error)     { return appendString(nil, string(t)), nil }
func (o optional) MarshalJSON() ([]byte, error) { return appendOptional(nil, string(o)), nil }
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
		"warnings":  mapped(story.Warnings, func(warning string) text { return text(warning) }),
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

func (t *teller) incidentObject(in recipes.IncidentStory) object {
	return spanning(in.Span(), object{
		"id":                text(in.ID),
		"cause":             optional(in.Cause.String()),
		"culprit":           optional(in.Culprit),
		"remedies_in_force": texts(in.Remedies),
		"pool":              text(in.Pool),
		"verdict":           in.Main.ID,
		"severity":          in.Main.Severity.String(),
		"confidence":        in.Main.Confidence,
		"summary":           text(t.summary(&in)),
		"began_earlier":     in.Earlier,
		"baseline":          periodObject(in.Baseline),
		"triggers":          mapped(in.Triggers, changeObject),
		"tipping":           momentObject(in.Tipping),
		"peak":              momentObject(in.Peak),
		"sustained":         periodObject(&in.Sustained),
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
		"totals":  totalsObject(in.Cost()),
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

func changeObject(c incident.Change) object {
	return spanning(recipes.Span{From: c.From, To: c.To}, object{"factor": c.Factor.String(), "before": number(c.Before), "after": number(c.After), "reverted": c.Reverted})
}

func totalsObject(t metrics.Totals) object {
	total := func(of metrics.Total) object {
		return object{"sum": number(of.Sum), "coverage": number(t.Coverage(of))}
	}
	return object{
		"calls": total(t.Calls), "lost_calls": total(t.Lost), "repeated_executions": total(t.Repeats),
		"tokens": total(t.Tokens), "wasted_tokens": total(t.WastedTokens),
		"lost_call_share": number(t.Lost.Of(t.Calls)), "wasted_token_share": number(t.WastedTokens.Of(t.Tokens)), "calls_include_retries": t.Inflated(),
	}
}
