package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/metrics"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
)

// load describes a pool's work in one or two sentences, leaving out what is unknown.
func load(s *metrics.Signals) string {
	return sentence(
		cmp.Or(phrase(s, metrics.CallRate, "calls came at %s"), phrase(s, metrics.ArrivalRate, "attempts came at %s")),
		phrase(s, metrics.Capacity, "capacity was %s"),
	) + " " + say.Sentence("%s requests ran and %s waited.", say.Whole(s[metrics.BatchSize]), say.Whole(s[metrics.TotalQueueDepth]))
}

// phrase puts a signal into a template, or returns "" if it is unknown.
func phrase(s *metrics.Signals, signal metrics.Signal, template string) string {
	if !metrics.Known(s[signal]) {
		return ""
	}
	return fmt.Sprintf(template, format.Signal(signal, s[signal]))
}

// sentence joins the clauses that are not empty: "A, b and c."
func sentence(clauses ...string) string {
	clauses = slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" })
	last := len(clauses) - 1
	if last < 0 {
		return ""
	}
	text := clauses[last]
	if last > 0 {
		text = strings.Join(clauses[:last], ", ") + " and " + text
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// estimate writes one of some totals, and says if it was often not kept.
func estimate(of metrics.Totals, total metrics.Total) string {
	switch text, seen := format.Count(total.Sum), of.Coverage(total); {
	case seen >= words.MostOfTheTime && text == "0":
		return text
	case seen >= words.MostOfTheTime:
		return "~" + text
	case seen >= words.LittleOfTheTime && text != "0":
		return "at least ~" + text
	}
	return format.Unknown
}
