package dashboard

import (
	"strconv"

	"stormtop/ui/internal/view"
)

func (f *frame) footerView(size view.Size) view.Text {
	switch {
	case f.prompt != nil:
		return f.prompt.view(size)
	case f.notice != "":
		return accent.Strong().Text(f.notice)
	}
	hints := f.hints()
	tabs := f.tabs("  ", true)
	if tabs.Width()+view.Gap+view.Join("  ", hints[:2]...).Width() > size.W {
		tabs = f.tabs(" ", true)
	}
	if tabs.Width()+view.Gap+hints[0].Width() > size.W {
		tabs = f.tabs(" ", false)
	}
	room := size.W - tabs.Width() - view.Gap
	return view.Columns(size, view.Whole(tabs), view.Fill(view.Fit(room, "  ", hints...).Right).If(hints[0].Width() <= room))
}

// tabs lists the screens by key. Unless all are named, only the present one is.
func (f *frame) tabs(separator string, named bool) view.Text {
	var tabs []view.Text
	for s := min(f.firstTab(), f.tab()); s <= lastTab; s++ {
		switch key := strconv.Itoa(int(s)); {
		case s == f.tab():
			tabs = append(tabs, accent.Badge().Text(key+" "+tabNames[s]))
		case named:
			tabs = append(tabs, keyHint(key, tabNames[s]))
		default:
			tabs = append(tabs, accent.Text(key))
		}
	}
	return view.Join(separator, tabs...)
}

// hints are the keys worth showing, the most needed first.
func (f *frame) hints() []view.Text {
	hints := []view.Text{keyHint("?", "help"), keyHint("q", "quit")}
	if len(f.trail) > 0 {
		hints[0], hints[1] = keyHint("esc", "back"), hints[0]
	}
	if f.sifts() {
		hints = append(hints, keyHint("/", "filter"), keyHint("o", "sort"))
	}
	space := "pause"
	if !f.playing {
		space = "resume"
	}
	hints = append(hints, keyHint("space", space), keyHint("e", "explain"), keyHint("c", "copy"), keyHint("←→", "time"), keyHint("+-", "zoom"))
	if f.options.Replay {
		return append(hints, keyHint("[]", "findings"), keyHint("<>", "speed"), keyHint("t", "go to"))
	}
	return append(hints, keyHint("s", "save"), keyHint("n", "note"))
}
