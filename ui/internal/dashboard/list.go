package dashboard

import (
	"fmt"
	"slices"

	"stormtop/ui/internal/canvas"
)

// A list is the selection and scroll position of one screen. Rows are known by
// their keys, so the selection stays on its row while rows change places.
type list struct {
	keys     []any // as last drawn; nil on a screen of text
	selected any   // nil until the user moves, which means the first row
	index    int
	top      int
	page     int
}

func (l *list) move(by int) {
	if len(l.keys) == 0 {
		l.top += by // clamped when it is drawn
		return
	}
	l.index = max(0, min(l.index+by, len(l.keys)-1))
	l.selected = l.keys[l.index]
}

func (l *list) current() any {
	if len(l.keys) == 0 {
		return nil
	}
	return l.keys[l.index]
}

// setRows takes this frame's rows and returns the index of the selected one.
func setRows[T any](l *list, rows []T, key func(T) any) int {
	l.keys = l.keys[:0]
	for _, row := range rows {
		l.keys = append(l.keys, key(row))
	}
	if i := slices.Index(l.keys, l.selected); i >= 0 {
		l.index = i
	}
	l.index = max(0, min(l.index, len(rows)-1))
	return l.index
}

// scroll moves the view as little as will show the selected row, and returns its first row.
func (l *list) scroll(rows, height int) int {
	if len(l.keys) > 0 {
		l.top = max(min(l.top, l.index), l.index-height+1)
	}
	l.top, l.page = max(0, min(l.top, rows-height)), max(1, height-1)
	return l.top
}

// drawText draws as much of the lines as fits, and says so if there is more.
func (l *list) drawText(box canvas.Box, lines []canvas.Line) {
	if len(lines) <= box.H {
		box.PutLines(lines)
		return
	}
	more := box.CutBottom(1)
	top := l.scroll(len(lines), box.H)
	box.PutLines(lines[top:])
	more.PutRight(0, position(top, box.H, len(lines)))
}

func position(top, height, rows int) canvas.Line {
	return canvas.Faint.Text(fmt.Sprintf("↑↓ %d-%d of %d", top+1, min(top+height, rows), rows))
}
