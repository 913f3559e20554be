package dashboard

import (
	"strconv"

	"stormtop/ui/internal/canvas"
)

func (f *frame) drawFooter(box canvas.Box) {
	switch {
	case f.prompt != nil:
		f.prompt.draw(box)
		return
	case f.notice != "":
		box.Put(0, 0, (accent | canvas.Bold).Text(f.notice))
		return
	}
	hints := f.hints()
	tabs := f.tabs(" ", true)
	if wide := f.tabs("  ", true); wide.Width()+canvas.Join("  ", hints[:2]...).Width()+2 <= box.W {
		tabs = wide
	} else if tabs.Width()+hints[0].Width()+1 > box.W {
		tabs = f.tabs(" ", false)
	}
	if x := box.Put(0, 0, tabs); x+hints[0].Width() < box.W {
		box.PutRight(0, canvas.Fit(box.W-x-2, "  ", hints...))
	}
}

// tabs lists the screens by key. Unless all are named, only the present one is.
func (f *frame) tabs(separator string, named bool) canvas.Line {
	var tabs []canvas.Line
	for s := min(f.firstTab(), f.tab()); s <= capacityScreen; s++ {
		switch key := strconv.Itoa(int(s)); {
		case s == f.tab():
			tabs = append(tabs, (accent | canvas.Reverse).Text(key+" "+tabNames[s]))
		case named:
			tabs = append(tabs, keyHint(key, tabNames[s]))
		default:
			tabs = append(tabs, accent.Text(key))
		}
	}
	return canvas.Join(separator, tabs...)
}

// hints are the keys worth showing, the most needed first.
func (f *frame) hints() []canvas.Line {
	hints := []canvas.Line{keyHint("?", "help"), keyHint("q", "quit")}
	if len(f.trail) > 0 {
		hints[0], hints[1] = keyHint("esc", "back"), hints[0]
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
