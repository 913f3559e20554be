package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
)

// Comparison writes two stories side by side as "md", "html" or "json", and otherwise as text.
func Comparison(w io.Writer, before, after *recipes.Story, as string) error {
	if as == "json" {
		return writeJSON(w, object{"before": storyObject(before), "after": storyObject(after), "pools": mapped(recipes.Compare(before, after), pairObject)})
	}
	d := &document{Title: "Before and after"}
	rows := [][]string{{""}, {"From"}, {"Lasted"}, {"Outcome"}}
	for i, t := range []*teller{newTeller(before), newTeller(after)} {
		for row, text := range []string{[]string{"Before", "After"}[i], t.date(t.From) + " " + t.zoneName(), format.Duration(t.Length()), t.title()} {
			rows[row] = append(rows[row], text)
		}
	}
	d.table(rows)
	for _, p := range recipes.Compare(before, after) {
		d.heading(2, cmp.Or(p.After, p.Before).Name)
		if p.Before == nil || p.After == nil {
			d.paragraph("", "It is in only one of the two.")
			continue
		}
		d.paragraph("Outcome", outcomes[p.Outcome])
		d.table(incidentRows(p))
		d.paragraph("Verdicts before", verdicts(p.Before.Verdicts), p.Before.Doubt)
		d.paragraph("Verdicts after", verdicts(p.After.Verdicts), p.After.Doubt)
		d.table(meanRows(p))
		d.paragraph("Cost before", words.Cost(p.Before.Totals))
		d.paragraph("Cost after", words.Cost(p.After.Totals))
	}
	d.paragraph("", "Figures are means over each period. A change is no proof of its cause: see first whether the load was alike.")
	return d.write(w, as)
}

var outcomes = map[recipes.Outcome]string{
	recipes.Better: "Callers fared better after.", recipes.Worse: "Callers fared worse after.", recipes.Alike: "Callers fared about the same.",
	"": "Too little was seen to say whether callers fared better.",
}

// incidentRows sets the gravest incident of each side by side.
func incidentRows(p recipes.Pair) [][]string {
	rows := [][]string{{"Gravest incident"}, {"Finding"}, {"Cause"}, {"Lasted"}, {"Calls lost"}, {"Ending"}}
	for i, in := range p.Gravest {
		cells := []string{[]string{"Before", "After"}[i], "none", "", "", "", ""}
		if in != nil {
			cells = append(cells[:1], in.Explanation.Title, words.Cause(in.Cause), lasted(in), estimate(in.Cost(), in.Cost().Lost), string(in.Ending))
		}
		for row, cell := range cells {
			rows[row] = append(rows[row], cell)
		}
	}
	if p.Gravest == [2]*recipes.IncidentStory{} {
		return nil
	}
	return rows
}

func meanRows(p recipes.Pair) [][]string {
	rows := [][]string{{"Mean", "Before", "After", "Change"}}
	for _, signal := range append(slices.Clone(compared), metrics.BatchSize, metrics.AnswerLength, metrics.StepTime) {
		if a, b := p.Before.Mean[signal], p.After.Mean[signal]; a > 0 || b > 0 {
			rows = append(rows, []string{signal.Info().Label, format.Signal(signal, a), format.Signal(signal, b), relative(signal, a, b)})
		}
	}
	return rows
}

// relative is empty where a ratio would say more than the figures beside it do.
func relative(signal metrics.Signal, before, after float64) string {
	shown := format.Signal(signal, before)
	switch ratio := after / before; {
	case !metrics.Known(ratio) || shown == format.Signal(signal, after) || !strings.ContainsAny(shown, "123456789"):
		return ""
	case ratio >= 2:
		return format.Number(ratio) + " times"
	default:
		return fmt.Sprintf("%+.0f%%", 100*(ratio-1))
	}
}

func pairObject(p recipes.Pair) object {
	o := object{"name": text(cmp.Or(p.After, p.Before).Name), "change": nil, "outcome": optional(p.Outcome)}
	if p.Before != nil && p.After != nil {
		var change signals
		for i := range change {
			change[i] = p.After.Mean[i] - p.Before.Mean[i]
		}
		o["change"] = change
	}
	return o
}
