package dashboard

import (
	"flag"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/canvas"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

func TestGoldenFrames(t *testing.T) {
	storm := diagnose(withGPU(roundsOf(t, loop), "H100"))
	fleet := diagnose(fleetOf(t, 6, "steady", "loop-sdk-close", "overload"))
	restart := diagnose(roundsOf(t, "restart"))
	for _, c := range []struct {
		name          string
		session       session
		width, height int
		keys          string
		ascii         bool
	}{
		{name: "healthy-80x24", session: watching(t, storm[:40])},
		{name: "loop-80x24", session: watching(t, storm[:150])},
		{name: "loop-40x10", session: watching(t, storm[:150]), width: 40, height: 10},
		{name: "loop-120x36", session: watching(t, storm[:150]), width: 120, height: 36},
		{name: "loop-200x60", session: watching(t, storm[:150]), width: 200, height: 60},
		{name: "loop-ascii", session: watching(t, storm[:150]), ascii: true},
		{name: "queue", session: watching(t, storm[:150]), keys: "2"},
		{name: "engines", session: watching(t, storm[:150]), keys: "3"},
		{name: "proxy", session: watching(t, storm[:150]), keys: "4"},
		{name: "gpu", session: watching(t, storm[:150]), keys: "5"},
		{name: "events", session: watching(t, storm[:150]), keys: "6"},
		{name: "capacity", session: watching(t, storm[:150]), keys: "7"},
		{name: "details", session: watching(t, storm[:150]), keys: "enter"},
		{name: "numbers", session: watching(t, storm[:150]), keys: "2 pgdown enter"},
		{name: "help", session: watching(t, storm[:150]), keys: "?"},
		{name: "replay", session: replaying(t, storm), keys: "t100s enter"},
		{name: "engine-down", session: watching(t, restart[:70])},
		{name: "fleet", session: watching(t, fleet)},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.ascii {
				c.session.look = canvas.Look{}
			}
			c.session.resize(c.width, c.height)
			c.session.typeKeys(c.keys)
			got, path := c.session.text()+"\n", "testdata/"+c.name+".txt"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("the frame differs from %s (%v); if this is right, run the test with -update:\n%s", path, err, got)
			}
		})
	}
}

var styling = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Any keys at any size give a frame that fits, holds only text, and keeps the verdict.
func TestRandomUse(t *testing.T) {
	const hostile = "模\x1b[2J\x1b]0;x\a\u009b\r\n\u202e"
	rounds := withGPU(roundsOf(t, "restart"), hostile)
	for i := range rounds {
		for j := range rounds[i].Readings {
			r := &rounds[i].Readings[j]
			if r.Problem.Kind != "" {
				r.Problem.Detail += hostile
			}
			for k := range r.Servers {
				r.Servers[k].Model = hostile
				r.Servers[k].Ranks = []metrics.Rank{{Name: hostile}, {Name: "1", Waiting: metrics.Unknown()}}
			}
			for k := range r.Routes {
				r.Routes[k].Name += hostile
			}
		}
		if i%50 == 0 {
			rounds[i].Readings = append(rounds[i].Readings, metrics.Reading{Note: hostile})
		}
	}
	nothing := diagnose([]metrics.Round{{Time: rounds[0].Time}})
	keys := strings.Fields("0 1 2 3 4 5 6 7 tab enter enter enter esc up down down pgdown left right H L , . [ ] g G + - < > space ? e d u c")
	random := rand.New(rand.NewPCG(5, 6))
	for _, s := range []session{
		replaying(t, diagnose(rounds)), watching(t, diagnose(fleetOf(t, 3, "hang", "steady"))), watching(t, nothing), replaying(t, nothing),
	} {
		for range 700 {
			s.look = canvas.Look{Colour: random.IntN(2) == 0, Unicode: random.IntN(2) == 0}
			s.width, s.height = 1+random.IntN(130), 1+random.IntN(50)
			s.typeKeys(keys[random.IntN(len(keys))])
			checkFrame(t, s)
		}
	}
}

func checkFrame(t *testing.T, s session) {
	t.Helper()
	text := styling.ReplaceAllString(s.View(), "")
	lines := strings.Split(text, "\n")
	if len(lines) != s.height {
		t.Fatalf("%d lines at %dx%d", len(lines), s.width, s.height)
	}
	unprintable := func(r rune) bool { return !unicode.IsGraphic(r) || !s.look.Unicode && r > unicode.MaxASCII }
	for _, line := range lines {
		if ansi.StringWidth(line) > s.width || strings.ContainsFunc(line, unprintable) || strings.Contains(line, "NaN") {
			t.Fatalf("at %dx%d, screen %d has the line %q", s.width, s.height, s.screen, line)
		}
	}
	if summary := strings.ReplaceAll(s.summary(), "\n", ""); strings.ContainsFunc(summary, unprintable) {
		t.Fatalf("the summary is %q", summary)
	}
	if s.width >= 40 {
		s.expect(strings.ToUpper(s.newFrame().headline.Title))
	}
}

func TestNoColour(t *testing.T) {
	s := watching(t, diagnose(roundsOf(t, loop)))
	colour := regexp.MustCompile("[[;]3[0-7]m")
	if !colour.MatchString(s.View()) {
		t.Error("there is no colour to begin with")
	}
	s.look = lookOf(func(name string) string { return map[string]string{"NO_COLOR": "1", "LANG": "en_GB.utf8"}[name] })
	s.resize(80, 24)
	if colour.MatchString(s.View()) {
		t.Errorf("colour despite NO_COLOR: %q", s.View())
	}
	s.expect("*calls", "+arrive", "┃")
	if lookOf(func(name string) string { return map[string]string{"LC_ALL": "C", "LANG": "en_GB.UTF-8"}[name] }).Unicode {
		t.Error("LC_ALL does not override LANG")
	}
}

func TestRowsKeepTheirPlaces(t *testing.T) {
	s, rows := newSession(t, Options{}), map[int]bool{}
	for _, snapshot := range diagnose(roundsOf(t, "restart")) {
		s.feed([]*recipes.Snapshot{snapshot})
		above, _, _ := strings.Cut(s.text(), "Load/s")
		rows[strings.Count(above, "\n")] = true
	}
	if len(rows) != 1 {
		t.Errorf("the charts began on rows %v", rows)
	}
}
