package dashboard

import (
	"slices"
	"strconv"
	"strings"

	"stormtop/recipes"
	"stormtop/recipes/condition"
	"stormtop/recipes/words"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

// verdictHeight depends on the screen and the window but not on the words, so
// that rows keep their places as the verdict changes.
func (f *frame) verdictHeight(size view.Size) int {
	const longestSummary = 150
	full := 3 + (longestSummary+size.W-3)/max(size.W-2, 1) // with the title, the action and a spare row
	switch {
	case f.screen == overviewScreen:
		return min(full, max(size.H-1, 3))
	case size.H < 12:
		return 1
	case f.screen == detailsScreen || f.screen == helpScreen:
		return 2
	case size.H < 30:
		return 3
	}
	return 4
}

func (f *frame) verdictView(size view.Size) view.Text {
	const barWidth = 2
	style := verdictStyle(f.scope.Verdict(), f.scope.Lead().Severity)
	width, room := size.W-barWidth, size.H-1
	if f.screen != overviewScreen {
		room-- // a blank row sets it off from the screen
	}
	line, hint := f.titleLine(width, style), keyHint("enter", "details")
	title := view.Columns(view.Size{W: width, H: 1}, view.Whole(line), view.Fill(f.alsoView), view.Whole(hint).If(f.screen == overviewScreen))
	return style.Quote(view.Stack(append([]view.Text{title}, f.verdictText(width, room)...)...))
}

func (f *frame) titleLine(width int, style view.Style) view.Text {
	title := style.Strong().Badge().Text(" " + strings.ToUpper(f.headline.Title) + " ")
	var parts []view.Text
	if finding := f.scope.Lead(); finding.ID != "" {
		if names := f.culprits(); len(names) > 0 {
			who := shortName(names[0], width/3+4)
			if len(names) > 1 {
				who += " +" + strconv.Itoa(len(names)-1)
			}
			parts = append(parts, view.Bold.Text(who))
		}
		if len(f.snapshot.Pools) > 1 {
			parts = append(parts, view.Bold.Text(finding.Pool))
		}
		parts = append(parts, view.Plain.Text(f.lasted(f.dated(finding))), f.restart(), view.Plain.Text(string(finding.Confidence)), style.Text(finding.Severity.String()))
	} else {
		parts = append(parts, f.restart())
	}
	parts = append(parts, f.elsewhere())
	room := width - title.Width() - 1
	if rest := view.Fit(room, " · ", parts...); rest.Width() <= room {
		return view.Join(" ", title, rest)
	}
	return title
}

// culprits are the engines that the headline singles out.
func (f *frame) culprits() []string {
	if len(f.pool.Engines) < 2 {
		return nil
	}
	return f.headline.Engines
}

// elsewhere counts the other pools that need someone.
func (f *frame) elsewhere() view.Text {
	elsewhere, worst := map[string]bool{}, recipes.Severity(0)
	for _, finding := range f.snapshot.Findings {
		if finding.Pool != f.pool.Name && finding.Severity > recipes.Info {
			elsewhere[finding.Pool], worst = true, max(worst, finding.Severity)
		}
	}
	if len(elsewhere) == 0 {
		return ""
	}
	return severityStyle(worst).Text("+" + count(len(elsewhere), "pool") + " in trouble")
}

// alsoView names the pool's lesser findings, as far as they fit whole. A restart and a remedy have places of their own.
func (f *frame) alsoView(size view.Size) (text view.Text) {
	lead := "also: "
	for _, finding := range f.lesserFindings() {
		if longer := text + view.Faint.Text(lead+words.Title(finding.ID)); finding.ID != condition.Restarted && !finding.FollowsRemedy() && longer.Width() <= size.W {
			text, lead = longer, ", "
		}
	}
	return text
}

// restart says that an engine has just restarted, which is never the headline.
func (f *frame) restart() view.Text {
	for _, finding := range f.lesserFindings() {
		if finding.ID == condition.Restarted {
			return view.Yellow.Text("engine restarted " + format.Duration(f.snapshot.Time.Sub(finding.Since)) + " ago")
		}
	}
	return ""
}

// lesserFindings are the pool's, without the headline.
func (f *frame) lesserFindings() []recipes.Finding {
	return slices.DeleteFunc(slices.Clone(f.scope.Findings), func(finding recipes.Finding) bool {
		return finding.Pool != f.pool.Name || finding.ID == f.scope.Lead().ID
	})
}

// dated gives the headline its incident's age, so that the clock runs on as one finding follows another.
func (f *frame) dated(lead recipes.Finding) recipes.Finding {
	if in := f.words.Incident; in.Open() && lead.Severity > recipes.Info {
		lead.Since, lead.Earlier = in.Start, in.Earlier
	}
	return lead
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
func (f *frame) verdictText(width, rows int) []view.Text {
	text := f.headline.Summary
	// A pod's name can fill half a row, and the title has it already.
	if names := f.culprits(); len(names) == 1 && len(text) > width && strings.HasPrefix(text, names[0]+" ") {
		text = "It" + strings.TrimPrefix(text, names[0])
	}
	summary := view.Wrap(width, "", view.Plain, text)
	next := f.headline.Action
	if len(f.headline.Actions) > 0 || f.headline.Lines != "" {
		next += " (y copies it)"
	}
	if f.headline.Asks && f.options.Hint != nil {
		next += ". T gives the callers' timeout"
	}
	action := view.Wrap(width, view.Bold.Text("Now: "), view.Bold, next)
	action = shorten(action, max(rows/2, rows-len(summary)))
	return slices.Concat(shorten(summary, rows-len(action)), action)
}

// abridged shows as many of the lines as fit.
func abridged(lines []view.Text) view.View {
	return func(size view.Size) view.Text { return view.Stack(shorten(lines, size.H)...) }
}

// shorten keeps the first lines, and marks the cut.
func shorten(lines []view.Text, rows int) []view.Text {
	switch {
	case rows <= 0:
		return nil
	case len(lines) == rows+1 && lines[rows] == "": // the blank line that ends a section
		return lines[:rows]
	case len(lines) > rows:
		lines[rows-1] += " …"
		return lines[:rows]
	}
	return lines
}
