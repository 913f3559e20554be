package dashboard

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"stormtop/internal/golden"
	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/ui/internal/view"
)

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
		{name: "gpu", session: watching(t, storm[:150]), keys: "3 down"},
		{name: "callers", session: watching(t, storm[:150]), keys: "4"},
		{name: "capacity", session: watching(t, storm[:150]), keys: "5"},
		{name: "events", session: watching(t, storm[:150]), keys: "6"},
		{name: "collapse-80x24", session: watching(t, diagnose(roundsOf(t, "workloads/gpu-agents-remedy"))[:90])},
		{name: "long-prompts-120x40", session: watching(t, diagnose(roundsOf(t, "workloads/gateway-heavy-caller"))[:120]), width: 120, height: 40},
		{name: "restarted", session: watching(t, restart[:110])},
		{name: "details", session: watching(t, storm[:150]), keys: "enter"},
		{name: "numbers", session: watching(t, storm[:150]), keys: "2 pgdown enter"},
		{name: "help", session: watching(t, storm[:150]), keys: "?"},
		{name: "replay", session: replaying(t, storm), keys: "t100s enter"},
		{name: "engine-down", session: watching(t, restart[:70])},
		{name: "fleet", session: watching(t, fleet)},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.ascii {
				c.session.look = view.Look{}
			}
			c.session.resize(c.width, c.height)
			c.session.typeKeys(c.keys)
			golden.Want(t, "testdata/"+c.name+".txt", c.session.text()+"\n")
		})
	}
}

func TestTheCapacityScreenSimulatesAsideAndSeldom(t *testing.T) {
	calm := diagnose(roundsOf(t, loop))[:45]
	s := watching(t, calm[:40])
	s.resize(100, 60)
	s.screen = capacityScreen
	simulate := s.resurvey(changedMsg{})
	s.feed(calm[40:42])
	s.expect("Headroom", "Simulating")

	s.Update(simulate())
	s.expect("Safe rate", "First token p95", "today", "fine", "heals", "loops", "give --client-timeout")
	for _, size := range []view.Size{{W: 40, H: 10}, {W: 63, H: 30}, {W: 200, H: 60}} {
		s.resize(size.W, size.H)
		s.typeKeys("pgdown")
		if width := view.Text(s.View()).Width(); width > size.W {
			t.Errorf("%d cells in a window of %d", width, size.W)
		}
	}
	if s.feed(calm[42:]); s.surveying {
		t.Error("it simulates again, though nothing has changed")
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
	keys := strings.Fields("0 1 2 3 4 5 6 tab enter enter enter esc up down down pgdown left right H L , . [ ] g G + - < > space ? e d u c")
	random := rand.New(rand.NewPCG(5, 6))
	for _, s := range []session{
		replaying(t, diagnose(rounds)), watching(t, diagnose(fleetOf(t, 3, "hang", "steady"))), watching(t, nothing), replaying(t, nothing),
	} {
		for range 700 {
			s.look = view.Look{Colour: random.IntN(2) == 0, Unicode: random.IntN(2) == 0}
			s.size = view.Size{W: 1 + random.IntN(130), H: 1 + random.IntN(50)}
			s.typeKeys(keys[random.IntN(len(keys))])
			checkFrame(t, s)
		}
	}
}

func checkFrame(t *testing.T, s session) {
	t.Helper()
	text := styling.ReplaceAllString(s.View(), "")
	lines := strings.Split(text, "\n")
	if len(lines) != s.size.H {
		t.Fatalf("%d lines at %dx%d", len(lines), s.size.W, s.size.H)
	}
	unprintable := func(r rune) bool { return !unicode.IsGraphic(r) || !s.look.Unicode && r > unicode.MaxASCII }
	for _, line := range lines {
		if ansi.StringWidth(line) > s.size.W || strings.ContainsFunc(line, unprintable) || strings.Contains(line, "NaN") {
			t.Fatalf("at %dx%d, screen %d has the line %q", s.size.W, s.size.H, s.screen, line)
		}
	}
	if summary := strings.ReplaceAll(s.summary(), "\n", ""); strings.ContainsFunc(summary, unprintable) {
		t.Fatalf("the summary is %q", summary)
	}
	if s.size.W >= 40 {
		s.expect(strings.ToUpper(s.newFrame().headline.Title))
	}
}

var (
	numberThenWord = regexp.MustCompile(`\d(k?/s|%|ms|°C)[\pL\d~]|\ds[\d~]`)
	wordThenNumber = regexp.MustCompile(`\pL~`)
	cutNumber      = regexp.MustCompile(`\d[.kms/]*…`)
)

func TestFieldsNeverTouchAndNumbersAreWhole(t *testing.T) {
	for _, incident := range []string{loop, "restart", "queue-in-gateway", "sglang-loop-close", "other-scales/wide-storm-envoy"} {
		snapshots := diagnose(withGPU(roundsOf(t, incident), "H100"))
		widest := atItsWidest(snapshots[len(snapshots)/2])
		s := replaying(t, slices.Replace(snapshots, len(snapshots)-1, len(snapshots), widest))
		for i, width := 0, 40; width <= 200; i, width = i+1, width+1+width/12 {
			s.size = view.Size{W: width, H: []int{10, 24, 36, 17, 50}[i%5]}
			for _, sample := range []int{len(snapshots) * (i%7 + 1) / 8, len(snapshots)} {
				s.show(sample)
				for _, screen := range "1234" {
					s.typeKeys(string(screen))
					checkFields(t, s)
				}
			}
		}
		s.resize(80, 24)
		s.typeKeys("1")
		checkFields(t, s)
		s.expect("admission gap ~49.9k tok/s", "attempts/call 12.3", "Little's law ~2m05s")
	}
}

// atItsWidest is a later snapshot with the longest numbers that one engine gives.
func atItsWidest(s *recipes.Snapshot) *recipes.Snapshot {
	wide := *s
	wide.Time, wide.Pools = s.Time.Add(time.Hour), slices.Clone(s.Pools)
	for _, signal := range allSignals {
		info := signal.Info()
		v := map[metrics.Unit]float64{metrics.Count: 1234, metrics.PerSecond: 88.8, metrics.Seconds: 125, metrics.Share: 1, metrics.Ratio: 12.3}[info.Unit]
		if strings.Contains(info.Key, "tokens") {
			v = 49_900
		}
		wide.Pools[0].Signals[signal] = v
	}
	return &wide
}

func checkFields(t *testing.T, s session) {
	t.Helper()
	for _, line := range strings.Split(s.text(), "\n")[2:] {
		if strings.HasPrefix(line, " ┃") || strings.Contains(line, "127.0") || s.screen == overviewScreen && s.size.H > 40 {
			continue // prose and addresses may be cut anywhere
		}
		if fault := cmp.Or(numberThenWord.FindString(line), wordThenNumber.FindString(line), cutNumber.FindString(line)); fault != "" {
			t.Fatalf("at %v, %q is in\n%s", s.size, fault, s.text())
		}
	}
}

func TestOverviewShowsOnlyWhatIsKnown(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))[:150]
	for _, snapshot := range snapshots {
		signals := &snapshot.Pools[0].Signals
		signals[metrics.CallRate], signals[metrics.ExecutionsPerCall] = metrics.Unknown(), metrics.Unknown()
		signals[metrics.WastedShare], signals[metrics.WastedWorkShare] = 0.2, metrics.Unknown()
		signals[metrics.ArrivalRate], signals[metrics.AdmittedTokenRate] = 50, 49_000
	}
	s := watching(t, snapshots[:149])
	s.expect("calls ─×?", "\n -             50.0/s", "attempts/call -", "Per second  attempts", "wasted tokens ~20%")
	snapshots[149].Pools[0].Signals[metrics.WastedWorkShare] = 0.9
	s.feed(snapshots[149:])
	s.expect("wasted time ~90%")
	s.typeKeys("2")
	s.expect("admitted  first token", "49.0k/s")
}

func TestNoColour(t *testing.T) {
	s := watching(t, diagnose(roundsOf(t, loop)))
	colour := regexp.MustCompile("[[;][39][0-7]m")
	if !colour.MatchString(s.View()) {
		t.Error("there is no colour to begin with")
	}
	s.look = view.LookOf(func(name string) string { return map[string]string{"NO_COLOR": "1", "LANG": "en_GB.utf8"}[name] })
	s.resize(80, 24)
	if colour.MatchString(s.View()) {
		t.Errorf("colour despite NO_COLOR: %q", s.View())
	}
	s.expect("*calls", "+attempts", "┃")
	if view.LookOf(func(name string) string { return map[string]string{"LC_ALL": "C", "LANG": "en_GB.UTF-8"}[name] }).Unicode {
		t.Error("LC_ALL does not override LANG")
	}
}

func TestRowsKeepTheirPlaces(t *testing.T) {
	s, rows := newSession(t, Options{}), map[int]bool{}
	for _, snapshot := range diagnose(roundsOf(t, "restart")) {
		s.feed([]*recipes.Snapshot{snapshot})
		above, _, _ := strings.Cut(s.text(), "▶  waiting")
		rows[strings.Count(above, "\n")] = true
	}
	if len(rows) != 1 {
		t.Errorf("the flow was on rows %v", rows)
	}
}

func TestTheOverviewTellsTheIncidentAt80x24(t *testing.T) {
	for name, want := range map[string][]string{
		loop:                             {"Cause    retries: attempts/call", "Culprit  Envoy", "curl -fsSX POST", "wasted"},
		"workloads/prefix-broken":        {"Cause    fewer cache hits", "Cache hits  now", "calm 9"},
		"workloads/gateway-heavy-caller": {"Cause    longer prompts", "Culprit  summaries", "Prompt length  now"},
		"workloads/gpu-agents-remedy":    {"Cause    evictions", "Remedy   In force", "sessions that fit"},
		"slow-gpu":                       {"Cause    slower steps", "Slowdown  now"},
	} {
		watching(t, diagnose(roundsOf(t, name))).expect(append(want, "attempts/call", "admission gap", "Little's law", "1 overview 2 queue 3 engines 4 callers 5 capacity 6 events")...)
	}
	watching(t, diagnose(roundsOf(t, "restart"))[:110]).expect("engine restarted")
}

func TestChartsShowWhatCameBeforeAReplaysSpan(t *testing.T) {
	snapshots := diagnose(roundsOf(t, loop))
	whole, part := replaying(t, snapshots), newSession(t, Options{Replay: true})
	for _, s := range snapshots[:100] {
		part.Precede(s)
	}
	part.feed(snapshots[100:])
	whole.typeKeys("t100s enter")
	chart := func(s session) string {
		_, text, _ := strings.Cut(s.text(), "Per second")
		text, _, _ = strings.Cut(text, "└")
		return text
	}
	if part.expectAt(100); chart(part) == "" || chart(part) != chart(whole) {
		t.Errorf("from the middle:\n%s\nfrom the start:\n%s", part.text(), whole.text())
	}
}
