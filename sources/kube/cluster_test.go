package kube

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/page"
)

// A world is an API server and its pods with no network, on a simulated clock, and the diagnosis
// of them. It is for faults that take minutes; the real server is in the command's tests.
type world struct {
	t *testing.T

	mu       sync.Mutex
	pods     map[string]string           // as JSON
	pages    map[string]http.HandlerFunc // by pod
	fault    error                       // of the server; context.DeadlineExceeded is a hang
	asked    []string
	verdicts map[string]bool
	latest   *recipes.Snapshot
}

const (
	engineSpec = `"spec":{"containers":[{"image":"vllm","ports":[{"containerPort":8000}]}]}`
	running    = `"status":{"podIP":"192.0.2.1"}`
	idlePage   = "vllm:num_requests_running 0\nvllm:num_requests_waiting 0\n"
)

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func refuse(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, `{"kind":"Status","message":"error trying to reach service: dial tcp: connect: connection refused"}`, http.StatusServiceUnavailable)
}

func (w *world) change(apply func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	apply()
}

func (w *world) set(name, metadata, rest string, page http.HandlerFunc) {
	w.change(func() {
		w.pods[name], w.pages[name] = fmt.Sprintf(`{"metadata":{"name":%q%s},%s}`, name, metadata, rest), page
	})
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.asked = append(w.asked, r.Method+" "+r.URL.Path)
	fault, items, handler := w.fault, strings.Join(slices.Collect(maps.Values(w.pods)), ","), http.NotFound
	if parts := strings.Split(r.URL.Path, ":"); len(parts) > 1 {
		handler = w.pages[parts[1]]
	}
	w.mu.Unlock()
	answer := httptest.NewRecorder()
	switch {
	case fault == context.DeadlineExceeded: //nolint:errorlint // it is a marker
		hang(answer, r)
	case fault != nil:
		return nil, fault
	case r.URL.Query().Has("watch"):
		fmt.Fprint(answer, `{"type":"ERROR","object":{"code":410}}`)
	case strings.HasSuffix(r.URL.Path, "/pods"):
		fmt.Fprintf(answer, `{"kind":"PodList","metadata":{"resourceVersion":"1"},"items":[%s]}`, items)
	default:
		handler(answer, r)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	response := answer.Result()
	response.Request = r
	return response, nil
}

// inWorld runs a test on two idle engines, a and b, that have been watched for a while.
func inWorld(t *testing.T, name string, test func(*world)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := &world{t: t, pods: map[string]string{}, pages: map[string]http.HandlerFunc{}, verdicts: map[string]bool{}}
			w.set("a", "", engineSpec+","+running, sourcetest.ServePage(idlePage))
			w.set("b", "", engineSpec+","+running, sourcetest.ServePage(idlePage))
			c, err := open(t.Context(), &api{server: &url.URL{Scheme: "https", Host: "api.test"}, namespace: "llm", client: &http.Client{Transport: w}}, "")
			if err != nil {
				t.Fatal(err)
			}
			assembler, monitor := metrics.NewAssembler(time.Second), recipes.NewMonitor(metrics.Hints{})
			go c.Watch(t.Context(), time.Second, time.Now, func(f page.Fetch) {
				w.change(func() {
					for _, round := range assembler.Add(dialect.Read(f)) {
						w.latest = monitor.Step(round)
						w.verdicts[w.latest.Verdict()] = true
					}
				})
			})
			w.after(time.Minute, recipes.Idle, "")
			w.change(func() { clear(w.verdicts) })
			test(w)
		})
	})
}

func (w *world) after(wait time.Duration, verdict, words string) {
	w.t.Helper()
	time.Sleep(wait)
	w.mu.Lock()
	defer w.mu.Unlock()
	if said := w.latest.Headline().Summary; w.latest.Verdict() != verdict || !strings.Contains(said, words) || time.Since(w.latest.Time) > 3*time.Second {
		w.t.Fatalf("%s ago it was %s: %s; want %s with %q", time.Since(w.latest.Time), w.latest.Verdict(), said, verdict, words)
	}
}

func (w *world) never(verdict string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.verdicts[verdict] {
		w.t.Fatal("the verdict has been", verdict)
	}
}

func TestAServerInTroubleIsNeitherWellNorADeadEngine(t *testing.T) {
	for name, fault := range map[string]error{"hangs": context.DeadlineExceeded, "refuses": syscall.ECONNREFUSED} {
		inWorld(t, name, func(w *world) {
			w.change(func() { w.fault = fault })
			w.after(3*time.Minute, recipes.Unknown, "The Kubernetes API server fails")
			w.change(func() { w.fault = nil })
			w.after(2*time.Minute, recipes.Idle, "")
			w.never("down")
		})
	}
}

func TestPodsInTrouble(t *testing.T) {
	inWorld(t, "one hangs", func(w *world) {
		w.set("b", "", engineSpec+","+running, hang)
		w.after(time.Minute, "down", "No answer from b")
	})
	inWorld(t, "one crashes", func(w *world) {
		w.set("b", "", engineSpec+`,"status":{"podIP":"192.0.2.1","conditions":[{"type":"Ready","status":"False"}],
			"containerStatuses":[{"restartCount":3,"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"reason":"OOMKilled"}}}]}`, refuse)
		w.after(10*time.Second, "down", "connection refused (CrashLoopBackOff, last ended as OOMKilled)")
	})
	inWorld(t, "one is evicted", func(w *world) {
		w.set("b", "", engineSpec+`,"status":{"phase":"Failed","reason":"Evicted","conditions":[{"type":"Ready","status":"False"}]}`, refuse)
		w.after(time.Minute, "down", "(Evicted)")
		w.after(mourning, recipes.Idle, "")
	})
	inWorld(t, "a new proxy hangs", func(w *world) {
		w.set("lb", "", `"spec":{"containers":[{"image":"envoy","ports":[{"containerPort":9901}]}]},`+running, hang)
		w.after(15*time.Second, recipes.Unknown, "lb cannot be read: no answer")
	})
	inWorld(t, "all are deleted", func(w *world) {
		w.change(func() { clear(w.pods) })
		w.after(10*time.Second, recipes.Unknown, "No pod")
	})
}

func TestARolloutIsNoIncident(t *testing.T) {
	inWorld(t, "a is replaced under its name, and b drains", func(w *world) {
		now := time.Now().Format(time.RFC3339)
		starting := fmt.Sprintf(`"status":{"podIP":"192.0.2.2","startTime":%q,"conditions":[{"type":"Ready","status":"False","lastTransitionTime":%[1]q}]}`, now)
		w.set("c", "", engineSpec+","+running, sourcetest.ServePage(idlePage))
		w.set("a", `,"uid":"2"`, engineSpec+","+starting, sourcetest.ServePage(idlePage))
		w.set("b", `,"deletionTimestamp":"`+now+`"`, engineSpec+","+running, sourcetest.ServePage(idlePage))
		w.set("d", "", engineSpec+","+starting, refuse)
		time.Sleep(10 * time.Second)
		w.change(func() { w.pages["b"] = refuse })
		w.after(10*time.Minute, recipes.Idle, "")
		w.never("down")
		w.never(recipes.Unknown)
		w.after(longestStart, recipes.Unknown, "d cannot be read: connection refused (not ready)")
	})
}

func TestAStrangerIsLeftInPeaceAndKeptToItsOwnPages(t *testing.T) {
	inWorld(t, "it climbs and redirects", func(w *world) {
		w.set("web", `,"annotations":{"prometheus.io/port":"80","prometheus.io/path":"../../../secrets"}`, `"spec":{"containers":[{}]},`+running,
			http.RedirectHandler("/api/v1/namespaces/llm/secrets", http.StatusFound).ServeHTTP)
		w.after(10*time.Minute, recipes.Idle, "")
		w.never(recipes.Unknown)
		w.change(func() {
			asked := slices.DeleteFunc(w.asked, func(request string) bool { return !strings.Contains(request, "secrets") })
			if len(asked) > 30 || !slices.Equal(slices.Compact(slices.Clone(asked)), []string{"GET /api/v1/namespaces/llm/pods/http:web:80/proxy/secrets"}) {
				w.t.Errorf("asked %q", asked)
			}
		})
	})
}
