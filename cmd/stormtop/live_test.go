package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/cobra"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/page"
	"stormtop/sources/scrape"
)

func openSession(t testing.TB, args ...string) (*session, error) {
	var live liveFlags
	cmd := &cobra.Command{Use: "stormtop"}
	cmd.AddCommand(newDemo())
	live.register(cmd)
	if err := cmd.ParseFlags(append(args, "--no-gpu")); err != nil {
		t.Fatal(err)
	}
	return live.open(t.Context(), cmd.Flags().Args())
}

var errSeen = errors.New("seen")

// watchUntil runs a session until a snapshot is as wanted.
func watchUntil(t *testing.T, s *session, wanted func(*recipes.Snapshot) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var last *recipes.Snapshot
	err := s.run(ctx, nil, func(snapshot *recipes.Snapshot) error {
		if last = snapshot; wanted(snapshot) {
			return errSeen
		}
		return nil
	})
	if !errors.Is(err, errSeen) {
		t.Fatalf("ended with %v at %+v", err, last)
	}
}

// A stuckSource answers with a problem, or never if it has none.
type stuckSource struct{ name, problem string }

func (s stuckSource) Name() string { return s.name }

func (s stuckSource) Fetch(ctx context.Context) page.Fetch {
	if s.problem == "" {
		<-ctx.Done()
	}
	return page.Fetch{Target: s.name, Problem: metrics.Problem{Kind: metrics.Rejected, Detail: s.problem}}
}

func TestSnapshotsComeAtOnceAndKeepComingWhileTargetsHang(t *testing.T) {
	hung, quick := stuckSource{name: "http://hung"}, stuckSource{"http://quick", "HTTP 500"}
	for name, pages := range map[string][]scrape.Source{"one of two": {hung, quick}, "all": {hung}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var times []time.Duration
				watchUntil(t, newSession(pages, time.Second, metrics.Hints{}), func(*recipes.Snapshot) bool {
					times = append(times, time.Since(start))
					return len(times) == 4
				})
				if times[0] > 200*time.Millisecond || times[3] > 8*time.Second {
					t.Errorf("snapshots came at %v", times)
				}
			})
		})
	}
}

func TestHintsComeFirstAndFlagsOverrideTheFile(t *testing.T) {
	engine := servePages(t, "vllm:num_requests_running 1\n").Listener.Addr().String()
	path := filepath.Join(t.TempDir(), "stormtop.yaml")
	text := "hints: {slots: 8, client_attempts: 2}\nroutes: {a: x, b: x}\ntargets: [{name: one, url: 'u:s3cret@" + engine + "'}]"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := openSession(t, "--config", path, "--slots", "16", "--route", "b=y")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got []page.Fetch
	err = s.run(ctx, func(f page.Fetch) error {
		if got = append(got, f); len(got) == 2 {
			s.note("as it ends")
			cancel()
		}
		return nil
	}, nil)
	want := metrics.Hints{Slots: 16, ClientAttempts: 2, Routes: map[string]string{"a": "x", "b": "y"}}
	if err != nil || !reflect.DeepEqual(got[0].Hints, want) || got[1].Target != "http://"+engine+"#one" ||
		!slices.ContainsFunc(got, func(f page.Fetch) bool { return f.Note == "as it ends" }) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWithNoAddressTheUsualOnesAreTried(t *testing.T) {
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer locked.Close()
	defer func(usual []string) { usualAddresses = usual }(usualAddresses)

	usualAddresses = []string{locked.URL}
	_, err := openSession(t)
	for _, want := range []string{locked.URL + ": HTTP 401", "stormtop HOST:PORT", "stormtop demo"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	engine := servePages(t, "vllm:num_requests_running 1\n").Listener.Addr().String()
	usualAddresses = append(usualAddresses, engine)
	if s, err := openSession(t); err != nil || len(s.pages) != 1 || s.pages[0].Name() != "http://"+engine {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestLiveMistakesAreExplained(t *testing.T) {
	for want, args := range map[string][]string{
		"did you mean stormtop demo?":          {"dmeo"},
		"run stormtop replay":                  {incidentPath("steady")},
		"did you mean --config":                {"../../docs/stormtop.yaml"},
		"did you mean engine.test:8000?":       {"engine.test"},
		"at least 100ms":                       {"engine.test:1", "--interval", "1ms"},
		"say which Prometheus":                 {"--select", "a=b"},
		"either addresses or a Prometheus":     {"engine.test:1", "--prometheus", "prometheus.test:1"},
		"cannot read the selector at \"sum(up": {"--prometheus", "prometheus.test:1", "--select", "sum(up)"},
	} {
		if _, err := openSession(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func TestLivePrometheusDrivesTheFleet(t *testing.T) {
	needPrometheus(t)
	t.Parallel()
	engine := func(model string, waiting int) *pageServer {
		return servePages(t, fmt.Sprintf("vllm:num_requests_running{model_name=%q} 2\nvllm:num_requests_waiting{model_name=%[1]q} %d\n", model, waiting))
	}
	engines := []*pageServer{engine("alpha", 3), engine("alpha", 4), engine("zeta", 0)}
	server := startPrometheus(t, t.TempDir(), scrapeConfig(time.Second, engines))

	// Prometheus takes some seconds to begin scraping.
	var s *session
	for deadline := time.Now().Add(time.Minute); s == nil || !listsAll(t, s, len(engines)); time.Sleep(200 * time.Millisecond) {
		var err error
		if s, err = openSession(t, "--prometheus", server, "--select", `{namespace="llm"}`); time.Now().After(deadline) {
			t.Fatal("no fleet:", err)
		}
	}
	opened, preloaded := time.Now(), false
	s, err := openSession(t, "--prometheus", server)
	if err != nil {
		t.Fatal(err)
	}
	watchUntil(t, s, func(snapshot *recipes.Snapshot) bool {
		preloaded = preloaded || snapshot.Time.Before(opened)
		engines[2].Close()
		pools := snapshot.Pools
		return snapshot.Verdict() == "down" && len(pools) == 2 && pools[0].Name == "zeta" &&
			len(pools[1].Engines) == 2 && pools[1].Signals[metrics.QueueDepth] == 7
	})
	if !preloaded {
		t.Error("no snapshot came from before the session")
	}
}

// listsAll reports whether a fleet soon gives two scrapes of each of so many targets.
func listsAll(t testing.TB, s *session, targets int) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	scrapes, twice := map[string]int{}, 0
	return errors.Is(s.run(ctx, func(f page.Fetch) error {
		if scrapes[f.Target]++; scrapes[f.Target] == 2 {
			twice++
		}
		if twice == targets {
			return errSeen
		}
		return nil
	}, nil), errSeen)
}
