package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
)

var start = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)

func after(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

// snapshotAt has one pool, with so many requests waiting.
func snapshotAt(seconds int, waiting float64) *recipes.Snapshot {
	pool := metrics.Pool{Name: "m", Signals: metrics.NoSignals()}
	pool.Signals[metrics.QueueDepth] = waiting
	return &recipes.Snapshot{Node: metrics.Node{Time: after(seconds), Interval: time.Second, Pools: []metrics.Pool{pool}}}
}

func add(t *testing.T, h *History, s *recipes.Snapshot) {
	t.Helper()
	if err := h.Add(s); err != nil {
		t.Fatal(err)
	}
}

func waitingTrace(h *History, end int, span time.Duration, n int) []Range {
	return h.Trace(Pool(&metrics.Pool{Name: "m"}), int(metrics.QueueDepth), after(end), span, n)
}

func TestEverySeekIsExact(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	h := Spooled()
	const samples = 1000
	for i := range samples {
		add(t, h, snapshotAt(2*i, float64(i)))
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 || len(h.archive.blocks) < 3 {
		t.Fatalf("%d files have names, and there are %d blocks", len(left), len(h.archive.blocks))
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(samples)[:200] {
		n, err := h.Find(after(2*i + 1))
		if err != nil || n != i {
			t.Fatalf("found %d, %v; want %d", n, err, i)
		}
		s, err := h.At(n)
		if err != nil || s.Pools[0].Signals[metrics.QueueDepth] != float64(i) || metrics.Known(s.Pools[0].Signals[metrics.BatchSize]) {
			t.Fatalf("snapshot %d came back as %+v, %v", i, s, err)
		}
	}
}

// gob drops unexported fields in silence, and replay would then differ from the live view.
func TestSnapshotsAreWhollyExported(t *testing.T) {
	var check func(path string, typ reflect.Type)
	check = func(path string, typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Slice, reflect.Array, reflect.Map, reflect.Pointer:
			check(path, typ.Elem())
		case reflect.Func, reflect.Chan, reflect.Interface:
			t.Errorf("%s is not plain data", path)
		case reflect.Struct:
			if typ == reflect.TypeFor[time.Time]() {
				return
			}
			for field := range typ.Fields() {
				if !field.IsExported() {
					t.Errorf("%s.%s is not exported", path, field.Name)
				}
				check(path+"."+field.Name, field.Type)
			}
		}
	}
	check("Snapshot", reflect.TypeFor[recipes.Snapshot]())
}

func TestTraceShowsGapsAndNoFuture(t *testing.T) {
	h := Live()
	for _, second := range []int{0, 1, 3, 8, 9, 10} { // 3 is a little late, and 8 follows an outage
		add(t, h, snapshotAt(second, float64(second)))
	}
	var got []float32
	for _, r := range waitingTrace(h, 9, 10*time.Second, 10) {
		got = append(got, r.Hi)
	}
	if want := "[0 1 3 3 NaN NaN NaN NaN 8 9]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if peak := Peak(waitingTrace(h, 9, time.Hour, 10)); peak > 9 {
		t.Errorf("a coarse trace up to 9 s shows %v", peak)
	}
}

func TestLiveHistoryIsBoundedAndKeepsPeaks(t *testing.T) {
	h := Live()
	const samples = 20_000
	random := rand.New(rand.NewPCG(3, 4))
	for i := range samples {
		s := snapshotAt(i, 5)
		for signal := metrics.CallRate; signal < metrics.Goodput; signal++ {
			s.Pools[0].Signals[signal] = random.Float64()
		}
		if i == 100 {
			s.Pools[0].Signals[metrics.QueueDepth] = 900
		}
		if i%4 < 2 {
			s.Sources = []metrics.Source{{Target: "a", Problem: metrics.Problem{Kind: metrics.TimedOut}}}
		}
		s.GPUs = []metrics.GPUState{{Target: fmt.Sprint("pod-", i/100)}}
		add(t, h, s)
	}
	if h.First() == 0 || h.archive.weight > liveBytes+liveBytesPerSource || len(h.Events()) > 1001 || len(h.tracks) > 35 {
		t.Errorf("first snapshot %d, %d bytes, %d events, %d tracks", h.First(), h.archive.weight, len(h.Events()), len(h.tracks))
	}
	if s, err := h.At(h.First()); err != nil || !s.Time.Equal(after(h.First())) {
		t.Errorf("the oldest snapshot is %+v, %v", s, err)
	}
	if peak := Peak(waitingTrace(h, samples, 24*time.Hour, 60)); peak != 900 {
		t.Errorf("a one-second peak five hours ago shows as %v", peak)
	}
}

func TestTracksOfAFleetStayWithinTheirWeight(t *testing.T) {
	h := Live()
	h.trackBytes = 1 << 20
	for i := range 600 {
		s := snapshotAt(i, 1)
		for j := range 20 {
			s.Pools[0].Engines = append(s.Pools[0].Engines, metrics.Engine{Name: fmt.Sprint(j)})
		}
		add(t, h, s)
	}
	ranges := 0
	for _, track := range h.tracks {
		for _, tier := range track.tiers {
			ranges += len(tier.buckets) * int(track.columns)
		}
	}
	if 8*ranges > h.trackBytes {
		t.Errorf("the tracks hold %d bytes", 8*ranges)
	}
	if slices.ContainsFunc(waitingTrace(h, 599, 9*time.Minute, 200), func(r Range) bool { return !r.Known() }) {
		t.Error("the chart has holes where fine buckets were dropped")
	}
}

func TestTheStartOfALongFileKeepsItsDetail(t *testing.T) {
	h := Spooled()
	h.maxDepth = 50
	for i := range 1000 {
		add(t, h, snapshotAt(i, float64(i)))
	}
	for _, end := range []int{9, 10, 30, 500, 12} {
		for i, r := range waitingTrace(h, end, 10*time.Second, 10) {
			if want := float32(end - 9 + i); r != (Range{want, want}) {
				t.Fatalf("up to %d s, second %v is %v", end, want, r)
			}
		}
	}
}

func TestEventsAreIntervals(t *testing.T) {
	h := Live()
	for i := range 10 {
		s := snapshotAt(i, 0)
		if i >= 2 && i < 5 || i >= 8 {
			s.Sources = []metrics.Source{{Target: "a", Problem: metrics.Problem{Kind: metrics.Unreachable, Detail: "connection refused"}}}
		}
		if i == 3 {
			s.Notes = []string{"restarted it"}
		}
		add(t, h, s)
	}
	var got []string
	for _, e := range h.Events() {
		got = append(got, fmt.Sprint(e.Sample, " ", e.End.Format("05"), " ", e.Text))
	}
	if want := []string{"2 05 connection refused (a)", "3 03 restarted it", "8 00 connection refused (a)"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALargeFleetsPastIsOnDiskUnlessItHasAddresses(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for _, peers := range []map[string]metrics.Peer{nil, {"address-1": {Address: "192.0.2.1"}}} {
		h := Live()
		for i := range 200 {
			s := snapshotAt(i, float64(i))
			s.Sources, s.Peers = make([]metrics.Source, 2*fleetSources), peers
			add(t, h, s)
		}
		first, err := h.At(0)
		if err != nil || !first.Time.Equal(start) || h.archive.weight == 0 || (h.archive.held > 0) != (peers != nil) {
			t.Errorf("with %v, %d of %d bytes are in memory: %v", peers, h.archive.held, h.archive.weight, err)
		}
	}
}
