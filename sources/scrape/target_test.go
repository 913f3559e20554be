package scrape

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/sourcetest"
)

func serveGzip(page []byte) http.HandlerFunc {
	var packed bytes.Buffer
	z, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = z.Write(page)
	z.Close()
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(packed.Bytes())
	}
}

func mustTarget(t *testing.T, address string) *Target {
	t.Helper()
	target, err := targetAt(address)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func endlessPage(w http.ResponseWriter, _ *http.Request) {
	for block := bytes.Repeat([]byte("# padding\n"), 1<<12); ; {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

func TestTargetFaultsAreNamedAndPass(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		kind    metrics.ProblemKind
		words   string
	}{
		"hangs up":        {sourcetest.HangUp, metrics.Unreachable, "closed without an answer"},
		"401":             {sourcetest.ServeStatus(401), metrics.Rejected, "STORMTOP_TOKEN"},
		"500":             {sourcetest.ServeStatus(500), metrics.Rejected, "HTTP 500"},
		"HTML":            {sourcetest.ServePage("<!doctype html>\n<p>Sign in</p>"), metrics.Unreadable, "HTML"},
		"empty":           {sourcetest.ServePage(""), metrics.Unreadable, "empty"},
		"cut in a number": {sourcetest.ServePage(strings.TrimSuffix(sourcetest.TinyEnginePage, "34\n")), metrics.Unreadable, "cut short"},
		"cut at a line":   {sourcetest.ServePage(strings.SplitAfter(sourcetest.TinyEnginePage, "\n")[0]), metrics.Unreadable, "half a page"},
		"cut by its length": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9999")
			sourcetest.ServePage(sourcetest.TinyEnginePage)(w, r)
		}, metrics.Unreadable, "cut short"},
		"redirect circle": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		}, metrics.Rejected, "circle"},
		"endless": {endlessPage, metrics.Unreadable, "limit of 16 MiB"},
		"declares too much": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000000000")
		}, metrics.Unreadable, "limit of 16 MiB"},
		"inflates past the limit": {serveGzip(make([]byte, 2*maxBodyBytes)), metrics.Unreadable, "limit of 16 MiB"},
		"bad gzip": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			sourcetest.ServePage(sourcetest.TinyEnginePage)(w, r)
		}, metrics.Unreadable, "gzip"},
	} {
		t.Run(name, func(t *testing.T) {
			server := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage))
			target := mustTarget(t, server.HostPort())
			sourcetest.WantProduct(t, target, "vLLM")
			server.Become(c.handler)
			sourcetest.WantTrouble(t, target.Fetch(t.Context()), c.kind, c.words)
			server.Become(sourcetest.ServePage(sourcetest.TinyEnginePage))
			sourcetest.WantProduct(t, target, "vLLM")
		})
	}
}

func TestTargetThatStallsIsGivenUp(t *testing.T) {
	for name, start := range map[string]string{"before its headers": "", "in its page": "vllm:"} {
		t.Run(name, func(t *testing.T) {
			server := sourcetest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
				if start != "" {
					sourcetest.ServePage(start)(w, r)
					w.(http.Flusher).Flush()
				}
				<-r.Context().Done()
			})
			target := mustTarget(t, server.HostPort())
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			sourcetest.WantTrouble(t, target.Fetch(ctx), metrics.TimedOut, "")
			server.Become(sourcetest.ServePage(sourcetest.TinyEnginePage))
			sourcetest.WantProduct(t, target, "vLLM")
		})
	}
}

func TestStalledLargePagesHoldUpNoOther(t *testing.T) {
	padding := strings.Repeat("# padding\n", 2*smallBodyBytes/10)
	for range cap(unpacking) + 1 {
		body := new(pageBody)
		arriving, server := io.Pipe()
		go func() { _ = body.readFrom(t.Context(), arriving) }()
		_, _ = io.WriteString(server, padding) // returns once all of it has been read
		t.Cleanup(func() { server.Close() })
	}
	server := sourcetest.NewServer(t, sourcetest.ServePage(padding+sourcetest.TinyEnginePage+padding))
	sourcetest.WantProduct(t, mustTarget(t, server.URL), "vLLM")
}

func TestTargetThatRefuses(t *testing.T) {
	server := sourcetest.NewServer(t, nil)
	server.Close()
	sourcetest.WantTrouble(t, mustTarget(t, server.HostPort()).Fetch(t.Context()), metrics.Unreachable, "connection refused")
}

func TestTargetThatSpeaksAnotherProtocol(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = io.WriteString(conn, "SSH-2.0-Example\r\n")
			conn.Close()
		}
	}()
	sourcetest.WantTrouble(t, mustTarget(t, listener.Addr().String()).Fetch(t.Context()), metrics.Rejected, "does not speak plain HTTP")
}

// BenchmarkOversizedPages has 32 targets send an endless page at once.
func BenchmarkOversizedPages(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(endlessPage))
	defer server.Close()
	for b.Loop() {
		var group sync.WaitGroup
		for range 32 {
			group.Go(func() {
				target, _ := targetAt(server.URL)
				if problem := target.Fetch(b.Context()).Problem; problem != metrics.Problem(errHugePage) {
					b.Error(problem)
				}
			})
		}
		group.Wait()
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "reserved-MB")
}

func TestWholePagesInAnyWrapping(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"compressed":                serveGzip([]byte(sourcetest.TinyEnginePage)),
		"OpenMetrics' bare marker":  sourcetest.ServePage(sourcetest.TinyEnginePage + "# EOF"),
		"as large as it is allowed": sourcetest.ServePage(sourcetest.TinyEnginePage + strings.Repeat(" ", maxBodyBytes-len(sourcetest.TinyEnginePage)-1) + "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			sourcetest.WantProduct(t, mustTarget(t, sourcetest.NewServer(t, handler).URL), "vLLM")
		})
	}
}

func TestPageIsFoundOnceThenAskedForOnce(t *testing.T) {
	redirecting := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/metrics" {
			http.Redirect(w, r, "/metrics/", http.StatusTemporaryRedirect)
			return
		}
		sourcetest.ServePage(sourcetest.TinyEnginePage)(w, r)
	}
	for _, c := range []struct {
		given, path, product string
		handler              http.HandlerFunc
	}{
		{"", "/metrics", "vLLM", sourcetest.ServeAt("/metrics", sourcetest.ServePage(sourcetest.TinyEnginePage))},
		{"/", "/stats/prometheus", "Envoy", sourcetest.ServeAt("/stats/prometheus", sourcetest.ServePage(sourcetest.TinyEnvoyPage))},
		{"", "/metrics/", "vLLM", redirecting},
		{"/v1", "/metrics", "vLLM", sourcetest.ServeAt("/metrics", sourcetest.ServePage(sourcetest.TinyEnginePage))},
		{"/qwen/v1/chat/completions", "/qwen/metrics", "vLLM", sourcetest.ServeAt("/qwen/metrics", sourcetest.ServePage(sourcetest.TinyEnginePage))},
		{"/own?usedonly", "/own?usedonly", "Envoy", sourcetest.ServeAt("/own?usedonly", sourcetest.ServePage(sourcetest.TinyEnvoyPage))},
	} {
		t.Run(c.given+" to "+c.path, func(t *testing.T) {
			server := sourcetest.NewServer(t, sourcetest.HangUp)
			target := mustTarget(t, server.HostPort()+c.given)
			name := target.Fetch(t.Context()).Target
			server.Become(c.handler)
			sourcetest.WantProduct(t, target, c.product)
			server.Asked()
			if f := target.Fetch(t.Context()); f.Target != name {
				t.Errorf("its name changed from %s to %s", name, f.Target)
			}
			if asked := server.Asked(); len(asked) != 1 || asked[0].RequestURI != c.path {
				t.Errorf("made %d requests, the first for %s", len(asked), asked[0].RequestURI)
			}
		})
	}
}

func TestSearchIsNotRepeatedEveryScrape(t *testing.T) {
	server := sourcetest.NewServer(t, http.NotFound)
	target := mustTarget(t, server.HostPort())
	sourcetest.WantTrouble(t, target.Fetch(t.Context()), metrics.Rejected, "no metrics page at the usual paths")
	server.Asked()
	target.nextSearch = time.Now().Add(time.Hour)
	target.Fetch(t.Context())
	if n := len(server.Asked()); n != 1 {
		t.Errorf("made %d requests between searches", n)
	}

	server.Become(sourcetest.ServeAt("/stats/prometheus", sourcetest.ServeStatus(http.StatusForbidden)))
	target.nextSearch = time.Time{}
	sourcetest.WantTrouble(t, target.Fetch(t.Context()), metrics.Rejected, "403")
	server.Become(sourcetest.ServeAt("/stats/prometheus", sourcetest.ServePage(sourcetest.TinyEnvoyPage)))
	sourcetest.WantProduct(t, target, "Envoy")
}

func TestDiscoverKeepsEachKnownServerOnce(t *testing.T) {
	t.Setenv(httpx.TokenVariable, "s3cret")
	replica := func(cpuSeconds float64) http.HandlerFunc {
		return sourcetest.ServePage(fmt.Sprintf("%sprocess_start_time_seconds 100\nprocess_cpu_seconds_total %g\n", sourcetest.TinyEnginePage, cpuSeconds))
	}
	var servers []*sourcetest.Server
	var addresses []string
	for _, handler := range []http.HandlerFunc{
		replica(20), replica(20.01), replica(21), sourcetest.ServeAt("/stats/prometheus", sourcetest.ServePage(sourcetest.TinyEnvoyPage)), sourcetest.ServeStatus(401), nil,
	} {
		server := sourcetest.NewServer(t, handler)
		servers, addresses = append(servers, server), append(addresses, server.HostPort())
	}
	servers[5].Close()

	found, declined := discover(t.Context(), addresses)
	var names []string
	for _, target := range found {
		names = append(names, target.Name())
	}
	if want := []string{servers[0].URL, servers[2].URL, servers[3].URL}; !slices.Equal(names, want) {
		t.Errorf("found %v, want %v", names, want)
	}
	if len(declined) != 1 || !strings.HasPrefix(declined[0], addresses[4]+": HTTP 401") {
		t.Errorf("declined %q", declined)
	}
	if token := servers[4].Asked()[0].Header.Get("Authorization"); token != "" {
		t.Errorf("sent %q to a server that nobody named", token)
	}
}

func TestDiscoverKeepsASilentPortIfItFindsNoEngine(t *testing.T) {
	var hung atomic.Bool
	hung.Store(true)
	server := sourcetest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		if hung.Load() {
			<-r.Context().Done()
		}
		sourcetest.ServePage(sourcetest.TinyEnginePage)(w, r)
	})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	found, _ := Discover(ctx, []string{server.HostPort()})
	if len(found) != 1 {
		t.Fatalf("found %d targets", len(found))
	}
	hung.Store(false)
	sourcetest.WantProduct(t, found[0], "vLLM")
}

func targetAt(address string) (*Target, error) { return Open(httpx.At(address), "") }
