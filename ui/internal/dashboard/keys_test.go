package dashboard

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"stormtop/internal/golden"
	"stormtop/recipes"
)

func TestReplayControls(t *testing.T) {
	s := replaying(t, diagnose(roundsOf(t, loop)))
	s.Update(tickMsg{s.run})
	s.expectAt(1)
	stale := tickMsg{s.run}
	s.typeKeys(">>>>>")
	s.expect("replay 30×")
	s.Update(stale)
	s.Update(tickMsg{s.run})
	s.expectAt(5)
	s.typeKeys("space")
	s.Update(tickMsg{s.run})
	s.expectAt(5)

	for _, c := range []struct {
		keys string
		at   int
	}{
		{"..,", 6}, {"right", 16}, {"left left", 0}, {"t90s enter", 90}, {"t-1m enter", 30}, {"t+5x backspace s enter", 35},
		{"t12:37:52 enter", 120}, {"tnoon-ish enter", 120}, {"t10s esc", 120}, {"g", 0},
	} {
		s.typeKeys(c.keys)
		s.expectAt(c.at)
	}
	s.typeKeys("t9h enter")
	s.expect("The history runs from 2026-12-25 12:35:51 UTC for ")
}

func TestJumpsBetweenFindings(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))
	s := replaying(t, snapshots)
	var stops []int
	for s.typeKeys("]"); !strings.Contains(s.text(), "No later finding"); s.typeKeys("]") {
		if stops = append(stops, s.sample); len(snapshots[s.sample].Findings) == 0 {
			t.Errorf("sample %d has no finding", s.sample)
		}
	}
	if len(stops) < 2 {
		t.Fatalf("stopped at %v", stops)
	}
	s.typeKeys("[")
	if want := stops[len(stops)-2]; s.sample != want {
		t.Errorf("went back to %d, want %d", s.sample, want)
	}
	s.resize(120, 80)
	s.typeKeys("g6 enter")
	s.expect(verdictOf(snapshots[stops[len(stops)-1]]), "Evidence")
}

func TestTextScrollsAndStopsAtItsEnds(t *testing.T) {
	s := watching(t, diagnose(roundsOf(t, loop))[:5])
	s.resize(40, 10)
	s.typeKeys("? up")
	s.expect("Screens", "↑↓ 1-")
	s.typeKeys("down down")
	s.expect("↑↓ 3-")
	s.typeKeys(strings.Repeat("pgdown ", 20))
	s.expect("warning")
	s.typeKeys("? ?")
	s.expect("↑↓ 1-")
}

func TestAPromptEditsAndKeepsItsEndInSight(t *testing.T) {
	s := watching(t, diagnose(roundsOf(t, loop))[:5])
	s.resize(40, 10)
	s.typeKeys("n")
	s.expect("Note: what you did")
	s.Update(tea.KeyMsg{Type: tea.KeyRunes, Paste: true, Runes: []rune(strings.Repeat("long ", 20) + "\x1b[2J\u202eed")})
	s.typeKeys("left n right")
	s.expect("?[2J?end")
	checkFrame(t, s)
}

// A replay reads snapshots back from disk and has the future in its history. Neither may show.
func TestReplayShowsWhatLiveShowed(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))
	live, replay := watching(t, snapshots[:101]), replaying(t, snapshots)
	live.typeKeys("space")
	replay.typeKeys("t100s enter")
	body := func(s session) string {
		lines := strings.Split(s.View(), "\n")
		return strings.Join(lines[2:len(lines)-2], "\n")
	}
	for _, key := range strings.Fields("1 2 3 4 7 d e") {
		live.typeKeys(key)
		replay.typeKeys(key)
		if body(live) != body(replay) {
			t.Errorf("after %s, live shows\n%s\nand replay\n%s", key, live.text(), replay.text())
		}
	}
}

func TestPauseHoldsTheScreenWhileTheFeedGoesOn(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))
	s := watching(t, snapshots[:31])
	s.typeKeys("space")
	s.feed(snapshots[31:151])
	s.expect(verdictOf(snapshots[30]), "paused 2m ago")
	s.typeKeys("right")
	s.expectAt(40)
	s.typeKeys("space")
	s.expect(verdictOf(snapshots[150]), "live")
	s.typeKeys("left")
	s.expect("paused 10s ago")
	s.typeKeys("right right")
	s.expect("live")
}

func TestFleetDrillDown(t *testing.T) {
	s := watching(t, diagnose(fleetOf(t, 2, "steady", "overload")))
	worst := verdictOf(s.snapshot)
	s.expect("2 pools", "4 engines", worst, "▶ overload")
	s.typeKeys("down enter")
	s.expect("stormtop  steady", "+1 pool in trouble")
	s.typeKeys("esc pgdown enter")
	s.expect("+1 pool in trouble", "▶ steady-1:8000")
	s.typeKeys("enter")
	s.expect("vllm:num_requests_waiting")
	s.typeKeys("esc esc")
	s.expect(worst, "4 engines")
}

func TestTheCulpritLeadsAListThatFiltersAndSorts(t *testing.T) {
	rounds := fleetOf(t, 11, "steady")
	for i, round := range fleetOf(t, 1, loop) {
		r := round.Readings[0]
		r.Target, r.Time, r.Servers[0].Model = "kube://node/llm#vllm-llama-70b-7d9f8c6b5-x2x7z", rounds[i].Time, "steady"
		rounds[i].Readings = append(rounds[i].Readings, r)
	}
	s := watching(t, diagnose(rounds))
	firstEngine := func(want string) {
		t.Helper()
		if _, below, _ := strings.Cut(s.text(), "▶ steady "); !strings.Contains(strings.Split(below, "\n")[1], want) {
			t.Fatalf("%q is not the first engine:\n%s", want, s.text())
		}
	}
	s.expect("-7d9f8c6b5-x2x7z · for ", "┃ It has ")
	firstEngine("…f8c6b5-x2x7z")
	s.typeKeys("o")
	s.expect("by name")
	firstEngine("steady-0:")
	s.typeKeys("o")
	firstEngine("x2x7z")
	s.typeKeys("/STEADY-1 enter")
	s.expect(`2 of 13 match "STEADY-1"`, "steady-10:")
	s.typeKeys("/nothing enter enter esc")
	s.expect("0 of 13")
	s.typeKeys("esc")
	firstEngine("x2x7z")
}

func TestAHungEngineComesBeforeABusyOne(t *testing.T) {
	rounds := fleetOf(t, 1, "overload", "hang")
	for _, round := range rounds {
		round.Readings[1].Servers[0].Model = "overload"
	}
	s := watching(t, diagnose(rounds))
	s.typeKeys("3")
	s.expect("▶ hang-0:8000    no tokens")
}

func TestSelectionStaysOnItsRow(t *testing.T) {
	var l list
	key := func(name string) any { return name }
	setRows(&l, []string{"a", "b", "c"}, key)
	l.move(1)
	if got := setRows(&l, []string{"c", "a", "b"}, key); got != 2 {
		t.Errorf("row %d is selected, want b's", got)
	}
	if got := setRows(&l, []string{"a"}, key); got != 0 {
		t.Errorf("row %d of one is selected", got)
	}
}

func TestFailuresAreShownAndPrintedOnExit(t *testing.T) {
	snapshots := diagnose(roundsOf(t, "restart"))
	s := watching(t, snapshots[:40])
	s.Warn("recording stopped: disk full")
	s.Update(savedMsg{err: errors.New("read-only file system")})
	s.expect("! recording stopped: disk full", "Not saved: read-only file system")
	s.feed(snapshots[40:70])
	s.expect("connection refused · data 25s old")
	var out, errOut strings.Builder
	s.printFarewell(&out, &errOut)
	if !strings.Contains(out.String(), "No data from: 127.0.0.1:") || errOut.String() != "stormtop: warning: recording stopped: disk full\n" {
		t.Errorf("printed %q and %q", &out, &errOut)
	}
}

func TestANoteInAReplayIsForTheMomentOnScreen(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))
	var noted time.Time
	s := newSession(t, Options{Replay: true, NoteAt: func(at time.Time, _ string) (string, error) {
		noted = at
		return "night.storm.notes", nil
	}})
	s.feed(snapshots)
	s.typeKeys("t60s enter")
	s.Update(s.addNote("capped")())
	s.expect("Noted in night.storm.notes")
	if offset := noted.Sub(snapshots[0].Time); offset.Round(2*time.Second) != time.Minute {
		t.Errorf("noted at %s", offset)
	}
}

func TestReplayPlaysWhileItLoads(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))
	s := newSession(t, Options{Replay: true, Name: "night.storm"})
	s.Progress(10, 1000)
	s.feed(nil)
	s.expect("night.storm", "loading 1%")

	s.Progress(250, 1000)
	s.feed(snapshots[:3])
	s.expect("1 overview", "loading 25%")
	for range 5 {
		s.Update(tickMsg{s.run})
	}
	s.expectAt(2)
	s.feed(snapshots[3:20])
	s.Update(tickMsg{s.run})
	s.expectAt(3)
	s.typeKeys("t1m enter")
	s.expect("not loaded yet")

	s.feed(snapshots[20:])
	s.Update(loadedMsg{})
	s.expectAt(19)
	if strings.Contains(s.text(), "loading") {
		t.Errorf("still loading:\n%s", s.text())
	}
}

// BenchmarkSeek jumps to a random time in 24 hours at 1 s, and draws the frame at 200x60.
func BenchmarkSeek(b *testing.B) {
	const day = 24 * 60 * 60
	incident, s := diagnose(roundsOf(b, loop)), newSession(b, Options{Replay: true})
	for i := range day {
		snapshot := *incident[i%len(incident)]
		snapshot.Time = incident[0].Time.Add(time.Duration(i) * time.Second)
		s.feed([]*recipes.Snapshot{&snapshot})
	}
	s.Update(loadedMsg{})
	s.resize(200, 60)
	random := rand.New(rand.NewPCG(7, 8))
	var slowest time.Duration
	for b.Loop() {
		s.zoom = random.IntN(len(zooms))
		s.askForTime()
		s.prompt.input.SetValue((time.Duration(random.IntN(day)) * time.Second).String())
		began := time.Now()
		s.typeKeys("enter")
		slowest = max(slowest, time.Since(began))
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
}

// BenchmarkKey is the work between a key and its frame.
func BenchmarkKey(b *testing.B) {
	for name, s := range map[string]session{
		"node":        watching(b, diagnose(roundsOf(b, loop))),
		"200-engines": watching(b, diagnose(fleetOf(b, 100, "steady", "overload"))),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.typeKeys("down")
			}
		})
	}
}

func TestReferenceOfKeys(t *testing.T) {
	snapshots, rows := diagnose(roundsOf(t, loop))[:1], [][]string{{"Key", "Does", "Only"}}
	for i, name := range tabNames {
		rows = append(rows, []string{fmt.Sprintf("`%d`", i), "shows the screen: " + name, ""})
	}
	live, replay := watching(t, snapshots), replaying(t, snapshots)
	replay.options.NoteAt = func(time.Time, string) (string, error) { return "", nil }
	inReplay := slices.Concat(replay.screenKeys(), replay.timeKeys(), replay.keepKeys())
	for i, b := range slices.Concat(live.screenKeys(), live.timeKeys(), live.keepKeys())[1:] {
		only := map[[2]bool]string{{true, false}: "live", {false, true}: "in a replay"}[[2]bool{b.Enabled(), inReplay[i+1].Enabled()}]
		rows = append(rows, []string{"`" + b.Help().Key + "`", b.Help().Desc, only})
	}
	golden.Reference(t, "keys.md", "the dashboard's bindings", "Keys", golden.Table(rows))
}
