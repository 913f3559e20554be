// Package report writes diagnoses as files: the JSON timeline, and the story
// of a recording as text, Markdown, HTML and JSON.
package report

import (
	"math"
	"strconv"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

const jsonTime = "2006-01-02T15:04:05.000Z"

// AppendLine appends the snapshot as one line of the JSON timeline. A day has
// 86,400 of them, nearly all numbers, so they bypass encoding/json's reflection.
func AppendLine(b []byte, s *recipes.Snapshot) []byte {
	return append(appendFields(b, s, ""), "}\n"...)
}

// appendFields leaves the object open. A doubt makes the verdict unknown.
func appendFields(b []byte, s *recipes.Snapshot, doubt string) []byte {
	findings := mapped(s.Findings, func(f recipes.Finding) explained { return explained{f, s.Explain(f)} })
	verdict, summary := s.Verdict(), doubt
	switch {
	case doubt != "":
		verdict = recipes.Unknown
	case s.Lead().ID != "":
		summary = findings[0].Summary
	default:
		summary = s.Headline().Summary
	}
	worst := &metrics.Pool{Signals: metrics.NoSignals()}
	if len(s.Pools) > 0 {
		worst = &s.Pools[0]
	}
	b = appendTime(append(b, `{"time":`...), s.Time)
	b = appendNumber(append(b, `,"elapsed_s":`...), s.Elapsed.Seconds())
	b = appendNumber(append(b, `,"window_s":`...), worst.Window.Seconds())
	b = appendString(append(b, `,"verdict":`...), verdict)
	b = appendString(append(b, `,"summary":`...), summary)
	b = appendIncident(append(b, `,"incident":`...), s.Cases[worst.Name].Incident)
	b = appendList(append(b, `,"findings":`...), findings, appendFinding)
	b = append(b, `,"signals":`...)
	from := len(b)
	b = appendSignals(b, &worst.Signals)
	worstSignals := b[from:]
	b = appendList(append(b, `,"callers":`...), worst.Callers, appendCaller)
	b = appendList(append(b, `,"pools":`...), s.Pools, func(b []byte, pool *metrics.Pool) []byte {
		b = appendString(append(b, `{"name":`...), pool.Name)
		b = appendString(append(b, `,"verdict":`...), s.PoolVerdict(pool.Name))
		b = appendNumber(append(b, `,"window_s":`...), pool.Window.Seconds())
		b = append(b, `,"signals":`...)
		if pool == worst {
			return append(append(b, worstSignals...), '}')
		}
		return append(appendSignals(b, &pool.Signals), '}')
	})
	b = appendList(append(b, `,"sources":`...), s.Sources, appendSource)
	return appendStrings(append(b, `,"notes":`...), s.Notes)
}

func appendIncident(b []byte, in *recipes.Incident) []byte {
	if !in.Open() {
		return append(b, "null"...)
	}
	b = appendString(append(b, `{"id":`...), in.ID)
	b = appendTime(append(b, `,"since":`...), in.Start)
	b = appendOptional(append(b, `,"cause":`...), in.Cause.String())
	b = strconv.AppendBool(append(b, `,"self_sustaining":`...), in.Loop)
	b = appendOptional(append(b, `,"culprit":`...), in.Culprit)
	return append(b, '}')
}

func appendOptional(b []byte, s string) []byte {
	if s == "" {
		return append(b, "null"...)
	}
	return appendString(b, s)
}

type explained struct {
	recipes.Finding
	recipes.Explanation
}

func appendFinding(b []byte, f *explained) []byte {
	b = appendString(append(b, `{"id":`...), f.ID)
	b = appendString(append(b, `,"pool":`...), f.Pool)
	b = appendString(append(b, `,"severity":`...), f.Severity.String())
	b = appendString(append(b, `,"confidence":`...), string(f.Confidence))
	b = appendTime(append(b, `,"since":`...), f.Since)
	b = strconv.AppendBool(append(b, `,"began_earlier":`...), f.Earlier)
	b = appendString(append(b, `,"summary":`...), f.Summary)
	b = appendStrings(append(b, `,"evidence":`...), evidence(&f.Explanation))
	b = appendStrings(append(b, `,"remedies":`...), f.Remedies)
	b = appendList(append(b, `,"actions":`...), f.Actions, appendAction)
	b = appendStrings(append(b, `,"engines":`...), f.Finding.Engines)
	return append(b, '}')
}

func appendSource(b []byte, source *metrics.Source) []byte {
	b = appendString(append(b, `{"target":`...), source.Target)
	b = appendString(append(b, `,"product":`...), source.Product)
	b = append(b, `,"problem":`...)
	if source.Problem.Kind == "" {
		return append(b, "null}"...)
	}
	b = appendString(append(b, `{"kind":`...), string(source.Problem.Kind))
	b = appendString(append(b, `,"detail":`...), source.Problem.Detail)
	return append(b, "}}"...)
}

func appendSignals(b []byte, signals *metrics.Signals) []byte {
	b = append(b, '{')
	for i, value := range signals {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(b, '"'), metrics.Signal(i).Info().Key...)
		b = appendNumber(append(b, `":`...), value)
	}
	return append(b, '}')
}

// appendNumber keeps four decimals; more would be noise.
func appendNumber(b []byte, v float64) []byte {
	switch v = math.Round(v*1e4) / 1e4; {
	case !metrics.Known(v):
		return append(b, "null"...)
	case v == 0: // not -0
		return append(b, '0')
	}
	return strconv.AppendFloat(b, v, 'f', -1, 64)
}

func appendTime(b []byte, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(b, '"'), jsonTime), '"')
}

// Once cleaned, only quotes and backslashes need escaping.
var escapeQuotes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func appendString(b []byte, s string) []byte {
	return append(append(append(b, '"'), escapeQuotes.Replace(format.Clean(s))...), '"')
}

func appendStrings(b []byte, list []string) []byte {
	return appendList(b, list, func(b []byte, s *string) []byte { return appendString(b, *s) })
}

func appendList[T any](b []byte, list []T, appendOne func([]byte, *T) []byte) []byte {
	b = append(b, '[')
	for i := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendOne(b, &list[i])
	}
	return append(b, ']')
}
