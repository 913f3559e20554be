package probe

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"
)

// openRouter is a mock built from OpenRouter's API reference: a bearer key,
// comments in the stream, and GET /api/v1/generation?id=, which is 404 at first.
func (s *stack) openRouter(cancels bool) {
	var firstAsked sync.Map
	api := http.NewServeMux()
	api.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		peek(r)
		fmt.Fprint(w, ": OPENROUTER PROCESSING\n\n")
		if cancels {
			s.engine.ServeHTTP(w, r)
		} else {
			ignoreClose(s.engine, w, r)
		}
	})
	api.HandleFunc("GET /v1/generation", func(w http.ResponseWriter, r *http.Request) {
		id := r.FormValue("id")
		if since, _ := firstAsked.LoadOrStore(id, time.Now()); time.Since(since.(time.Time)) < 15*time.Second {
			http.Error(w, `{"error":{"code":404,"message":"Generation not found"}}`, http.StatusNotFound)
			return
		}
		fmt.Fprintf(w, `{"data":{"id":%q,"cancelled":null,"tokens_completion":1,"native_tokens_completion":%d,"native_tokens_reasoning":%d}}`,
			id, s.engine.Generated(id), s.engine.Reasoning)
	})
	s.through(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+testKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.StripPrefix("/api", api).ServeHTTP(w, r)
	})
	s.URL, s.Metrics, s.OpenRouter, s.AnswerTokens, s.Sets = "gateway:80/api/v1", nil, true, 200, 2
}

func TestOpenRouter(t *testing.T) {
	t.Setenv("STORMTOP_API_KEY", testKey)
	onStack(t, func(s *stack) {
		s.engine.Lag, s.engine.Reasoning = 5, 20
		s.openRouter(true)
		o := s.probe()
		o.says("stops", "OpenRouter's generation records")
		o.want(streaming, "close", "tokens_after_close", 5)
		o.want(streaming, "close", "hidden_tokens", 20)
		o.want(streaming, "drain", "tokens_after_abandonment", 200-20-8)
	})
	onStack(t, func(s *stack) {
		s.openRouter(false)
		s.probe().says("lost", "2 of 2 streaming", "provider")
	})
}
