package dashboard

import (
	"slices"

	"stormtop/recipes"
	"stormtop/ui/internal/view"
)

// Prose is hard to read on longer lines.
const proseWidth = 110

// detailsView gives each of the pool's findings, the headline first, without repeating what they share.
func (f *frame) detailsView(size view.Size) view.Text {
	width := min(size.W, proseWidth)
	lines := slices.Concat(explanation(size.W, f.headline), section("Incident", bullets(width, f.words.Account())))
	said := slices.Concat(f.headline.Remedies, f.headline.Evidence)
	given := f.headline.Actions
	isSaid := func(text string) bool { return slices.Contains(said, text) }
	for _, finding := range f.lesserFindings() {
		e := f.scope.Explain(finding)
		e.Remedies, e.Evidence = slices.DeleteFunc(e.Remedies, isSaid), slices.DeleteFunc(e.Evidence, isSaid)
		e.Actions = slices.DeleteFunc(e.Actions, func(a recipes.Action) bool { return slices.Contains(given, a) })
		e.Lines = ""
		said, given = slices.Concat(said, e.Remedies, e.Evidence), slices.Concat(given, e.Actions)
		heading := severityStyle(finding.Severity).Strong().Text("Also: " + e.Title)
		lines = append(lines, view.Join(" · ", heading, view.Plain.Text(f.lasted(finding)), view.Plain.Text(string(finding.Confidence))))
		lines = append(lines, explanation(size.W, e)...)
	}
	lines = append(lines, section("Cannot be seen", bullets(width, f.words.Blind()))...)
	return f.lists[detailsScreen].textView(lines[:len(lines)-1])(size)
}

// explanation lays out a verdict. Like a section, it ends in a blank line.
func explanation(width int, e recipes.Explanation) []view.Text {
	return slices.Concat(
		view.Wrap(min(width, proseWidth), "", view.Plain, e.Summary), []view.Text{""},
		advice(min(width, proseWidth), e, continued(width)),
		section("Evidence", bullets(min(width, proseWidth), e.Evidence)))
}

// section puts a title above lines and a blank line under them, if there are any.
func section(title string, lines []view.Text) []view.Text {
	if len(lines) == 0 {
		return nil
	}
	return slices.Concat([]view.Text{view.Bold.Text(title)}, lines, []view.Text{""})
}

func bullets(width int, items []string) (lines []view.Text) {
	for _, item := range items {
		lines = append(lines, view.Wrap(width, view.Faint.Text("• "), view.Plain, item)...)
	}
	return lines
}

func noEngineView(size view.Size) view.Text {
	return emptyView(size, "No engine has answered.", "Screen 6 says what is wrong with each source.")
}

// emptyView fills a screen that has nothing to show with what would change that.
func emptyView(size view.Size, title string, paragraphs ...string) view.Text {
	lines := []view.Text{view.Bold.Text(title)}
	for _, text := range paragraphs {
		lines = slices.Concat(lines, []view.Text{""}, view.Wrap(min(size.W, proseWidth), "", view.Plain, text))
	}
	return view.Stack(lines...)
}
