package sourcetest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/page"
)

type TransportFunc func(*http.Request) (*http.Response, error)

func (f TransportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func ServePage(page string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }
}

func ServeStatus(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func ServeAt(path string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != path {
			http.NotFound(w, r)
			return
		}
		handler(w, r)
	}
}

// A Server can change its behaviour, and lists what it was asked.
type Server struct {
	*httptest.Server
	mu       sync.Mutex
	handler  http.HandlerFunc
	requests []*http.Request
}

func NewServer(t *testing.T, handler http.HandlerFunc) *Server {
	s := &Server{handler: handler}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		handler := s.handler
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *Server) Become(handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Asked returns the requests since it was last called.
func (s *Server) Asked() (requests []*http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

func (s *Server) HostPort() string { return s.Listener.Addr().String() }

func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func WantProduct(t *testing.T, target interface {
	Fetch(context.Context) page.Fetch
}, product string) {
	t.Helper()
	if r := dialect.Read(target.Fetch(t.Context())); r.Product != product || r.Problem != (metrics.Problem{}) {
		t.Fatalf("read %q with problem %+v, want %s", r.Product, r.Problem, product)
	}
}

func WantTrouble(t *testing.T, f page.Fetch, kind metrics.ProblemKind, words string) {
	t.Helper()
	if p := dialect.Read(f).Problem; p.Kind != kind || !strings.Contains(p.Detail, words) {
		t.Fatalf("problem is %+v, want %s with %q", p, kind, words)
	}
}
