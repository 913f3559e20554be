package report

import (
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/format"
)

func (t *teller) tellCallers(in *recipes.IncidentStory, level int) {
	if len(in.Callers) == 0 {
		return
	}
	t.heading(level, "Who was calling")
	t.paragraph("", "At "+t.clock(in.CallersAt)+", the caller who added most load first:")
	rows := [][]string{{"Caller", "GPU", "Calls", "Attempts", "Per call", "Failing", "Most per call", "Timeout"}}
	for _, c := range in.Callers {
		rows = append(rows, []string{
			c.Name, format.Share(c.Share), format.Rate(c.Calls), format.Rate(c.LetIn()), format.Number(c.ExecutionsPerCall),
			format.Share(c.FailedShare), format.Count(c.Tries), format.Seconds(c.Timeout),
		})
	}
	t.table(rows)
}

func appendCaller(b []byte, c *metrics.Caller) []byte {
	b = appendString(append(b, `{"name":`...), c.Name)
	b = appendNumber(append(b, `,"calls_per_s":`...), c.Calls)
	b = appendNumber(append(b, `,"attempts_per_s":`...), c.Attempts)
	b = appendNumber(append(b, `,"refused_per_s":`...), c.Refused)
	b = appendNumber(append(b, `,"executions_per_call":`...), c.ExecutionsPerCall)
	b = appendNumber(append(b, `,"failed_call_share":`...), c.FailedShare)
	b = appendNumber(append(b, `,"gpu_share":`...), c.Share)
	b = appendNumber(append(b, `,"tries":`...), c.Tries)
	b = appendNumber(append(b, `,"timeout_s":`...), c.Timeout)
	b = appendNumber(append(b, `,"waiting":`...), c.Waiting)
	return append(b, '}')
}
