package faultproxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"stormtop/recipes/probe/internal/record"
)

func TestOnlyTheFirstTryOfAnExpectedRequestFails(t *testing.T) {
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	defer engine.Close()
	address, _ := url.Parse(engine.URL)
	proxy := New(address, engine.Client().Transport)
	proxy.Expect(7, record.BeforeAdmission)

	for i, c := range []struct {
		body   string
		status int
	}{
		{`{"seed":8}`, 200},
		{``, 200},
		{`{"prompt":"` + strings.Repeat("x", 3*peekBytes) + `"}`, 200},
		{`{"seed":7}`, 503},
		{`{"seed":7}`, 200},
	} {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(c.body)))
		if answer.Code != c.status || c.status == 200 && answer.Body.String() != c.body {
			t.Errorf("request %d: status %d and %d bytes, want %d and %d", i, answer.Code, answer.Body.Len(), c.status, len(c.body))
		}
	}
	if got := proxy.Forwarded(7); got != 1 {
		t.Errorf("forwarded %d tries, want 1", got)
	}
}
