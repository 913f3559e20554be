// Package faultproxy stands between a gateway and an engine, and fails the
// first try of chosen requests. All other traffic passes through unchanged.
package faultproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"stormtop/recipes/probe/internal/record"
)

// MaxStall ends a stall that no gateway has timed out.
// Limit: the probe's stall fault. The answer is let through.
const MaxStall = 90 * time.Second

// The probe's own requests are far smaller than this.
const peekBytes = 64 << 10

// A Proxy is an http.Handler.
type Proxy struct {
	engine    *url.URL
	transport http.RoundTripper

	mu        sync.Mutex
	pending   map[int64]record.Fault // by tag; None once the fault has been injected
	forwarded map[int64]int
}

// New returns a proxy to the engine at that address. Paths pass unchanged.
func New(engine *url.URL, transport http.RoundTripper) *Proxy {
	return &Proxy{
		engine:    &url.URL{Scheme: engine.Scheme, Host: engine.Host},
		transport: transport,
		pending:   map[int64]record.Fault{},
		forwarded: map[int64]int{},
	}
}

// Expect announces a request, and the fault that its first try is to meet.
func (p *Proxy) Expect(tag int64, fault record.Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending[tag] = fault
}

// Forwarded returns how many tries of an expected request went on to the engine.
func (p *Proxy) Forwarded(tag int64) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.forwarded[tag]
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	forward := httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(p.engine) },
		Transport:     p.transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { refuse(w, http.StatusBadGateway) },
	}
	switch p.faultFor(r) {
	case record.BeforeAdmission:
		refuse(w, http.StatusServiceUnavailable)
		return
	case record.AfterAdmission:
		forward.ModifyResponse = failOnceAdmitted
	case record.Stall:
		forward.ModifyResponse = stall
	}
	forward.ServeHTTP(w, r)
}

// faultFor recognises a request by its seed, and leaves its body as it was.
func (p *Proxy) faultFor(r *http.Request) record.Fault {
	var start bytes.Buffer
	_, _ = io.CopyN(&start, r.Body, peekBytes) // a broken body fails again when it is forwarded
	var request struct{ Seed int64 }
	err := json.Unmarshal(start.Bytes(), &request)
	r.Body = io.NopCloser(io.MultiReader(&start, r.Body))

	p.mu.Lock()
	defer p.mu.Unlock()
	fault, expected := p.pending[request.Seed]
	if err != nil || !expected {
		return record.None
	}
	p.pending[request.Seed] = record.None
	if fault != record.BeforeAdmission {
		p.forwarded[request.Seed]++
	}
	return fault
}

// failOnceAdmitted waits for the body's first byte, since vLLM sends a stream's headers before it admits the request.
func failOnceAdmitted(response *http.Response) error {
	_, err := io.ReadFull(response.Body, make([]byte, 1))
	return errors.Join(errors.New("injected fault"), err)
}

func stall(response *http.Response) error {
	gateway := response.Request.Context()
	select {
	case <-gateway.Done():
	case <-time.After(MaxStall):
	}
	return gateway.Err()
}

func refuse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `{"error":{"message":"failed in stormtop's fault proxy","type":"server_error"}}`)
}
