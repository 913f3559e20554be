package dashboard

import (
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/history"
	"stormtop/ui/internal/view"
)

// eventsView shows the health of each source, and what has happened, newest first.
func (f *frame) eventsView(size view.Size) view.Text {
	roomy := size.H >= 10
	return view.Rows(size, f.sourceTable(size.W).within(size.H/3, nil).If(roomy), blank.If(roomy), view.Fill(f.journalView))
}

func (f *frame) journalView(size view.Size) view.Text {
	l := &f.lists[eventsScreen]
	events := slices.Clone(f.history.Events())
	slices.Reverse(events)
	selected := setRows(l, events, func(e *history.Event) any { return e })
	if len(events) == 0 {
		return emptyView(size, "Nothing has happened.", "Findings, failing sources and your notes will be listed here.")
	}
	roomy := size.H >= 9
	return view.Rows(size,
		view.Fill(f.eventTable(events, size.W).view(l)),
		view.Fixed(1, keyHint("enter", "go to that moment").Right).If(roomy),
		view.Fixed(3, abridged(view.Wrap(size.W, "", view.Plain, events[selected].Text))).If(roomy))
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

func (f *frame) eventTable(events []*history.Event, width int) table {
	layout := "15:04:05"
	if all := f.history.Events(); f.history.Latest().Time.Sub(all[0].Start).Hours() > 20 {
		layout = "Jan 02 15:04:05"
	}
	columns := []column{
		{title: "began", width: len(layout), left: true}, {title: "lasted", width: 7},
		{title: "event", width: 22, left: true}, {width: rest, left: true},
	}
	if width < 60 {
		columns = append(columns[:2], column{title: "event", width: rest, left: true})
	}
	return table{columns, len(events), func(i int) []view.Text {
		e := events[i]
		plain, style := view.Plain, severityStyle(e.Severity)
		lasted, text := "ongoing", e.Text
		if !e.End.IsZero() && (e.Sample > f.sample || !e.End.After(f.snapshot.Time)) {
			lasted = format.Duration(e.End.Sub(e.Start))
		}
		switch {
		case e.Kind == history.NoteEvent:
			style, lasted = view.Magenta, ""
		case e.Kind != history.SourceEvent && len(f.snapshot.Pools) > 1:
			text = e.About + ": " + text
		}
		if e.Sample > f.sample { // still to come
			plain, style = view.Faint, view.Faint
		}
		return []view.Text{plain.Text(e.Start.In(f.zone).Format(layout)), plain.Text(lasted), style.Text(e.Title), plain.Text(text)}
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
	return table{columns, len(sources), func(i int) []view.Text {
		s := sources[i]
		style, age := view.Green, format.Unknown
		if !healthy(s) {
			style = view.Yellow
		}
		if !s.LastGood.IsZero() {
			age = format.Duration(f.snapshot.Time.Sub(s.LastGood))
		}
		return []view.Text{
			view.Plain.Text(shortName(sourceName(s.Target), columns[0].width)), view.Plain.Text(s.Product),
			number(format.Seconds(s.Latency.Seconds())), number(age), style.Text(health(s)),
		}
	}}
}
