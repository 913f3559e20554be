package dashboard

import (
	"slices"
	"strings"

	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
)

// verdictHeight depends on the screen and the window but not on the words, so
// that rows keep their places as the verdict changes.
func (f *frame) verdictHeight(box canvas.Box) int {
	const longestSummary = 150
	full := 3 + (longestSummary+box.W-3)/max(box.W-2, 1) // with the title, the action and a spare row
	switch {
	case f.screen == overviewScreen:
		return min(full, max(box.H-1, 3))
	case box.H < 12:
		return 1
	case f.screen == detailsScreen || f.screen == helpScreen:
		return 2
	case box.H < 30:
		return 3
	}
	return 4
}

func (f *frame) drawVerdict(box canvas.Box) {
	style := verdictStyle(f.scope.Verdict(), severityOf(f.scope))
	margin := box.CutLeft(2)
	room := box.H - 1
	if f.screen != overviewScreen {
		room-- // a blank row sets it off from the screen
	}
	lines := append([]canvas.Line{f.titleLine(box.W, style)}, f.verdictText(box.W, room)...)
	for y, line := range lines {
		margin.Set(0, y, '┃', style)
		box.Put(0, y, line)
	}
	if hint := keyHint("enter", "details"); f.screen == overviewScreen && lines[0].Width()+hint.Width()+2 <= box.W {
		box.PutRight(0, hint)
	}
}

func severityOf(s *recipes.Snapshot) recipes.Severity {
	if len(s.Findings) == 0 {
		return 0
	}
	return s.Findings[0].Severity
}

func (f *frame) titleLine(width int, style canvas.Style) canvas.Line {
	title := (style | canvas.Bold | canvas.Reverse).Text(" " + strings.ToUpper(f.headline.Title) + " ")
	var parts []canvas.Line
	if len(f.scope.Findings) > 0 {
		finding := f.scope.Findings[0]
		if len(f.snapshot.Pools) > 1 {
			parts = append(parts, canvas.Bold.Text(finding.Pool))
		}
		parts = append(parts, canvas.Plain.Text(f.lasted(finding)), canvas.Plain.Text(string(finding.Confidence)), style.Text(finding.Severity.String()))
	}
	parts = append(parts, f.others()...)
	room := width - title.Width() - 1
	if rest := canvas.Fit(room, " · ", parts...); rest.Width() <= room {
		return canvas.Join(" ", title, rest)
	}
	return title
}

// others names this pool's lesser findings, and counts the other pools that need someone.
func (f *frame) others() (parts []canvas.Line) {
	elsewhere, worst := map[string]bool{}, recipes.Severity(0)
	for _, finding := range f.snapshot.Findings {
		if finding.Pool != f.pool.Name && finding.Severity > recipes.Info {
			elsewhere[finding.Pool], worst = true, max(worst, finding.Severity)
		}
	}
	if len(elsewhere) > 0 {
		parts = append(parts, severityStyle(worst).Text("+"+count(len(elsewhere), "pool")+" in trouble"))
	}
	if findings := f.poolFindings(); len(findings) > 1 {
		parts = append(parts, canvas.Faint.Text("+"+count(len(findings)-1, "finding")))
	}
	return parts
}

func (f *frame) poolFindings() []recipes.Finding {
	return slices.DeleteFunc(slices.Clone(f.scope.Findings), func(finding recipes.Finding) bool {
		return finding.Pool != f.scope.Findings[0].Pool
	})
}

func (f *frame) lasted(finding recipes.Finding) string {
	age := format.Duration(f.snapshot.Time.Sub(finding.Since))
	if finding.Earlier {
		return "for at least " + age
	}
	return "for " + age
}

// verdictText is the summary and the first remedy in so many rows. The remedy
// is kept whole for as long as the summary has half of the rows.
func (f *frame) verdictText(width, rows int) []canvas.Line {
	summary := canvas.Wrap(width, nil, canvas.Plain, f.headline.Summary)
	action := canvas.Wrap(width, canvas.Bold.Text("Now: "), canvas.Bold, f.headline.Action)
	action = shorten(action, max(rows/2, rows-len(summary)))
	return slices.Concat(shorten(summary, rows-len(action)), action)
}

// shorten keeps the first lines, and marks the cut.
func shorten(lines []canvas.Line, rows int) []canvas.Line {
	switch {
	case rows <= 0:
		return nil
	case len(lines) == rows+1 && lines[rows] == nil: // the blank line that ends a section
		return lines[:rows]
	case len(lines) > rows:
		lines[rows-1] = lines[rows-1].Add(canvas.Plain, " …")
		return lines[:rows]
	}
	return lines
}
