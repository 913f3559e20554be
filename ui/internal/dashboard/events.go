package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
)

// drawEvents shows the health of each source, and what has happened, newest first.
func (f *frame) drawEvents(box canvas.Box) {
	if sources := f.sourceTable(box.W); box.H >= 10 {
		sources.draw(box.CutTop(sources.height(box.H/3)), nil)
		box.CutTop(1)
	}
	l := &f.lists[eventsScreen]
	events := slices.Clone(f.history.Events())
	slices.Reverse(events)
	selected := setRows(l, events, func(e *history.Event) any { return e })
	if len(events) == 0 {
		drawNothing(box, "Nothing has happened.", "Findings, failing sources and your notes will be listed here.")
		return
	}
	if box.H >= 9 {
		text := box.CutBottom(4)
		text.CutTop(1).PutRight(0, keyHint("enter", "go to that moment"))
		text.PutLines(shorten(canvas.Wrap(text.W, nil, canvas.Plain, events[selected].Text), text.H))
	}
	f.eventTable(events).draw(box, l)
}

// pastEvents returns the events up to the moment on screen, newest first.
func (f *frame) pastEvents() (past []*history.Event) {
	for _, event := range slices.Backward(f.history.Events()) {
		if event.Sample <= f.sample {
			past = append(past, event)
		}
	}
	return past
}

func (f *frame) eventTable(events []*history.Event) table {
	layout := "15:04:05"
	if all := f.history.Events(); f.history.Latest().Time.Sub(all[0].Start).Hours() > 20 {
		layout = "Jan 02 15:04:05"
	}
	columns := []column{
		{title: "began", width: len(layout), left: true}, {title: "lasted", width: 7},
		{title: "event", width: 22, left: true}, {width: rest, left: true},
	}
	return table{columns, len(events), func(i int) []canvas.Line {
		e := events[i]
		plain, style := canvas.Plain, severityStyle(e.Severity)
		lasted, text := "ongoing", e.Text
		if !e.End.IsZero() && (e.Sample > f.sample || !e.End.After(f.snapshot.Time)) {
			lasted = format.Duration(e.End.Sub(e.Start))
		}
		switch {
		case e.Kind == history.NoteEvent:
			style, lasted = canvas.Magenta, ""
		case e.Kind == history.FindingEvent && len(f.snapshot.Pools) > 1:
			text = e.About + ": " + text
		}
		if e.Sample > f.sample { // still to come
			plain, style = canvas.Faint, canvas.Faint
		}
		return []canvas.Line{plain.Text(e.Start.In(f.zone).Format(layout)), plain.Text(lasted), style.Text(e.Title), plain.Text(text)}
	}}
}

// sourceTable lists the sources, those in trouble first.
func (f *frame) sourceTable(width int) table {
	var troubled, well []metrics.Source
	for _, source := range f.snapshot.Sources {
		if healthy(source) {
			well = append(well, source)
		} else {
			troubled = append(troubled, source)
		}
	}
	sources := slices.Concat(troubled, well)
	columns := []column{
		nameColumn("source", width/4, sources, func(s metrics.Source) string { return sourceName(s.Target) }),
		nameColumn("product", 12, sources, func(s metrics.Source) string { return s.Product }),
		{title: "took", width: 5}, {title: "age", width: 5}, {title: "state", width: rest, left: true},
	}
	return table{columns, len(sources), func(i int) []canvas.Line {
		s := sources[i]
		style, age := canvas.Green, format.Unknown
		if !healthy(s) {
			style = canvas.Yellow
		}
		if !s.LastGood.IsZero() {
			age = format.Duration(f.snapshot.Time.Sub(s.LastGood))
		}
		return []canvas.Line{
			canvas.Plain.Text(sourceName(s.Target)), canvas.Plain.Text(s.Product),
			number(format.Seconds(s.Latency.Seconds())), number(age), style.Text(condition(s)),
		}
	}}
}
