package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/history"
)

// An angle is the charts and figures that bear on what is wrong, the most telling first.
type angle struct {
	charts  []panel
	figures []metrics.Signal
}

// chooseAngle goes by the incident's cause, or else by the headline. What is usual to show comes after.
func (f *frame) chooseAngle() (a angle) {
	against := func(title string, unit metrics.Unit, column int, calm float64) panel {
		return panel{title, unit, floorFor(unit), []curve{of(column, "now", load), {column: level, label: "calm", style: limit, level: calm}}}
	}
	hits := against("Cache hits", metrics.Share, int(metrics.CacheHitShare), f.words.Calm(metrics.FewerHits))
	switch cause, lead := f.words.IncidentCause(), f.scope.Lead().ID; {
	case lead == "down" || lead == "stalled" || cause == metrics.FewerEngines:
		a = angle{[]panel{tokensPanel, presentPanel}, []metrics.Signal{metrics.OutputTokenRate, metrics.FailedShare}}
	case cause == metrics.MoreEvictions:
		a = angle{[]panel{hits, presentPanel, cachePanel}, []metrics.Signal{metrics.CacheHitShare, metrics.SessionsThatFit, metrics.KVShare, metrics.EvictedShare}}
	case cause == metrics.FewerHits:
		a = angle{[]panel{hits, presentPanel, prefillPanel}, []metrics.Signal{metrics.CacheHitShare, metrics.FirstTokenP95, metrics.KVShare, metrics.PromptTokenRate}}
	case cause == metrics.LongerPrompts:
		a = angle{[]panel{against("Prompt length", metrics.Count, history.PoolPrompt, f.words.Calm(cause)), presentPanel, prefillPanel}, []metrics.Signal{metrics.PromptTokenRate, metrics.FirstTokenP95}}
	case cause == metrics.LongerAnswers:
		a = angle{[]panel{against("Answer length", metrics.Count, history.PoolAnswer, f.words.Calm(cause)), presentPanel, stepPanel}, []metrics.Signal{metrics.StepTime, metrics.OutputTokenRate, metrics.KVShare}}
	case cause == metrics.SlowerSteps || lead == "slowdown":
		a = angle{[]panel{against("Slowdown", metrics.Ratio, int(metrics.Slowdown), 1), presentPanel, stepPanel}, []metrics.Signal{metrics.Slowdown, metrics.StepTime}}
	case cause == metrics.MoreTries || lead == "retry-storm" || lead == "late-work":
		a = angle{[]panel{demandPanel, presentPanel, retriesPanel, lossPanel(f.subject), prefillPanel}, []metrics.Signal{f.subject.waste(), metrics.CallerTimeout, metrics.Goodput}}
	case lead == "calls-failing" || lead == "shedding" || lead == "abandoned-work":
		a = angle{[]panel{endingsPanel, presentPanel, lossPanel(f.subject)}, []metrics.Signal{metrics.FailedShare, metrics.CallerTimeout, metrics.Goodput}}
	case lead == "kv-pressure":
		a = angle{[]panel{cachePanel, presentPanel}, []metrics.Signal{metrics.KVShare, metrics.PreemptionRate, metrics.KVBatch}}
	}
	for _, p := range []panel{demandPanel, presentPanel, waitPanel, tokensPanel, cachePanel, lossPanel(f.subject)} {
		if !slices.ContainsFunc(a.charts, func(other panel) bool { return other.title == p.title }) {
			a.charts = append(a.charts, p)
		}
	}
	for _, s := range []metrics.Signal{metrics.OutputTokenRate, metrics.FirstTokenP95, metrics.KVShare, metrics.CacheHitShare, metrics.StepTime, f.subject.waste(), metrics.CallerTimeout} {
		if !slices.Contains(a.figures, s) {
			a.figures = append(a.figures, s)
		}
	}
	return a
}
