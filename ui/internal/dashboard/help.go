package dashboard

import (
	"fmt"
	"slices"

	"stormtop/ui/internal/canvas"
)

type keyHelp struct{ keys, action string }

func (f *frame) drawHelp(box canvas.Box) {
	screens := []keyHelp{
		{"0-7 tab", "switch screens"},
		{"↑ ↓", "select or scroll"},
		{"enter", "open what is selected"},
		{"esc", "go back"},
		{"d", "evidence and remedies"},
		{"e", "every number, explained"},
	}
	travel := []keyHelp{
		{"space", "pause, or back to live"},
		{"← →", "back, forward (shift: far)"},
		{", .", "one sample back, forward"},
		{"[ ]", "previous, next finding"},
		{"g G", "start, end"},
		{"t", "go to a time"},
		{"+ -", "zoom the charts in, out"},
		{"u", "UTC or local time"},
	}
	actions := []keyHelp{{"c", "copy the verdict"}, {"s", "save the history to a file"}, {"n", "add a note"}, {"q", "quit, and print the verdict"}}
	if f.options.Replay {
		travel = slices.Insert(travel, 1, keyHelp{"< >", "slower, faster"})
		travel[0].action = "pause or play"
		actions = slices.Delete(actions, 1, 3)
	}
	legend := []canvas.Line{
		accent.Text("~        ").Add(canvas.Plain, "an estimate"),
		accent.Text("-        ").Add(canvas.Plain, "not known, which is not 0"),
		canvas.Green.Text("─").Add(canvas.Cyan, "═").Add(canvas.Yellow, "━").Add(canvas.Red, "■     ").Add(canvas.Plain, "well, info, warning, critical"),
	}
	left := slices.Concat(section("Screens", keyLines(screens)), section("Keep", keyLines(actions)))
	right := slices.Concat(section("Time", keyLines(travel)), section("Signs", legend))
	if box.W < 76 || box.H < len(right)-1 {
		f.lists[helpScreen].drawText(box, slices.Concat(left, right))
		return
	}
	box.CutLeft(39).PutLines(left)
	box.PutLines(right)
}

func keyLines(keys []keyHelp) (lines []canvas.Line) {
	for _, k := range keys {
		lines = append(lines, accent.Text(fmt.Sprintf("%-9s", k.keys)).Add(canvas.Plain, k.action))
	}
	return lines
}
