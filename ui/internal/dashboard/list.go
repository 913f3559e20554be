package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/viewport"

	"stormtop/ui/internal/view"
)

// A list is the selection and scroll position of one screen. Rows are known by
// their keys, so the selection stays on its row while rows change places.
type list struct {
	keys     []any // as last drawn; nil on a screen of text
	selected any   // nil until the user moves, which means the first row
	index    int
	viewport viewport.Model
}

func (l *list) move(by int) {
	if len(l.keys) == 0 {
		l.viewport.SetYOffset(l.viewport.YOffset + by)
		return
	}
	l.index = max(0, min(l.index+by, len(l.keys)-1))
	l.selected = l.keys[l.index]
}

func (l *list) page() int { return max(1, l.viewport.Height-1) }

func (l *list) current() any {
	if len(l.keys) == 0 {
		return nil
	}
	return l.keys[l.index]
}

// setRows takes this frame's rows and returns the index of the selected one.
func setRows[T any](l *list, rows []T, key func(T) any) int { return l.setKeys(keysOf(rows, key)) }

func keysOf[T any](rows []T, key func(T) any) (keys []any) {
	for _, row := range rows {
		keys = append(keys, key(row))
	}
	return keys
}

func (l *list) setKeys(keys []any) int {
	if i := slices.Index(keys, l.selected); i >= 0 {
		l.index = i
	}
	l.keys, l.index = keys, max(0, min(l.index, len(keys)-1))
	return l.index
}

// part is the list for one of several tables that share it. An index outside the table marks no row.
func (l *list) part(index int) *list {
	part := *l
	part.index = index
	return &part
}

// view shows as many rows as fit, the selected one among them, and says so if there are more.
func (l *list) view(rows int, row func(i int) view.Text) view.View {
	return func(size view.Size) view.Text {
		return view.Rows(size,
			view.Fill(func(size view.Size) view.Text { return l.scrolled(size, rows, row) }),
			view.Fixed(1, func(size view.Size) view.Text { return l.position().Right(size) }).If(rows > size.H && size.H > 1))
	}
}

func (l *list) textView(lines []view.Text) view.View {
	return l.view(len(lines), func(i int) view.Text { return lines[i] })
}

// scrolled leaves the rows that are out of sight blank, since there may be thousands.
func (l *list) scrolled(size view.Size, rows int, row func(i int) view.Text) view.Text {
	v, lines := &l.viewport, make([]string, rows)
	v.Width, v.Height = size.W, size.H
	top := v.YOffset
	if len(l.keys) > 0 {
		top = max(min(top, l.index), l.index-size.H+1)
	}
	v.SetContent(strings.Join(lines, "\n"))
	v.SetYOffset(top)
	for i := v.YOffset; i < min(rows, v.YOffset+size.H); i++ {
		lines[i] = string(row(i).Clip(view.Size{W: size.W, H: 1}))
	}
	v.SetContent(strings.Join(lines, "\n"))
	return view.Text(v.View())
}

func (l *list) position() view.Text {
	v := &l.viewport
	return view.Faint.Text(fmt.Sprintf("↑↓ %d-%d of %d", v.YOffset+1, v.YOffset+v.VisibleLineCount(), v.TotalLineCount()))
}
