package dashboard

import (
	"cmp"

	"stormtop/ui/internal/canvas"
)

// A column of a table has a fixed width, so that nothing moves as numbers change.
type column struct {
	title string
	width int  // 0 is the title's, and rest takes what is left
	left  bool // aligned to the left, as words are
}

const rest = -1

var selectionMark = accent.Text("▶")

// A table draws the columns that fit, from the left, and formats only the rows that are seen.
type table struct {
	columns []column
	rows    int
	row     func(i int) []canvas.Line
}

// nameColumn is as wide as the longest of the names, within a limit.
func nameColumn[T any](title string, limit int, rows []T, name func(T) string) column {
	c := column{title: title, width: len(title), left: true}
	for _, row := range rows {
		c.width = max(c.width, min(limit, canvas.Plain.Text(name(row)).Width()))
	}
	return c
}

// height is the rows that the table needs, within a limit.
func (t table) height(limit int) int { return min(1+t.rows, max(limit, 3)) }

// draw draws the table. With a list, it scrolls and marks the selected row.
func (t table) draw(box canvas.Box, l *list) {
	if l == nil {
		l = new(list)
	}
	var more, marks canvas.Box
	if 1+t.rows > box.H && box.H > 2 {
		more = box.CutBottom(1)
	}
	if len(l.keys) > 0 {
		marks = box.CutLeft(2)
	}
	titles := make([]canvas.Line, len(t.columns))
	for i, c := range t.columns {
		titles[i] = canvas.Faint.Text(c.title)
	}
	t.drawRow(box.CutTop(1), titles)
	top := l.scroll(t.rows, box.H)
	more.PutRight(0, position(top, box.H, t.rows))
	marks.Put(0, 1+l.index-top, selectionMark)
	for i := top; i < t.rows && box.H > 0; i++ {
		t.drawRow(box.CutTop(1), t.row(i))
	}
}

func (t table) drawRow(box canvas.Box, cells []canvas.Line) {
	for i, c := range t.columns {
		width := cmp.Or(c.width, len(c.title))
		if width > box.W && i > 0 {
			return
		}
		if c.width == rest {
			width = box.W
		}
		if cell := box.CutLeft(width); c.left {
			cell.Put(0, 0, cells[i])
		} else {
			cell.PutRight(0, cells[i])
		}
		box.CutLeft(2)
	}
}
