// Package canvas is a grid of styled cells that becomes one frame of terminal
// output. Drawing is clipped, so no size of window and no text can break a frame.
package canvas

import "github.com/mattn/go-runewidth"

type cell struct {
	char  rune // 0 is blank
	style Style
}

// covered marks the cell under the right half of a wide character.
const covered rune = -1

// Box-drawing characters take one cell, whatever the locale's habit.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

func cellsFor(r rune) int {
	if r < 0x7f {
		return 1
	}
	return widths.RuneWidth(r)
}

// A Box is a rectangle of a canvas, with its own origin. Boxes cut from it share its cells.
type Box struct {
	W, H   int
	cells  []cell
	origin int
	stride int
}

// New returns a blank canvas.
func New(width, height int) Box {
	width, height = max(width, 0), max(height, 0)
	return Box{W: width, H: height, cells: make([]cell, width*height), stride: width}
}

// Sub returns the part of the given rectangle that lies in the box.
func (b Box) Sub(x, y, width, height int) Box {
	x, y = clamp(x, b.W), clamp(y, b.H)
	b.origin += y*b.stride + x
	b.W, b.H = clamp(width, b.W-x), clamp(height, b.H-y)
	return b
}

func clamp(n, limit int) int { return max(0, min(n, limit)) }

// CutTop takes rows off the top of the box and returns them.
func (b *Box) CutTop(rows int) (top Box) {
	top, *b = b.Sub(0, 0, b.W, rows), b.Sub(0, rows, b.W, b.H)
	return top
}

// CutBottom takes rows off the bottom of the box and returns them.
func (b *Box) CutBottom(rows int) (bottom Box) {
	bottom, *b = b.Sub(0, b.H-rows, b.W, rows), b.Sub(0, 0, b.W, b.H-rows)
	return bottom
}

// CutLeft takes columns off the left of the box and returns them.
func (b *Box) CutLeft(columns int) (left Box) {
	left, *b = b.Sub(0, 0, columns, b.H), b.Sub(columns, 0, b.W, b.H)
	return left
}

// Columns divides the box into n of equal width, with gap cells between them.
func (b Box) Columns(n, gap int) []Box {
	columns := make([]Box, n)
	for i := range columns {
		left, right := i*(b.W+gap)/n, (i+1)*(b.W+gap)/n
		columns[i] = b.Sub(left, 0, right-left-gap, b.H)
	}
	return columns
}

// Rows divides the box into n of equal height, with gap cells between them.
func (b Box) Rows(n, gap int) []Box {
	rows := make([]Box, n)
	for i := range rows {
		top, bottom := i*(b.H+gap)/n, (i+1)*(b.H+gap)/n
		rows[i] = b.Sub(0, top, b.W, bottom-top-gap)
	}
	return rows
}

func (b Box) row(y int) []cell {
	if y < 0 || y >= b.H || b.W == 0 {
		return nil
	}
	return b.cells[b.origin+y*b.stride:][:b.W]
}

// Set draws one narrow character of the program's own. Text goes through Put.
func (b Box) Set(x, y int, char rune, style Style) {
	if row := b.row(y); x >= 0 && x < len(row) {
		row[x] = cell{char, style}
	}
}

// Put draws a line from x on and returns where it ends. A line that is cut short ends in an ellipsis.
func (b Box) Put(x, y int, line Line) int {
	limit := b.W
	if x+line.Width() > limit {
		limit--
	}
	for _, s := range line {
		for _, r := range s.text {
			width := cellsFor(r)
			if x+width > limit {
				b.Set(x, y, '…', s.style)
				return b.W
			}
			if width > 0 {
				b.Set(x, y, r, s.style)
			}
			if width > 1 {
				b.Set(x+1, y, covered, s.style)
			}
			x += width
		}
	}
	return x
}

// PutRight draws a line against the right edge and returns where it starts.
func (b Box) PutRight(y int, line Line) int {
	x := max(0, b.W-line.Width())
	b.Put(x, y, line)
	return x
}

// PutLines draws lines from the top, as many as fit.
func (b Box) PutLines(lines []Line) {
	for y, line := range lines[:min(len(lines), b.H)] {
		b.Put(0, y, line)
	}
}
