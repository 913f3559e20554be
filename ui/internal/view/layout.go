package view

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// A Size is room on the screen, in cells.
type Size struct{ W, H int }

// A View renders something for the room that it is given. What exceeds that is cut.
type View func(Size) Text

// A Part is a view with its claim on the height of [Rows] or the width of [Columns].
type Part struct {
	cells int
	fills bool
	view  View
}

// Fixed claims so many cells.
func Fixed(cells int, view View) Part { return Part{cells: cells, view: view} }

// Fill claims an equal share of what the fixed parts leave.
func Fill(view View) Part { return Part{fills: true, view: view} }

// Line is a row of one line.
func Line(text Text) Part { return Fixed(1, text.Left) }

// Whole is a column as wide as its text.
func Whole(text Text) Part { return Fixed(text.Width(), text.Left) }

// If is the part when wanted, and otherwise nothing.
func (p Part) If(wanted bool) Part {
	if !wanted {
		return Part{}
	}
	return p
}

func (p Part) absent() bool { return !p.fills && p.cells <= 0 }

// allot settles each part's cells, and leaves out those that get none.
func allot(room int, parts []Part) []Part {
	fillers := 0
	for i, p := range parts {
		if p.fills {
			fillers++
		}
		parts[i].cells = max(0, min(p.cells, room))
		room -= parts[i].cells
	}
	for i, p := range parts {
		if p.fills {
			parts[i].cells = room / fillers
			room, fillers = room-parts[i].cells, fillers-1
		}
	}
	return slices.DeleteFunc(parts, func(p Part) bool { return p.cells <= 0 })
}

// Rows lays parts out from top to bottom. When room is short, the earlier fixed parts have it.
func Rows(size Size, parts ...Part) Text {
	var blocks []Text
	for _, p := range allot(size.H, slices.Clone(parts)) {
		// Width is left to the column or window around them, since measuring it is slow.
		blocks = append(blocks, Text(strings.Join(p.view(Size{size.W, p.cells}).lines(p.cells), "\n")))
	}
	return Stack(blocks...)
}

// Gap is the blank cells between columns. It is wider than the space between words.
const Gap = 2

// Columns lays parts out from left to right, a [Gap] apart. A fixed part that
// does not fit whole is left out with all that follow it, unless it is the first.
func Columns(size Size, parts ...Part) Text {
	parts = slices.DeleteFunc(slices.Clone(parts), Part.absent)
	needed := -Gap
	for i, p := range parts {
		if needed += Gap + p.cells; needed > size.W && i > 0 {
			parts = parts[:i]
			break
		}
	}
	var blocks []string
	for i, p := range allot(size.W-Gap*(len(parts)-1), parts) {
		if i > 0 {
			blocks = append(blocks, strings.Repeat(" ", Gap))
		}
		room := Size{p.cells, size.H}
		blocks = append(blocks, lipgloss.PlaceHorizontal(room.W, lipgloss.Left, string(p.view(room).Clip(room))))
	}
	return Text(lipgloss.JoinHorizontal(lipgloss.Top, blocks...))
}

// Window is a whole frame: a view between margins of one cell.
func Window(size Size, view View) Text {
	inner := Size{size.W - 2, size.H}
	if inner.W <= 0 {
		return Text("").Clip(size)
	}
	framed := " " + strings.ReplaceAll(string(view(inner)), "\n", "\n ")
	return Text(strings.ReplaceAll(framed, " "+flush, "")).Clip(Size{size.W - 1, size.H})
}

// flush takes no room and sets no style.
const flush = "\x1b[0;0m"

// Flush is a line that a [Window] puts in its first column, where selecting it adds no space.
func Flush(line Text) Text { return flush + line }
