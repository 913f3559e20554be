package dashboard

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/dialect"
	"stormtop/sources/input"
	"stormtop/sources/stamp"
	"stormtop/ui/internal/view"
)

const loop = "loop-envoy-timeout"

// roundsOf reads a recorded incident.
func roundsOf(tb testing.TB, incident string) (rounds []metrics.Round) {
	tb.Helper()
	in, err := input.Open("../../../testdata/incidents/" + incident + ".jsonl.zst")
	if err != nil {
		tb.Fatal(err)
	}
	var assembler metrics.Assembler
	for fetch, err := range in.Fetches() {
		if err != nil {
			tb.Fatal(err)
		}
		rounds = append(rounds, assembler.Add(dialect.Read(fetch))...)
	}
	return append(rounds, assembler.Flush()...)
}

func diagnose(rounds []metrics.Round) (snapshots []*recipes.Snapshot) {
	monitor := recipes.NewMonitor(metrics.Hints{})
	for _, round := range rounds {
		snapshots = append(snapshots, monitor.Step(round))
	}
	return snapshots
}

// withGPU adds a made-up GPU to each round, since the lab has none.
func withGPU(rounds []metrics.Round, name string) []metrics.Round {
	for i := range rounds {
		unknown := metrics.Unknown()
		gpu := metrics.GPU{
			Index: "0", Name: name, Utilisation: 0.97, SMActivity: 0.6, TensorActivity: unknown, DRAMActivity: unknown,
			MemoryUsed: 72 << 30, MemoryTotal: 80 << 30, Power: float64(400 + i), PowerLimit: 700,
			SMClock: 1755, MaxSMClock: 1980, MemoryClock: unknown, Temperature: 71,
		}
		rounds[i].Readings = append(rounds[i].Readings, metrics.Reading{Target: "nvml:", Time: rounds[i].Time, Product: "NVML", GPUs: []metrics.GPU{gpu}})
	}
	return rounds
}

// fleetOf plays each incident's engine as so many replicas of a model named after the incident.
func fleetOf(tb testing.TB, replicas int, incidents ...string) (fleet []metrics.Round) {
	const length = 110
	for _, incident := range incidents {
		for i, round := range roundsOf(tb, incident)[:length] {
			if i == len(fleet) {
				fleet = append(fleet, metrics.Round{Time: round.Time, Interval: round.Interval})
			}
			engine := slices.IndexFunc(round.Readings, func(r metrics.Reading) bool { return len(r.Servers) > 0 })
			for replica := range replicas {
				r := round.Readings[engine]
				r.Target, r.Time = fmt.Sprintf("http://%.6s-%d:8000/metrics", incident, replica), fleet[i].Time
				r.Servers = slices.Clone(r.Servers)
				r.Servers[0].Model = incident
				fleet[i].Readings = append(fleet[i].Readings, r)
			}
		}
	}
	return fleet
}

// A session drives a model as Bubble Tea would, but runs none of its commands.
type session struct {
	*model
	tb testing.TB
}

func newSession(tb testing.TB, options Options) session {
	tb.Helper()
	options.SeriesBehind, options.ParseTime = dialect.SeriesBehind, stamp.Parse
	d := New(options)
	s := session{newModel(d, view.Look{Colour: true, Unicode: true}, io.Discard), tb}
	s.resize(80, 24)
	return s
}

func watching(tb testing.TB, snapshots []*recipes.Snapshot) session {
	s := newSession(tb, Options{})
	s.feed(snapshots)
	return s
}

func replaying(tb testing.TB, snapshots []*recipes.Snapshot) session {
	s := newSession(tb, Options{Replay: true, Name: "incident.storm"})
	s.feed(snapshots)
	s.Update(loadedMsg{})
	return s
}

func (s session) feed(snapshots []*recipes.Snapshot) {
	for _, snapshot := range snapshots {
		if err := s.Add(snapshot); err != nil {
			s.tb.Fatal(err)
		}
	}
	s.Update(changedMsg{})
}

func (s session) resize(width, height int) { s.Update(tea.WindowSizeMsg{Width: width, Height: height}) }

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "space": tea.KeySpace, "backspace": tea.KeyBackspace,
	"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight, "pgdown": tea.KeyPgDown,
}

// typeKeys takes named keys and runs of characters, separated by spaces.
func (s session) typeKeys(keys string) {
	for key := range strings.FieldsSeq(keys) {
		if named, ok := namedKeys[key]; ok {
			s.Update(tea.KeyMsg{Type: named})
		} else {
			s.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(key)})
		}
	}
}

func (s session) text() string { return ansi.Strip(s.View()) }

func (s session) expect(texts ...string) {
	s.tb.Helper()
	for _, text := range texts {
		if !strings.Contains(s.text(), text) {
			s.tb.Fatalf("%q is not on the screen:\n%s", text, s.text())
		}
	}
}

// verdictOf is the title that the screen gives a snapshot, in whatever words the diagnosis has.
func verdictOf(s *recipes.Snapshot) string { return strings.ToUpper(s.Headline().Title) }

func (s session) expectAt(seconds int) {
	s.tb.Helper()
	if got := s.snapshot.Elapsed.Round(time.Second); got != time.Duration(seconds)*time.Second {
		s.tb.Fatalf("the screen is at %s, want %ds", got, seconds)
	}
}
