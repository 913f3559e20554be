package dashboard

import (
	"fmt"
	"slices"

	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
)

// Prose is hard to read on longer lines.
const proseWidth = 110

// drawDetails gives each of the pool's findings, the headline first, without repeating what they share.
func (f *frame) drawDetails(box canvas.Box) {
	width := min(box.W, proseWidth)
	lines := explanation(width, f.headline)
	said := slices.Concat(f.headline.Remedies, f.headline.Evidence)
	isSaid := func(text string) bool { return slices.Contains(said, text) }
	for _, finding := range f.poolFindings()[min(1, len(f.scope.Findings)):] {
		e := f.scope.Explain(finding)
		e.Remedies, e.Evidence = slices.DeleteFunc(e.Remedies, isSaid), slices.DeleteFunc(e.Evidence, isSaid)
		said = slices.Concat(said, e.Remedies, e.Evidence)
		heading := (severityStyle(finding.Severity) | canvas.Bold).Text("Also: " + e.Title)
		lines = append(lines, canvas.Join(" · ", heading, canvas.Plain.Text(f.lasted(finding)), canvas.Plain.Text(string(finding.Confidence))))
		lines = append(lines, explanation(width, e)...)
	}
	lines = append(lines, section("Cannot be seen", bullets(width, f.pool.Blind))...)
	f.lists[detailsScreen].drawText(box, lines[:len(lines)-1])
}

// explanation lays out a verdict. Like a section, it ends in a blank line.
func explanation(width int, e recipes.Explanation) []canvas.Line {
	return slices.Concat(
		canvas.Wrap(width, nil, canvas.Plain, e.Summary), []canvas.Line{nil},
		section("What to do", numbered(width, e.Remedies)),
		section("Evidence", bullets(width, e.Evidence)))
}

// section puts a title above lines and a blank line under them, if there are any.
func section(title string, lines []canvas.Line) []canvas.Line {
	if len(lines) == 0 {
		return nil
	}
	return slices.Concat([]canvas.Line{canvas.Bold.Text(title)}, lines, []canvas.Line{nil})
}

func bullets(width int, items []string) (lines []canvas.Line) {
	for _, item := range items {
		lines = append(lines, canvas.Wrap(width, canvas.Faint.Text("• "), canvas.Plain, item)...)
	}
	return lines
}

func numbered(width int, items []string) (lines []canvas.Line) {
	for i, item := range items {
		lines = append(lines, canvas.Wrap(width, accent.Text(fmt.Sprintf("%d. ", i+1)), canvas.Plain, item)...)
	}
	return lines
}

func drawNoEngine(box canvas.Box) {
	drawNothing(box, "No engine has answered.", "Screen 6 says what is wrong with each source.")
}

// drawNothing fills a screen that has nothing to show with what would change that.
func drawNothing(box canvas.Box, title string, paragraphs ...string) {
	lines := []canvas.Line{canvas.Bold.Text(title)}
	for _, text := range paragraphs {
		lines = slices.Concat(lines, []canvas.Line{nil}, canvas.Wrap(min(box.W, proseWidth), nil, canvas.Plain, text))
	}
	box.PutLines(lines)
}
