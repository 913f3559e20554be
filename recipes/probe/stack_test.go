package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/probe/internal/chat"
	"stormtop/recipes/probe/internal/enginetest"
	"stormtop/recipes/probe/internal/meter"
	"stormtop/recipes/probe/internal/record"
)

// A stack is an engine at engine:80 on a network in memory, under a fake clock.
// Its options ask for the study's 62-token answers, abandoned after 8.
type stack struct {
	*testing.T
	Options
	engine   *enginetest.Engine
	network  enginetest.Network
	scrape   func() metrics.Reading
	progress strings.Builder
}

func onStack(t *testing.T, test func(*stack)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &stack{T: t, Options: DefaultOptions(), engine: &enginetest.Engine{Step: 58 * time.Millisecond}}
		s.URL, s.Metrics, s.AnswerTokens, s.scrape = "engine:80", []string{"engine:80"}, 62, s.engine.Reading
		t.Cleanup(func() { time.Sleep(time.Hour) }) // lets leaked generations end
		s.serve("engine:80", s.engine)
		test(s)
	})
}

func (s *stack) serve(address string, handler http.Handler) {
	listener, _ := s.network.Listen("tcp", address)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }()
	s.Cleanup(func() { server.Close() })
}

// through puts a handler between the probe and the engine.
func (s *stack) through(gateway http.HandlerFunc) {
	s.serve("gateway:80", gateway)
	s.URL, s.Model = "gateway:80", "test"
}

func (s *stack) useJournal() {
	s.Metrics, s.Journal = nil, filepath.Join(s.TempDir(), "journal")
	file, err := os.Create(s.Journal)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { file.Close() })
	s.engine.Journal = file
}

// otherTraffic sends the engine a request of some tokens each period, after a delay.
func (s *stack) otherTraffic(delay, period time.Duration, tokens int) {
	client, _ := chat.New("engine:80", "", s.network.Transport())
	go func() {
		for _ = meter.Sleep(s.Context(), delay); s.Context().Err() == nil; _ = meter.Sleep(s.Context(), period) {
			client.Start(s.Context(), chat.Request{Tokens: tokens})
		}
	}()
}

func (s *stack) try(ctx context.Context) (*Result, error) {
	scraper := func(string) (meter.Scraper, error) {
		return func(context.Context) metrics.Reading {
			time.Sleep(time.Millisecond)
			return s.scrape()
		}, nil
	}
	return run(ctx, s.Options, &s.progress, network{s.network.Transport(), s.network.Listen, scraper})
}

func (s *stack) probe() outcome {
	s.Helper()
	result, err := s.try(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	return outcomeOf(s.T, result)
}

func (s *stack) refuses(want string) {
	s.Helper()
	if _, err := s.try(s.Context()); err == nil || !strings.Contains(err.Error(), want) {
		s.Fatalf("got error %v, want one with %q", err, want)
	}
}

// An outcome is a result as a script would read it.
type outcome struct {
	t        *testing.T
	result   *Result
	Verdict  string
	Coverage struct{ Attempts, Accounted int }
	Arms     []struct {
		record.Arm
		Results map[string]map[string]struct{ Mean *float64 }
	}
}

func outcomeOf(t *testing.T, result *Result) outcome {
	t.Helper()
	o := outcome{t: t, result: result}
	data, err := json.Marshal(result)
	if err == nil {
		err = json.Unmarshal(data, &o)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func (o outcome) mean(arm, condition, measure string) float64 {
	o.t.Helper()
	for _, a := range o.Arms {
		if mean := a.Results[condition][measure].Mean; a.String() == arm && mean != nil {
			return *mean
		}
	}
	o.t.Fatalf("no %s for %s in %s:\n%v", measure, condition, arm, o.result)
	return 0
}

func (o outcome) want(arm, condition, measure string, want float64) {
	o.t.Helper()
	if got := o.mean(arm, condition, measure); got != want {
		o.t.Errorf("%s, %s: %s is %v, want %v", arm, condition, measure, got, want)
	}
}

// says checks the verdict, and that the text holds each phrase.
func (o outcome) says(verdict string, phrases ...string) {
	o.t.Helper()
	if o.Verdict != verdict {
		o.t.Errorf("the verdict is %s, want %s:\n%v", o.Verdict, verdict, o.result)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(o.result.String()), " "), phrase) {
			o.t.Errorf("the report lacks %q:\n%v", phrase, o.result)
		}
	}
}

// ignoreClose serves a request as if its client never left.
func ignoreClose(engine http.Handler, w http.ResponseWriter, r *http.Request) {
	engine.ServeHTTP(w, r.WithContext(context.WithoutCancel(r.Context())))
}

func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}
