package dashboard

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/format"
)

func (f *frame) drawHeader(box canvas.Box) {
	layout := "15:04:05 MST"
	switch {
	case box.W < 50:
		layout = "15:04:05"
	case box.W >= 100:
		layout = "2006-01-02 15:04:05 MST"
	}
	var recording canvas.Line
	if f.recording {
		recording = canvas.Red.Text("● rec")
	}
	box.W = box.PutRight(0, canvas.Join("  ", canvas.Plain.Text(f.snapshot.Time.In(f.zone).Format(layout)), recording, f.motion()))
	if box.W < len("stormtop ") {
		return
	}
	box.Put(0, 0, canvas.Bold.Text("stormtop"))
	if box = box.Sub(10, 0, box.W-12, 1); box.W > 3 {
		box.Put(0, 0, canvas.Fit(box.W, " · ", f.watched()...))
	}
}

// motion says whether the screen is the present.
func (f *frame) motion() canvas.Line {
	const standout = canvas.Yellow | canvas.Reverse
	switch {
	case f.live():
		return canvas.Green.Text("live").Add(canvas.Faint, " "+strings.Replace(format.Seconds(f.interval().Seconds()), ".0s", "s", 1))
	case !f.options.Replay:
		return standout.Text(" paused " + format.Duration(f.history.Latest().Time.Sub(f.snapshot.Time)) + " ago ")
	}
	speed := strconv.FormatFloat(f.speed, 'f', -1, 64) + "×"
	if f.playing {
		return accent.Text("▶ replay " + speed)
	}
	return standout.Text(" paused ").Add(canvas.Faint, " "+speed)
}

// watched describes what the screens show, the most telling part first.
func (f *frame) watched() []canvas.Line {
	if f.screen == fleetScreen {
		return []canvas.Line{
			canvas.Plain.Text(count(len(f.snapshot.Pools), "pool")),
			canvas.Plain.Text(count(len(enginesOf(f.snapshot, f.snapshot.Pools)), "engine")),
		}
	}
	engines := f.pool.Product
	switch n := len(f.pool.Engines); {
	case n > 1:
		engines = fmt.Sprintf("%d× %s", n, engines)
	case n == 1 && f.pool.Engines[0].Uptime > 0:
		engines += " up " + uptime(&f.pool.Engines[0])
	}
	parts := []canvas.Line{accent.Text(f.pool.Name), canvas.Plain.Text(engines), canvas.Plain.Text(f.pool.Proxy)}
	switch gpus := f.poolGPUs(); {
	case len(gpus) == 1:
		parts = append(parts, canvas.Plain.Text(gpus[0].Name))
	case len(gpus) > 1:
		parts = append(parts, canvas.Plain.Text(fmt.Sprintf("%d× %s", len(gpus), gpus[0].Name)))
	}
	return append(parts, canvas.Faint.Text(f.options.Name))
}

func uptime(engine *metrics.Engine) string {
	if engine.Uptime <= 0 {
		return format.Unknown
	}
	return format.Duration(engine.Uptime)
}

// drawStatus says why the screen may not be the whole truth.
func (f *frame) drawStatus(box canvas.Box) {
	var troubled []metrics.Source
	for _, source := range f.snapshot.Sources {
		if !healthy(source) {
			troubled = append(troubled, source)
		}
	}
	more := func(n int, where string) {
		if n > 0 {
			box.W = box.PutRight(0, canvas.Yellow.Text(fmt.Sprintf("  +%d more %s", n, where)))
		}
	}
	switch {
	case len(troubled) > 0:
		more(len(troubled)-1, "on screen 6")
		box.Put(0, 0, f.describeTrouble(troubled[0], box.W))
	case len(f.warnings) > 0:
		more(len(f.warnings)+f.moreWarned-1, "on exit")
		box.Put(0, 0, canvas.Yellow.Text("! "+f.warnings[0]))
	default:
		box.Put(0, 0, canvas.Faint.Text(f.options.Caption))
	}
}

func (f *frame) describeTrouble(source metrics.Source, width int) canvas.Line {
	name := canvas.Join(" ", canvas.Yellow.Text("!"), canvas.Yellow.Text(source.Product), canvas.Yellow.Text(sourceName(source.Target)+":"))
	return canvas.Fit(width, " · ", name.Add(canvas.Yellow, " "+condition(source)), canvas.Yellow.Text(f.dataAge(source)))
}

func healthy(s metrics.Source) bool { return s.Problem.Kind == "" && !s.Stale }

// condition is a source's health in words.
func condition(s metrics.Source) string {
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
