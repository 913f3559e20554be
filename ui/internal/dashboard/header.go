package dashboard

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/format"
	"stormtop/ui/internal/view"
)

func (f *frame) headerView(size view.Size) view.Text {
	layout := "15:04:05 MST"
	switch {
	case size.W < 50:
		layout = "15:04:05"
	case size.W >= 100:
		layout = "2006-01-02 15:04:05 MST"
	}
	var recording view.Text
	if f.recording {
		recording = view.Red.Text("● rec")
	}
	when := view.Join("  ", view.Plain.Text(f.snapshot.Time.In(f.zone).Format(layout)), recording, f.motion())
	return view.Columns(size, view.Fill(func(size view.Size) view.Text {
		const program, shortestName = "stormtop", 8
		if room := size.W - len(program) - view.Gap; room >= shortestName {
			return view.Join("  ", view.Bold.Text(program), view.Fit(room, " · ", f.watched()...))
		}
		return view.Fit(size.W, " · ", f.watched()...)
	}), view.Whole(when))
}

// motion says whether the screen is the present.
func (f *frame) motion() view.Text {
	standout := view.Yellow.Badge()
	switch {
	case f.live():
		return view.Green.Text("live") + view.Faint.Text(" "+strings.Replace(format.Seconds(f.interval().Seconds()), ".0s", "s", 1))
	case !f.options.Replay:
		return standout.Text(" paused " + format.Duration(f.history.Latest().Time.Sub(f.snapshot.Time)) + " ago ")
	}
	speed := strconv.FormatFloat(f.speed(), 'f', -1, 64) + "×"
	if f.playing {
		return accent.Text("▶ replay " + speed)
	}
	return standout.Text(" paused ") + view.Faint.Text(" "+speed)
}

// watched describes what the screens show, the most telling part first.
func (f *frame) watched() []view.Text {
	if f.screen == fleetScreen {
		engines := 0
		for i := range f.snapshot.Pools {
			engines += len(f.snapshot.Pools[i].Engines)
		}
		return []view.Text{view.Plain.Text(count(len(f.snapshot.Pools), "pool")), view.Plain.Text(count(engines, "engine"))}
	}
	engines := f.pool.Product
	switch n := len(f.pool.Engines); {
	case n > 1:
		engines = fmt.Sprintf("%d× %s", n, engines)
	case n == 1 && f.pool.Engines[0].Uptime > 0:
		engines += " up " + uptime(&f.pool.Engines[0])
	}
	parts := []view.Text{accent.Text(f.pool.Name), view.Plain.Text(engines), view.Plain.Text(f.pool.Proxy)}
	switch gpus := f.poolGPUs(); {
	case len(gpus) == 1:
		parts = append(parts, view.Plain.Text(gpus[0].Name))
	case len(gpus) > 1:
		parts = append(parts, view.Plain.Text(fmt.Sprintf("%d× %s", len(gpus), gpus[0].Name)))
	}
	return append(parts, view.Faint.Text(f.options.Name))
}

func uptime(engine *metrics.Engine) string {
	if engine.Uptime <= 0 {
		return format.Unknown
	}
	return format.Duration(engine.Uptime)
}

// statusView says why the screen may not be the whole truth.
func (f *frame) statusView(size view.Size) view.Text {
	troubled := slices.DeleteFunc(slices.Clone(f.snapshot.Sources), healthy)
	more := func(n int, where string) view.Part {
		return view.Whole(view.Yellow.Text(fmt.Sprintf("+%d more %s", n, where))).If(n > 0)
	}
	status, rest := view.Faint.Text(f.options.Caption).Left, view.Part{}
	switch {
	case len(troubled) > 0:
		status = func(size view.Size) view.Text { return f.describeTrouble(troubled[0], size.W) }
		rest = more(len(troubled)-1, "on screen 6")
	case len(f.warnings) > 0:
		status, rest = view.Yellow.Text("! "+f.warnings[0]).Left, more(len(f.warnings)+f.moreWarned-1, "on exit")
	}
	return view.Columns(size, view.Fill(status), rest, view.Whole(f.progress()))
}

// progress says how much of a replay has loaded, until all has.
func (m *model) progress() view.Text {
	switch {
	case !m.loading:
		return ""
	case m.total == 0: // a pipe
		return accent.Text("loading")
	}
	return accent.Text("loading " + format.Share(min(float64(m.done)/float64(m.total), 0.99)))
}

func (f *frame) describeTrouble(source metrics.Source, width int) view.Text {
	name := view.Join(" ", view.Yellow.Text("!"), view.Yellow.Text(source.Product), view.Yellow.Text(sourceName(source.Target)+":"))
	return view.Fit(width, " · ", name+view.Yellow.Text(" "+health(source)), view.Yellow.Text(f.dataAge(source)))
}

func healthy(s metrics.Source) bool { return s.Problem.Kind == "" && !s.Stale }

// health is how a source is doing, in words.
func health(s metrics.Source) string {
	switch {
	case s.Problem.Detail != "":
		return s.Problem.Detail
	case s.Problem.Kind != "":
		return string(s.Problem.Kind)
	case s.Stale:
		return "no answer yet to the latest request"
	}
	return "ok"
}

func (f *frame) dataAge(s metrics.Source) string {
	if s.LastGood.IsZero() {
		return "no data yet"
	}
	return "data " + format.Duration(f.snapshot.Time.Sub(s.LastGood)) + " old"
}

// sourceName shortens a target to its name, or else its host and port.
func sourceName(target string) string {
	u, err := url.Parse(target)
	switch {
	case target == "nvml:":
		return "driver"
	case err != nil || u.Host == "":
		return target
	case u.Fragment != "":
		return u.Fragment
	}
	return u.Host
}
